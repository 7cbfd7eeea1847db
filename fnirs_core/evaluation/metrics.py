"""The paper's four metrics (section 2.7), balanced accuracy, and calibration."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

METRICS = ["accuracy", "balanced_accuracy", "precision", "recall", "f1"]
TRIAL_KEY = ["subject", "run", "trial"]
CALIBRATION_BINS = 10


def score_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """One row per model and subject, macro-averaged over the classes that the subject has.

    A class that is never predicted has a precision of zero.
    """
    rows = predictions[["model", "subject", "label", "predicted"]]
    hits = rows.assign(hit=rows["label"] == rows["predicted"])
    by_class = hits.groupby(["model", "subject", "label"])["hit"].agg(["sum", "size"])
    called = rows.groupby(["model", "subject", "predicted"]).size()
    called = called.reindex(by_class.index, fill_value=0).to_numpy()
    table = (
        by_class.assign(
            precision=by_class["sum"] / np.maximum(called, 1),
            recall=by_class["sum"] / by_class["size"],
            f1=2 * by_class["sum"] / (by_class["size"] + called),
        )
        .groupby(["model", "subject"])
        .mean()
        .assign(accuracy=lambda table: table["sum"] / table["size"])
        .assign(balanced_accuracy=lambda table: table["recall"])
        .reset_index()
    )
    place = pd.Index(rows["model"].unique()).get_indexer(table["model"])
    order = np.argsort(place, kind="stable")
    return table.iloc[order][["model", "subject", *METRICS]].reset_index(drop=True)


def trial_predictions(predictions: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """One row per model and trial, predicted from the mean probability of its windows."""
    trials = predictions.groupby(["model", *TRIAL_KEY, "label"], sort=False)
    means = trials[[f"p_{name}" for name in classes]].mean()
    return means.assign(predicted=np.array(classes)[means.to_numpy().argmax(axis=1)]).reset_index()


def confusion(predictions: pd.DataFrame, classes: Sequence[str]) -> np.ndarray:
    """Counts of windows, as (true class, predicted class)."""
    true, called = (pd.Index(classes).get_indexer(predictions[c]) for c in ("label", "predicted"))
    count = len(classes)
    return np.bincount(true * count + called, minlength=count**2).reshape(count, count)


def calibration(predictions: pd.DataFrame, classes: Sequence[str]) -> dict[str, Any]:
    """How often the predicted class is right, against its probability (Guo et al., 2017)."""
    p = predictions[[f"p_{name}" for name in classes]].to_numpy(np.float64)
    truth = np.eye(len(classes))[pd.Index(classes).get_indexer(predictions["label"])]
    windows = pd.DataFrame(
        {
            "confidence": p.max(axis=1),
            "right": (predictions["label"] == predictions["predicted"]).to_numpy(),
        }
    )
    place = np.minimum(windows["confidence"] * CALIBRATION_BINS // 1, CALIBRATION_BINS - 1)
    bins = windows.groupby(place.to_numpy()).agg(
        confidence=("confidence", "mean"), accuracy=("right", "mean"), windows=("right", "size")
    )
    return {
        "expected_error": np.average(
            (bins["confidence"] - bins["accuracy"]).abs(), weights=bins["windows"]
        ),
        "brier": ((p - truth) ** 2).sum(axis=1).mean(),
        "bins": bins.to_dict("records"),
    }
