"""Every way in which a study differs from the paper."""

from collections.abc import Iterator

from fnirs_core.cleaning.wavelet import edge_hz
from fnirs_core.models.networks.shapes import SUBSEQUENCES, subsequences
from fnirs_core.models.registry import MODELS
from fnirs_core.report.inputs import ReportInputs
from fnirs_core.report.methods import SIGNALS, extra_cleaning, listed, paper_models, search_size
from fnirs_core.study import PRESETS
from fnirs_core.views.paper import network_samples

MOST_NEIGHBOURS = 30


def departures(inputs: ReportInputs) -> list[str]:
    parts = (_data, _preparation, _models, _budget, _evaluation)
    return [sentence for part in parts for sentence in part(inputs)]


def _differs(what: str, here: object, paper: object) -> Iterator[str]:
    if here != paper:
        yield f"{what}: {here} (paper: {paper})."


def _data(inputs: ReportInputs) -> Iterator[str]:
    cohort = inputs.cohort
    if cohort.simulated:
        yield "The recordings are simulated."
    yield from _differs("Subjects", len(cohort.subjects), 18)
    yield from _differs("Classes", len(cohort.classes), 4)
    yield from _differs("Channels", len(cohort.layout.channels), 24)
    yield from _differs("Sampling rate", f"{cohort.layout.rate_hz:.4g} Hz", "10 Hz")


def _preparation(inputs: ReportInputs) -> Iterator[str]:
    study, windows = inputs.study, inputs.study.windows
    yield from _differs("Motion correction", study.cleaning.motion, "wavelet")
    if study.cleaning.motion == "wavelet":
        edge = edge_hz(inputs.cohort.layout.rate_hz)
        yield (
            "The wavelet transform is shift-invariant, uses a robust spread and leaves changes "
            f"under about {edge:.2g} Hz alone, to keep the haemodynamic response."
        )
    yield from extra_cleaning(study)
    yield from _differs("Signals", listed(SIGNALS[s] for s in study.features.signals), "HbO")
    yield from _differs("Window length", f"{windows.length_s:g} s", "30 s")
    if windows.anchor != "onset" or windows.offset_s:
        yield f"Windows are laid from {windows.offset_s:+g} s after each trial's {windows.anchor}."
    if windows.rest_class:
        yield "Rest is a class."


def _models(inputs: ReportInputs) -> Iterator[str]:
    models, cohort = inputs.statistics["models"], inputs.cohort
    if absent := [m.title for name, m in MODELS.items() if m.paper and name not in models]:
        yield f"The paper's models without a result here: {listed(absent)}."
    if added := [model["title"] for model in models.values() if not model["paper"]]:
        yield f"Models that the paper does not have: {listed(added)}."
    if paper_models(inputs, network=False):
        components = inputs.analyses["signal_summary"]["components"]
        yield from _differs("Principal components", components, 8)
    if "knn" in inputs.tuned:
        windows = inputs.predictions.query("model == 'knn'")["subject"].value_counts().to_dict()
        splits = (sides for tuned in inputs.tuned["knn"].values() for sides in tuned.splits)
        fewest = min(sum(windows[name] for name in sides.train) for sides in splits)
        if fewest < MOST_NEIGHBOURS:
            yield f"KNN's neighbours are clipped to the training windows, as few as {fewest}."
    samples = network_samples(cohort.layout, inputs.study)
    if paper_models(inputs, network=True):
        recorded = round(inputs.study.windows.length_s * cohort.layout.rate_hz)
        if samples < recorded:
            yield f"The networks' windows are averaged down from {recorded} samples to {samples}."
        yield "The networks centre their input, and their searches start from fixed settings."
    if "cnn_lstm" in models:
        yield from _differs("CNN-LSTM's sub-sequences", subsequences(samples)[0], SUBSEQUENCES)


def _budget(inputs: ReportInputs) -> Iterator[str]:
    for kind, network in (("classical models", False), ("networks", True)):
        if paper_models(inputs, network=network) and (size := search_size(inputs, network=network)):
            here, paper = inputs.study.budget(network=network), PRESETS["paper"][network]
            yield from _differs(f"Search trials for {kind}", here.trials, paper.trials)
            yield from _differs(f"Inner folds for {kind}", size[1], paper.inner_folds)
            yield from _differs("Epochs", list(here.epochs), list(paper.epochs))


def _evaluation(inputs: ReportInputs) -> Iterator[str]:
    if (folds := len(inputs.cohort.folds)) < len(inputs.cohort.subjects):
        yield f"Evaluation: {folds} folds of whole subjects (paper: one subject left out)."
    yield "Inner folds hold whole subjects, because overlapping windows would leak between folds."
    yield (
        "Classes are weighted equally, and tuning and ranking use balanced accuracy (paper: "
        "accuracy, which is the same when classes are balanced)."
    )
    yield "Paired tests, tests against chance and the controls are added to the paper's ANOVA."
