"""Figures of the signals: responses, cleaning (paper, figure 3) and the scree plot."""

import numpy as np
from matplotlib.figure import Figure

from fnirs_core.report.drawing import (
    BLUE,
    GREY,
    LIGHT,
    ORANGE,
    VERMILION,
    error_band,
    label,
    legend,
    line_style,
    name_ticks,
    panels,
)
from fnirs_core.report.inputs import ReportInputs

SIGNALS = {"hbo": "HbO", "hbr": "HbR"}


def _unit(inputs: ReportInputs) -> str:
    return label(inputs.analyses["signal_summary"]["unit"] or "as recorded")


def responses(inputs: ReportInputs) -> Figure:
    response = inputs.analyses["signal_summary"]["response"]
    figure, row = panels(3.0, len(response["signals"]), sharey=True)
    for axes, (signal, classes) in zip(row, response["signals"].items(), strict=True):
        axes.axhline(0, color=LIGHT, linewidth=1)
        axes.axvline(0, color=LIGHT, linewidth=1)
        lines = []
        for index, course in enumerate(classes.values()):
            mean, error = np.array([course["mean"], course["error"]], float)
            lines += axes.plot(response["time_s"], mean, **line_style(index))
            error_band(axes, response["time_s"], mean, error, lines[-1].get_color())
        axes.set(title=SIGNALS[signal], xlabel="Time from onset, s")
    row[0].set(ylabel=f"Change, {_unit(inputs)}")
    legend(figure, lines, inputs.cohort.classes)
    return figure


def response_map(inputs: ReportInputs) -> Figure:
    values = np.array(inputs.analyses["signal_summary"]["response"]["hbo_by_channel"], float)
    classes, channels = inputs.cohort.classes, inputs.cohort.layout.channels
    longest = max(len(label(name)) for name in channels)
    figure, (axes,) = panels(max(0.3 * len(classes), 1.2) + 0.3 + 0.08 * longest)
    limit = np.abs(np.nan_to_num(values)).max() or 1.0
    image = axes.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit)
    figure.colorbar(image, label=_unit(inputs), pad=0.01, fraction=0.03, aspect=10)
    name_ticks(axes.xaxis, channels, 44, rotation=90, size=8.5)
    name_ticks(axes.yaxis, classes, len(classes))
    return figure


def cleaning(inputs: ReportInputs) -> Figure:
    example = inputs.analyses["signal_summary"]["example"]
    wavelet = example["wavelet"]
    figure, row = panels(2.8, 1 + bool(wavelet), width_ratios=[1, 2] if wavelet else [1])
    if wavelet:
        edges, counts = np.array(wavelet["edges"]), np.array(wavelet["counts"])
        outlier = np.abs(edges[1:] + edges[:-1]) / 2 > wavelet["threshold"]
        row[0].stairs(counts * ~outlier, edges, fill=True, color=LIGHT)
        row[0].stairs(counts * outlier, edges, fill=True, color=VERMILION)
        for side in (-1, 1):
            row[0].axvline(side * wavelet["threshold"], color=GREY, linestyle="--", linewidth=1)
        row[0].set(title="Wavelet coefficients", xlabel="Robust SDs", ylabel="Count")
    lines = [
        *row[-1].plot(example["time_s"], example["before"], color=ORANGE, linewidth=0.8),
        *row[-1].plot(example["time_s"], example["after"], color=BLUE, linewidth=1.2),
    ]
    row[-1].set(title="One channel", xlabel="Time in the run, s", ylabel=f"HbO, {_unit(inputs)}")
    legend(figure, lines, ["Before", "After"])
    return figure


def scree(inputs: ReportInputs) -> Figure:
    summary = inputs.analyses["signal_summary"]
    explained = 100 * np.array(summary["explained"], float)
    numbers = np.arange(1, len(explained) + 1)
    figure, (axes,) = panels(2.3)
    axes.bar(
        numbers, explained, color=[BLUE if n <= summary["components"] else LIGHT for n in numbers]
    )
    axes.set(xlabel="Principal component", ylabel="Variance explained, %", xticks=numbers)
    return figure


FIGURES = (responses, response_map, cleaning, scree)
