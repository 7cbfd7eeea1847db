"""Figures of the models' scores, comparisons and searches."""

from itertools import cycle
from math import ceil
from textwrap import wrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from fnirs_core.report.drawing import (
    BLUE,
    GREY,
    INK,
    LIGHT,
    MARKERS,
    WIDTH_IN,
    chance_line,
    jitter,
    label,
    legend,
    line_style,
    name_ticks,
    panels,
    percents,
)
from fnirs_core.report.inputs import ReportInputs

NUMBERED_CLASSES = 8  # with more, a confusion matrix has no room for its figures
NUMBERED_SUBJECTS = 30
FEWEST_IN_BIN = 5  # windows


def _titles(inputs: ReportInputs) -> list[str]:
    return [label(model["title"]) for model in inputs.ranked.values()]


def _by_subject(inputs: ReportInputs) -> pd.DataFrame:
    """Balanced accuracy in percent, as ranked models × subjects."""
    wide = inputs.scores.pivot(index="model", columns="subject", values="balanced_accuracy")
    return 100 * wide.loc[list(inputs.ranked)]


def accuracy(inputs: ReportInputs) -> Figure:
    models, scores = list(inputs.ranked.values()), _by_subject(inputs).to_numpy()
    figure, (axes,) = panels(0.95 + 0.26 * len(models))
    rows, subjects = np.arange(len(models)), scores.shape[1]
    spread = (rows[:, None] + jitter(subjects, 0.55)).ravel()
    axes.plot(scores.ravel(), spread, "o", color=LIGHT, ms=3.5 if subjects < 50 else 2, mew=0)
    axes.hlines(rows, *percents(models, "interval").T, color=BLUE, linewidth=2.2, zorder=3)
    fills = [BLUE if model["significant"] else "white" for model in models]
    means = percents(models, "balanced_accuracy")
    axes.scatter(means, rows, 46, fills, edgecolors=BLUE, linewidths=1.5, zorder=4, clip_on=False)
    chance = 100 * inputs.statistics["chance"]
    axes.axvline(chance, color=GREY, linestyle="--", linewidth=1)
    axes.text(chance, -0.7, "chance", color=GREY, ha="center", va="bottom")
    axes.set(xlim=(-1, 101), ylim=(len(models) - 0.4, -0.6), xlabel="Balanced accuracy, %")
    axes.set_yticks(rows, _titles(inputs))
    return figure


def subjects(inputs: ReportInputs) -> Figure:
    scores = _by_subject(inputs)
    numbered = scores.shape[1] <= NUMBERED_SUBJECTS
    if not numbered:
        scores = scores[scores.mean().sort_values(kind="stable").index]
    longest = max(len(label(name)) for name in scores.columns)
    figure, (axes,) = panels(max(0.26 * len(scores), 1.0) + 0.4 + 0.08 * longest)
    image = axes.imshow(scores, cmap="Blues", vmin=0, vmax=100)
    figure.colorbar(image, label="%", pad=0.01, fraction=0.03)
    for (row, column), value in np.ndenumerate(scores if numbered else []):
        _number(axes, column, row, f"{value:.0f}", dark=value > 60)
    name_ticks(axes.xaxis, list(scores.columns), NUMBERED_SUBJECTS, rotation=90)
    axes.set_yticks(range(len(scores)), _titles(inputs))
    return figure


def _number(axes: Axes, x: float, y: float, text: str, *, dark: bool) -> None:
    color = "white" if dark else INK
    axes.text(x, y, text, ha="center", va="center", size=8, color=color, in_layout=False)


