"""Tables of scores and tests. Column names are fixed, so users' text lies only in cells."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from fnirs_core.evaluation.metrics import METRICS
from fnirs_core.evaluation.verdict import CONTROL_TITLES, percent
from fnirs_core.report.inputs import ReportInputs
from fnirs_core.report.table import (
    Column,
    Row,
    Table,
    cell,
    number,
    points,
    probability,
    share,
    text,
    yes_no,
)

METRIC_TITLES = ["Accuracy", "Balanced accuracy", "Precision", "Recall", "F1"]


def _model(inputs: ReportInputs, title: str = "Model", key: str = "model") -> Column:
    return cell(title, key, inputs.title, numeric=False)


def ranking(inputs: ReportInputs) -> Table:
    keys = ("balanced_accuracy", "p_vs_chance", "p_adjusted", "significant")
    rows = [
        {"model": name, **{key: model[key] for key in keys}}
        | dict(zip(("low", "high"), model["interval"], strict=True))
        | {"trial_balanced_accuracy": model["per_trial"]["balanced_accuracy"]}
        for name, model in inputs.ranked.items()
    ]
    columns = [
        _model(inputs),
        share("Balanced accuracy", "balanced_accuracy"),
        Column("95% interval", lambda row: f"{percent(row['low'])} to {percent(row['high'])}"),
        share("Per trial", "trial_balanced_accuracy"),
        probability("p, alone", "p_vs_chance"),
        probability("p, adjusted", "p_adjusted"),
        yes_no("Beats chance", "significant"),
    ]
    return Table(pd.DataFrame(rows), columns)


def metrics(inputs: ReportInputs) -> Table:
    def show(key: str, row: Row) -> str:
        return f"{100 * row[key]:.1f} ± {100 * row[f'{key}_sd']:.1f}"

    rows = [
        {"model": name}
        | {key: model[key] for key in METRICS}
        | {f"{key}_sd": model["sd"][key] for key in METRICS}
        for name, model in inputs.statistics["models"].items()
    ]
    columns = [Column(t, partial(show, key)) for t, key in zip(METRIC_TITLES, METRICS, strict=True)]
    return Table(pd.DataFrame(rows), [_model(inputs), *columns])


def trial_metrics(inputs: ReportInputs) -> Table:
    rows = [{"model": name, **m["per_trial"]} for name, m in inputs.statistics["models"].items()]
    return Table(pd.DataFrame(rows), [_model(inputs), *map(share, METRIC_TITLES, METRICS)])


def subject_scores(inputs: ReportInputs) -> Table:
    wide = inputs.scores.pivot(index="subject", columns="model", values="balanced_accuracy")
    frame = wide[list(inputs.ranked)].add_prefix("balanced_accuracy_").reset_index()
    columns = [
        cell(inputs.title(name), f"balanced_accuracy_{name}", lambda value: f"{100 * value:.0f}")
        for name in inputs.ranked
    ]
    return Table(frame, [text("Subject", "subject"), *columns])


def confusion(inputs: ReportInputs) -> Table:
    classes = inputs.cohort.classes
    rows = [
        (name, classes[true], classes[predicted], count)
        for name, model in inputs.ranked.items()
        for (true, predicted), count in np.ndenumerate(model["confusion"])
    ]
    return Table(pd.DataFrame(rows, columns=["model", "label", "predicted", "windows"]))


def calibration(inputs: ReportInputs) -> Table:
    frame = pd.DataFrame([{"model": n, **m["calibration"]} for n, m in inputs.ranked.items()])
    columns = [share("Calibration error", "expected_error"), number("Brier score", "brier", ".3f")]
    return Table(frame.drop(columns="bins"), [_model(inputs), *columns])


def controls(inputs: ReportInputs) -> Table:
    def verdict(row: Row) -> str:
        if pd.isna(row["p"]):
            return f"Not run: {row['reason']}"
        if row["flagged"]:
            return "Flagged"
        above = row["p_holm"] <= inputs.statistics["alpha"]
        return "Above chance, but too small to flag" if above else "Not flagged"

    columns = [
        cell("Decoded from", "name", CONTROL_TITLES.__getitem__, numeric=False),
        share("Balanced accuracy", "accuracy"),
        share("Chance", "chance"),
        probability("p", "p"),
        probability("p, Holm", "p_holm"),
        Column("Verdict", verdict, numeric=False),
    ]
    return Table(pd.DataFrame(inputs.statistics["controls"]), columns)


def paired(inputs: ReportInputs) -> Table:
    columns = [
        _model(inputs, "Model", "first"),
        _model(inputs, "Against", "second"),
        points("Difference, points", "difference"),
        Column("Wins : losses", lambda row: f"{row['wins']} : {row['losses']}"),
        number("Rank-biserial r", "rank_biserial", ".2f"),
        probability("p", "p"),
        probability("p, Holm", "p_holm"),
    ]
    return Table(pd.DataFrame(inputs.statistics["paired"]), columns)


def tukey(inputs: ReportInputs) -> Table:
    columns = [
        _model(inputs, "Group 1", "group1"),
        _model(inputs, "Group 2", "group2"),
        points("2 − 1, points", "meandiff"),
        points("Lower", "lower"),
        points("Upper", "upper"),
        probability("p, adjusted", "p_adj"),
        yes_no("Differ", "reject"),
    ]
    return Table(pd.DataFrame(inputs.statistics["tukey"]), columns)


def class_tests(key: str, inputs: ReportInputs) -> Table:
    columns = [
        text("Class", "first"),
        text("Against", "second"),
        number("Subjects", "subjects"),
        number("Mean difference", "difference", "+.1f"),
        probability("p", "p"),
        probability("p, Holm", "p_holm"),
    ]
    return Table(pd.DataFrame(inputs.statistics[key]), columns)


def chosen_parameters(inputs: ReportInputs) -> Table:
    rows = [
        (model, fold, tuned.score, name, value)
        for model, folds in inputs.tuned.items()
        for fold, tuned in folds.items()
        for name, value in tuned.params.items()
    ]
    columns = ["model", "fold", "inner_score", "parameter", "value"]
    return Table(pd.DataFrame(rows, columns=columns, dtype=object))


def tuning(inputs: ReportInputs) -> Table:
    rows = []
    for name, folds in inputs.tuned.items():
        searches = list(folds.values())
        choices = pd.DataFrame([tuned.params for tuned in searches], dtype=object).map(str)
        commonest = (
            f"{parameter} = {values.mode().iat[0]} ({values.value_counts().iat[0]})"
            for parameter, values in choices.items()
        )
        rows.append(
            {
                "model": name,
                "trials": max(len(tuned.trials) for tuned in searches),
                "inner_folds": max(len(tuned.splits) for tuned in searches),
                "inner_score": np.mean([tuned.score for tuned in searches]),
                "commonest": ", ".join(commonest) or "nothing to choose",
                "device": inputs.devices.get(name),
            }
        )
    columns = [
        _model(inputs),
        number("Trials", "trials"),
        number("Inner folds", "inner_folds"),
        share("Inner score", "inner_score"),
        text("Commonest choice (folds)", "commonest"),
        text("Device", "device"),
    ]
    return Table(pd.DataFrame(rows), columns)


def tuning_history(inputs: ReportInputs) -> Table:
    trials = {(m, f): t.trials for m, folds in inputs.tuned.items() for f, t in folds.items()}
    if not trials:
        return Table(pd.DataFrame())
    return Table(pd.concat(trials, names=["model", "fold"]).reset_index(["model", "fold"]))


TABLES: dict[str, Callable[[ReportInputs], Table]] = {
    "ranking": ranking,
    "metrics": metrics,
    "trial_metrics": trial_metrics,
    "subject_scores": subject_scores,
    "confusion": confusion,
    "calibration": calibration,
    "controls": controls,
    "paired": paired,
    "tukey": tukey,
    "duration_tests": partial(class_tests, "duration_tests"),
    "value_tests": partial(class_tests, "value_tests"),
    "chosen_parameters": chosen_parameters,
    "tuning": tuning,
    "tuning_history": tuning_history,
}
