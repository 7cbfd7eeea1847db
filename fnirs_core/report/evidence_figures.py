"""Figures that ask whether the accuracy is real, and where it comes from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from fnirs_core.report.drawing import (
    BLUE,
    GREY,
    INK,
    LIGHT,
    PALETTE,
    VERMILION,
    chance_line,
    error_band,
    jitter,
    label,
    legend,
    name_ticks,
    panels,
    percents,
)
from fnirs_core.report.inputs import ReportInputs

ACCURACY = "Balanced accuracy, %"


def null(inputs: ReportInputs) -> Figure:
    shuffle = inputs.analyses["control_shuffle"]
    figure, (axes,) = panels(2.3)
    scores = 100 * np.array(shuffle["null"])
    # Scores lie on a grid, and bins that ignore it would show teeth.
    step = np.diff(np.unique(scores.round(6))).min(initial=100.0)
    width = step * np.ceil(max(np.ptp(scores) / 24, 0.5) / step) if step < 100 else 1.0
    edges = np.arange(scores.min() - min(step, width) / 2, scores.max() + width, width)
    handles = [
        axes.stairs(np.histogram(scores, edges)[0], edges, fill=True, color=LIGHT),
        axes.axvline(100 * shuffle["observed"], color=VERMILION, linestyle="--", clip_on=False),
    ]
    names = ["Shuffled labels", "True labels"]
    if best := next(iter(inputs.ranked.values()), None):
        handles.append(axes.axvline(100 * best["balanced_accuracy"], color=BLUE, clip_on=False))
        names.append(f"Best: {best['title']}")
    axes.set(xlim=(0, 100), xlabel=ACCURACY, ylabel="Shuffles")
    legend(figure, handles, names)
    return figure


def order(inputs: ReportInputs) -> Figure | None:
    summary, classes = inputs.analyses["trial_summary"], inputs.cohort.classes
    orders = summary["order"]
    shown = sorted({number for numbers in orders.values() for number in numbers})
    if not summary["order_known"] or len(shown) < 2:
        return None
    grid = np.full((len(orders), max(map(len, orders.values()))), np.nan)
    for row, numbers in zip(grid, orders.values(), strict=True):
        row[: len(numbers)] = numbers
    figure, (axes,) = panels(np.clip(0.8 + 0.16 * max(len(orders), 1.4 * len(shown)), 2, 4.5))
    many = len(classes) > len(PALETTE)
    colours = colormaps["viridis"].resampled(len(classes)) if many else ListedColormap(PALETTE)
    extent = (0.5, grid.shape[1] + 0.5, len(grid) - 0.5, -0.5)
    axes.imshow(grid, cmap=colours, vmin=-0.5, vmax=colours.N - 0.5, extent=extent)
    name_ticks(axes.yaxis, list(orders), 22)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="Trial, in the order recorded")
    legend(figure, [Patch(color=colours(at)) for at in shown], (classes[at] for at in shown))
    return figure


def _by_class(means: Mapping[str, Sequence[float | None]], quantity: str) -> Figure:
    figure, (axes,) = panels(0.8 + 0.3 * len(means))
    for row, listed in enumerate(means.values()):
        values = np.array([value for value in listed if value is not None])
        axes.plot(values, row + jitter(len(values), 0.55), "o", color=BLUE, alpha=0.5, mew=0)
        axes.vlines(np.median(values), row - 0.4, row + 0.4, color=INK, zorder=3)
    name_ticks(axes.yaxis, list(means), len(means))
    axes.set(xlabel=quantity, ylim=(len(means) - 0.4, -0.6))
    return figure


def durations(inputs: ReportInputs) -> Figure:
    figure = _by_class(inputs.analyses["trial_summary"]["duration_s"], "Trial duration, s")
    figure.axes[0].set_xlim(0, max(1.05 * figure.axes[0].get_xlim()[1], 1))
    return figure


def stimulus_values(inputs: ReportInputs) -> Figure | None:
    values = inputs.analyses["trial_summary"]["value"]
    quantity = label(inputs.study.recordings.value_column or "Stimulus value")
    return _by_class(values, quantity) if values else None


def _curve(axes: Axes, rows: Sequence[Mapping[str, Any]], key: str, chance: float) -> None:
    """Accuracy with its standard error. A point with no accuracy leaves a gap."""
    x = [row[key] for row in rows]
    accuracy, error = percents(rows, "accuracy"), percents(rows, "error")
    error_band(axes, x, accuracy, error, BLUE)
    axes.plot(x, accuracy, "o-", color=BLUE, clip_on=False)
    chance_line(axes, chance)
    axes.set(ylim=(0, 100), ylabel=ACCURACY)


def channels(inputs: ReportInputs) -> Figure:
    rows = inputs.analyses["information"]["channels"]
    names = [row["channel"] for row in rows]
    figure, (axes,) = panels(2.4 + 0.08 * max(len(label(name)) for name in names))
    accuracy, error = percents(rows, "accuracy"), percents(rows, "error")
    size = 5 if len(rows) < 60 else 3
    axes.errorbar(range(len(rows)), accuracy, error, fmt="o", ms=size, color=BLUE, elinewidth=1)
    chance_line(axes, inputs.statistics["chance"])
    name_ticks(axes.xaxis, names, 52, rotation=90, size=8.5)
    axes.set(ylim=(0, 100), xlim=(-0.7, len(rows) - 0.3), ylabel=ACCURACY)
    return figure


def seconds(inputs: ReportInputs) -> Figure:
    figure, (axes,) = panels(2.5)
    _curve(axes, inputs.analyses["information"]["seconds"], "time_s", inputs.statistics["chance"])
    axes.set(xlabel=f"Time from the trial's {inputs.study.windows.anchor}, s")
    return figure


def window_length(inputs: ReportInputs) -> Figure:
    rows = inputs.analyses["window_sweep"]["lengths"]
    figure, (axes,) = panels(2.5)
    _curve(axes, rows, "length_s", inputs.statistics["chance"])
    for row in rows:
        note = f"{row['trials']:,} trials" if row["trials"] else "does not fit"
        axes.text(row["length_s"], 3, note, color=GREY, size=8, ha="center")
    lengths = [row["length_s"] for row in rows]
    margin = 0.07 * np.ptp(lengths)
    axes.set(xlabel="Window length, s", xlim=(lengths[0] - margin, lengths[-1] + margin))
    return figure


def learning_curve(inputs: ReportInputs) -> Figure:
    rows = inputs.analyses["information"]["subjects"]
    figure, (axes,) = panels(2.5)
    _curve(axes, rows, "subjects", inputs.statistics["chance"])
    counts = [row["subjects"] for row in rows]
    axes.set(xlabel="Training subjects", xscale="log")
    axes.set_xticks(counts, map(str, counts))
    axes.minorticks_off()
    return figure


FIGURES = (
    null,
    order,
    durations,
    stimulus_values,
    channels,
    seconds,
    window_length,
    learning_curve,
)