def confusion(inputs: ReportInputs) -> Figure:
    """Every matrix is drawn on one axes, in units of a cell: an axes each is ten times slower."""
    size, models = len(inputs.cohort.classes), list(inputs.ranked.values())
    across = min(5 if size <= 4 else 3, len(models))
    margin = size / (4 if size <= 4 else 6)
    step_x, step_y = size + 1.5 * margin, size + 2.1 * margin
    width, height = (5 if size <= 4 else 3) * step_x, ceil(len(models) / across) * step_y
    numbered = enumerate(map(label, inputs.cohort.classes), 1)
    names = (f"{at}: {name}".replace(" ", "\N{NO-BREAK SPACE}") for at, name in numbered)
    key = [
        "Rows are true classes and columns predicted; cells are % of the row.",
        *wrap(",  ".join(names), 100),
    ]
    grid_in, key_in = WIDTH_IN * height / width, 0.15 + 0.18 * len(key)
    figure = Figure(figsize=(WIDTH_IN, grid_in + key_in))
    foot = key_in / (grid_in + key_in)
    figure.text(0.5, foot, "\n".join(key), ha="center", va="top", linespacing=1.4)
    axes = figure.add_axes((0, foot, 1, 1 - foot), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for index, model in enumerate(models):
        left = index % across * step_x + margin + (width - across * step_x) / 2
        top = index // across * step_y + margin
        counts = np.array(model["confusion"])
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        extent = (left, left + size, top + size, top)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=100, extent=extent)
        axes.text(left + size / 2, top - margin / 4, label(model["title"]), ha="center")
        for at in range(0, size, ceil(size / 12)):
            _number(axes, left - margin / 3, top + at + 0.5, str(at + 1), dark=False)
            _number(axes, left + at + 0.5, top + size + margin / 3, str(at + 1), dark=False)
        for (row, column), value in np.ndenumerate(shares if size <= NUMBERED_CLASSES else []):
            _number(axes, left + column + 0.5, top + row + 0.5, f"{value:.0f}", dark=value > 60)
    return figure


def calibration(inputs: ReportInputs) -> Figure:
    figure, (curves, errors) = panels(max(3.3, 0.9 + 0.19 * len(inputs.ranked)), 2)
    curves.plot([0, 100], [0, 100], color=GREY, linestyle="--", linewidth=1)
    named = [n for n in inputs.ranked if n in (inputs.statistics["best"], "ensemble", "causal")]
    lines: list[Line2D] = []
    for name, model in inputs.ranked.items():
        bins = [b for b in model["calibration"]["bins"] if b["windows"] >= FEWEST_IN_BIN]
        course = percents(bins, "confidence"), percents(bins, "accuracy")
        if name in named:
            marker, style = MARKERS[len(lines)], line_style(len(lines))
            lines += curves.plot(*course, marker=marker, zorder=3, clip_on=False, **style)
        else:
            curves.plot(*course, color=LIGHT, linewidth=1)
    curves.legend(lines, [label(inputs.title(name)) for name in named], loc="upper left")
    curves.set(xlim=(0, 100), ylim=(0, 100), xlabel="Stated probability, %", ylabel="Right, %")
    error = percents((model["calibration"] for model in inputs.ranked.values()), "expected_error")
    errors.barh(range(len(error)), error, 0.6, color=BLUE, tick_label=_titles(inputs))
    errors.set(xlabel="Mean gap between the two, points", ylim=(len(error) - 0.4, -0.6))
    return figure


def comparisons(inputs: ReportInputs) -> Figure | None:
    if not (pairs := inputs.statistics["paired"]):
        return None
    names, titles = list(inputs.ranked), _titles(inputs)
    figure, (axes,) = panels(1.1 + 0.26 * len(names))
    lead = np.full((len(names) - 1,) * 2, np.nan)
    largest = max(100 * pairs[len(names) - 2]["difference"], 10)
    for pair in pairs:
        row, column = names.index(pair["second"]) - 1, names.index(pair["first"])
        lead[row, column] = value = abs(100 * pair["difference"])
        star = "*" if pair["p_holm"] <= inputs.statistics["alpha"] else ""
        _number(axes, column, row, f"{value:.1f}{star}", dark=value > 0.6 * largest)
    axes.imshow(lead, cmap="Blues", vmin=0, vmax=largest)
    axes.set_xticks(range(len(lead)), titles[:-1], rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(lead)), titles[1:])
    return figure


def tuning(inputs: ReportInputs) -> Figure | None:
    histories = {}
    for name, folds in inputs.tuned.items():
        trials = [tuned.trials for tuned in folds.values()]
        if len(trials[0]) > 1:
            finished = [np.where(t["state"] == "complete", t["score"], np.nan) for t in trials]
            histories[name] = 100 * pd.DataFrame(finished).T.cummax().ffill().mean(axis=1)
    if not histories:
        return None
    figure, (axes,) = panels(3.1)
    lines = [
        axes.plot(best.index + 1, best, marker=marker, markevery=[-1], **line_style(index))[0]
        for index, (best, marker) in enumerate(zip(histories.values(), cycle(MARKERS)))
    ]
    chance_line(axes, inputs.statistics["chance"])
    axes.set(xlabel="Trials of the search", ylabel="Best inner score so far, %")
    axes.locator_params(axis="x", integer=True)
    legend(figure, lines, map(inputs.title, histories))
    return figure


FIGURES = (accuracy, subjects, confusion, calibration, comparisons, tuning)
