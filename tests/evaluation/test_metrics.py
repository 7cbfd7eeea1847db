import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from fnirs_core.evaluation.metrics import calibration, confusion, score_table, trial_predictions


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_scikit_learn_over_the_classes_a_subject_has(seed):
    rng = np.random.default_rng(seed)
    parts = [
        pd.DataFrame(
            {
                "model": model,
                "subject": subject,
                "label": rng.choice(list(has), 30),
                "predicted": rng.choice(list(calls), 30),
            }
        )
        for model, calls in (("z", "abcd"), ("a", "ab"))
        for subject, has in (("1", "abcd"), ("2", "bcd"))
    ]
    table = score_table(pd.concat(parts))
    assert list(table) == [
        "model", "subject", "accuracy", "balanced_accuracy", "precision", "recall", "f1",
    ]  # fmt: skip
    for part, row in zip(parts, table.itertuples(), strict=True):
        y, predicted = part["label"], part["predicted"]
        precision, recall, f1, _ = sk.precision_recall_fscore_support(
            y, predicted, labels=y.unique(), average="macro", zero_division=0
        )
        assert row[1:3] == (part["model"][0], part["subject"][0])
        expected = (sk.accuracy_score(y, predicted), recall, precision, recall, f1)
        assert row[3:] == pytest.approx(expected)
        assert (
            confusion(part, [*"dcba"]) == sk.confusion_matrix(y, predicted, labels=[*"dcba"])
        ).all()


def windows(p_a, labels, trials):
    p = np.array(p_a)
    return pd.DataFrame(
        {"model": "m", "subject": "s", "run": "1", "trial": trials, "label": list(labels)}
        | {"predicted": np.where(p > 0.5, "a", "b"), "p_a": p, "p_b": 1 - p}
    )


def test_a_trial_takes_the_mean_probability_and_not_a_vote():
    trials = trial_predictions(windows([0.4, 0.4, 0.9, 0.2], "aaab", [1, 1, 1, 2]), ["a", "b"])
    assert trials["predicted"].tolist() == ["a", "b"]


def test_calibration_by_hand():
    table = windows([0.95, 0.95, 0.35, 1.0], "abba", [1, 2, 3, 4])
    result = calibration(table, ["a", "b"])
    # Three windows state 2.9 between them and get 2 right; one states 0.65 and is right.
    assert result["expected_error"] == pytest.approx((0.9 + 0.35) / 4)
    assert result["brier"] == pytest.approx(2 * sk.brier_score_loss([1, 0, 0, 1], table["p_a"]))
