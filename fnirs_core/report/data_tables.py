"""Tables of what went in, what was left out, and where the information lies."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from fnirs_core.report.inputs import ReportInputs
from fnirs_core.report.table import Table, number, text


def classes(inputs: ReportInputs) -> Table:
    summary, names = inputs.analyses["trial_summary"], inputs.cohort.classes
    dropped = [trial["label"] for trial in summary["dropped"]]
    frame = pd.DataFrame(
        {
            "label": names,
            "trials": summary["trials"],
            "windows": summary["windows"],
            "dropped": [dropped.count(name) for name in names],
            "duration_s": [pd.Series(summary["duration_s"][n], dtype=float).mean() for n in names],
        }
    )
    columns = [
        text("Class", "label"),
        number("Trials", "trials"),
        number("Windows", "windows"),
        number("Dropped trials", "dropped"),
        number("Mean duration, s", "duration_s", ".1f"),
    ]
    return Table(frame, columns)


def excluded(inputs: ReportInputs) -> Table:
    cohort = inputs.cohort
    rows = [(name, "all", why) for name, why in cohort.excluded.items()]
    rows += [
        (name, run, why) for name, runs in cohort.left_out.items() for run, why in runs.items()
    ]
    columns = [text("Subject", "subject"), text("Run", "run"), text("Reason", "reason")]
    return Table(pd.DataFrame(rows, columns=["subject", "run", "reason"]), columns)


def dropped_trials(inputs: ReportInputs) -> Table:
    columns = [
        text("Subject", "subject"),
        text("Run", "run"),
        number("Trial", "trial"),
        number("Onset, s", "onset_s", ".1f"),
        text("Class", "label"),
    ]
    return Table(pd.DataFrame(inputs.analyses["trial_summary"]["dropped"]), columns)


def quality(inputs: ReportInputs) -> Table:
    rows = [
        row | {"dead": ", ".join(f"{name} ({why})" for name, why in row["dead"].items()) or None}
        for row in inputs.analyses["signal_summary"]["quality"]
    ]
    columns = [
        text("Subject", "subject"),
        number("Runs", "runs"),
        number("Rate, Hz", "rate_hz", ".4g"),
        number("Poorly coupled channels", "poor_coupling"),
        text("Dead channels", "dead"),
    ]
    return Table(pd.DataFrame(rows), columns)


def window_sweep(inputs: ReportInputs) -> Table:
    return Table(pd.DataFrame(inputs.analyses["window_sweep"]["lengths"]))


def information(key: str, inputs: ReportInputs) -> Table:
    return Table(pd.DataFrame(inputs.analyses["information"][key]))


def input_hashes(inputs: ReportInputs) -> Table:
    frame = pd.DataFrame(sorted(inputs.input_hashes.items()), columns=["file", "hash"])
    return Table(frame, [text("File", "file"), text("Hash", "hash")])


TABLES: dict[str, Callable[[ReportInputs], Table]] = {
    "classes": classes,
    "excluded": excluded,
    "dropped_trials": dropped_trials,
    "quality": quality,
    "window_length": window_sweep,
    "channels": partial(information, "channels"),
    "seconds": partial(information, "seconds"),
    "learning_curve": partial(information, "subjects"),
    "input_hashes": input_hashes,
}
