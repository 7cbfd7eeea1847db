"""The methods paragraph, from the study's real settings."""

import json
from collections.abc import Iterable, Iterator, Mapping

from fnirs_core.cleaning.wavelet import ALPHA, WAVELET, edge_hz
from fnirs_core.evaluation.verdict import UNITS, counted
from fnirs_core.models.registry import MODELS
from fnirs_core.report.inputs import ReportInputs
from fnirs_core.study import Study
from fnirs_core.views.paper import network_samples

PAPER = "Fernandez Rojas, Joseph, Bargshady and Ou (2024)"
SIGNALS = {"hbo": "HbO", "hbr": "HbR", "hbo-hbr": "HbO − HbR"}
ADDED_MODELS = {
    "slda": "shrinkage LDA on the shape of the baseline-corrected response",
    "trees": "extra trees on the response and its contrasts between channels",
    "compact": "a compact network with one temporal and one spatial convolution",
    "ensemble": "an ensemble of linear, kernel and tree models, weighted on inner folds, which "
    "also adapts to the held-out subject's unlabelled windows",
    "causal": "a causal ensemble, which cleans and scales using only the signal up to each "
    "window's end",
}


def listed(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def paper_models(inputs: ReportInputs, *, network: bool) -> list[str]:
    models = (MODELS[name] for name, about in inputs.statistics["models"].items() if about["paper"])
    return [model.title for model in models if model.network == network]


def paragraph(inputs: ReportInputs) -> str:
    """Ready to paste into a paper."""
    parts = (_data, _cleaning, _windows, _models, _validation, _tests)
    return " ".join(sentence for part in parts for sentence in part(inputs))


def _data(inputs: ReportInputs) -> Iterator[str]:
    cohort, layout = inputs.cohort, inputs.cohort.layout
    excluded = (
        f"; {counted(len(cohort.excluded), 'further subject')} excluded" if cohort.excluded else ""
    )
    yield (
        f"We analysed {'simulated ' if cohort.simulated else ''}fNIRS recordings of "
        f"{len(cohort.subjects)} subjects ({counted(len(layout.channels), 'channel')}, "
        f"{layout.rate_hz:.4g} Hz{excluded}), with {inputs.statistics['trials']:,} trials of "
        f"{len(cohort.classes)} classes ({', '.join(cohort.classes)}), following {PAPER}."
    )


def _cleaning(inputs: ReportInputs) -> Iterator[str]:
    cleaning, quality = inputs.study.cleaning, inputs.analyses["signal_summary"]["quality"]
    if any(subject["poor_coupling"] is not None for subject in quality):  # only light has it
        yield (
            "Light was converted to haemoglobin by the modified Beer–Lambert law (path length "
            f"factor {inputs.study.haemoglobin.path_length_factor:g})."
        )
    if dead := sum(bool(subject["dead"]) for subject in quality):
        yield f"Dead channels, in {counted(dead, 'subject')}, took the mean of the live ones."
    if resampled := sum(subject["resampled"] for subject in quality):
        yield f"We resampled the recordings of {counted(resampled, 'subject')} to the common rate."
    edge = edge_hz(inputs.cohort.layout.rate_hz)
    yield {
        "wavelet": "Motion artefacts were removed by zeroing the outlying coefficients (two-tailed "
        f"p < {ALPHA}) of a stationary {WAVELET} wavelet transform above about {edge:.2g} Hz.",
        "tddr": "Motion artefacts were removed by temporal derivative distribution repair.",
        "none": "No motion correction was applied.",
    }[cleaning.motion]
    yield from extra_cleaning(inputs.study)


def extra_cleaning(study: Study) -> Iterator[str]:
    cleaning = study.cleaning
    if cleaning.band_hz:
        yield "Signals were filtered to {:g}–{:g} Hz.".format(*cleaning.band_hz)
    if cleaning.short_channel_regression:
        yield "Short-separation channels were regressed out of the others."
    if least := cleaning.min_scalp_coupling:
        yield f"Channels with a scalp coupling index under {least:g} were treated as dead."


def _windows(inputs: ReportInputs) -> Iterator[str]:
    windows = inputs.study.windows
    shifted = f", shifted by {windows.offset_s:g} s" if windows.offset_s else ""
    dropped = len(inputs.analyses["trial_summary"]["dropped"])
    yield (
        f"Windows of {windows.length_s:g} s were laid every {windows.step_s:g} s from each trial's "
        f"{windows.anchor}{shifted}, giving {inputs.cohort.windows:,} windows"
        + (f"; {counted(dropped, 'further trial')} had no room for one." if dropped else ".")
    )
    if windows.rest_class:
        yield f'The class "{windows.rest_class}" took one window from the end of each pause.'


def _models(inputs: ReportInputs) -> Iterator[str]:
    study, summary = inputs.study, inputs.analyses["signal_summary"]
    classical, networks = (paper_models(inputs, network=network) for network in (False, True))
    if classical or networks:
        yield (
            f"We z-scored {listed(SIGNALS[name] for name in study.features.signals)} and scaled "
            "each channel to 0–1 over each subject's whole recording, without labels."
        )
    if classical:
        yield (
            f"{listed(classical)} received each channel's mean, SD, lag-1 autocorrelation, "
            "kurtosis, skewness, minimum and maximum, standardised and reduced to "
            f"{counted(summary['components'], 'principal component')} on training subjects only."
        )
    if networks:
        samples = network_samples(inputs.cohort.layout, study)
        epochs = ", ".join(map(str, study.budget(network=True).epochs))
        yield (
            f"{listed(networks)} received the windows as {samples} samples per channel, with the "
            f"number of epochs chosen from {{{epochs}}}."
        )
    models = inputs.statistics["models"]
    if added := [ADDED_MODELS.get(n, m["title"]) for n, m in models.items() if not m["paper"]]:
        yield f"We {'also ' if classical or networks else ''}fitted {'; '.join(added)}."
    if failed := inputs.statistics["failed"]:
        yield f"Training failed for {listed(failed)}, which we left out of all tests."


def search_size(inputs: ReportInputs, *, network: bool) -> tuple[int, int] | None:
    """The (trials, inner folds) that the searches really had."""
    searches = [
        tuned
        for name, folds in inputs.tuned.items()
        if (name in MODELS and MODELS[name].network) == network
        for tuned in folds.values()
    ]
    if not searches:
        return None
    return max(len(s.trials) for s in searches), max(len(s.splits) for s in searches)


def _validation(inputs: ReportInputs) -> Iterator[str]:
    folds = len(inputs.cohort.folds)
    scheme = "leaving one subject out"
    if folds < len(inputs.cohort.subjects):
        scheme = f"{folds}-fold cross-validation grouped by subject"
    yield f"Models were trained with balanced class weights and evaluated by {scheme}."
    budgets = [
        f"{counted(search[0], 'trial')} on {search[1]} inner folds for {kind}"
        for kind, network in (("classical models", False), ("networks", True))
        if (search := search_size(inputs, network=network))
    ]
    if budgets:
        yield (
            "Within each fold, Optuna (TPE, successive halving) chose parameters by balanced "
            f"accuracy on inner folds of whole training subjects, with up to {listed(budgets)}."
        )


def _tests(inputs: ReportInputs) -> Iterator[str]:
    statistics, null = inputs.statistics, inputs.statistics["null"]
    several = len(statistics["models"]) > 1
    yield (
        "Mean balanced accuracy over subjects was tested against chance by permuting "
        f"{UNITS[null['unit']]} within subjects {null['permutations']:,} times. A linear reference "
        "decoder was refitted for each permutation, and each model's own permutation distribution "
        "was widened to match"
        + ("; a maximum statistic allowed for testing several models." if several else ".")
    )
    if several:
        friedman = "Friedman's test and " if statistics["friedman"]["p"] is not None else ""
        grouped = statistics["folds"] < statistics["subjects"]
        yield (
            f"Models were compared by {friedman}Wilcoxon signed-rank tests"
            f"{', backed by a corrected t-test over folds,' if grouped else ''} with Holm's "
            "correction."
        )
    sources = {
        "prestimulus": "from the signal before the stimulus",
        "clock": "from the clock and trial order alone",
        "shuffle": "with shuffled labels",
    }
    run = [control for control in statistics["controls"] if control["p"] is not None]
    flagged = [sources[control["name"]] for control in run if control["flagged"]]
    yield (
        f"As controls we decoded {listed(sources[control['name']] for control in run)}; "
        + (f"decoding {listed(flagged)} was flagged." if flagged else "none was flagged.")
    )
    version = inputs.versions.get("fnirs-pain", "")
    yield f"The analysis used {f'fnirs-pain {version}'.strip()} with seed {inputs.study.seed}."


def settings(study: Study) -> dict[str, str]:
    """Every setting in force by its name in study.toml, but not where the recordings lie."""
    flat: dict[str, object] = {}
    for key, value in study.model_dump(mode="json", exclude={"recordings": {"path"}}).items():
        section = value if isinstance(value, Mapping) else {"": value}
        flat |= {f"{key}.{name}".rstrip("."): item for name, item in section.items()}
    chosen = {name: value for name, value in flat.items() if value not in (None, [])}
    return {name: json.dumps(value, ensure_ascii=False) for name, value in chosen.items()}
