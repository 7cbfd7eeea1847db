"""What was found, in plain words. The command line prints it, and the report leads with it."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

Statistics = Mapping[str, Any]
Standing = Literal["above", "flagged", "chance", "none"]

UNITS = {"run": "whole runs", "block": "blocks of same-class trials", "trial": "whole trials"}
CONTROL_TITLES = {
    "prestimulus": "Signal before the stimulus",
    "clock": "Clock and trial order",
    "shuffle": "Shuffled labels",
}
_MEANING = {
    "prestimulus": "The classes differ before anything is applied, so drift, anticipation or the "
    "previous response may be what the models decode.",
    "clock": "The classes come at predictable times, so any slow drift in the signal passes for a "
    "response. Randomise the order for each subject, and record every class for equally long.",
    "shuffle": "Labels that mean nothing should score at chance, so the evaluation is biased.",
}


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def p_text(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else f"{p:.4f}" if p < 0.00095 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return f"p = {p_text(p)}".replace("= <", "<")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def standing(statistics: Statistics) -> Standing:
    if not statistics["models"]:
        return "none"
    if not any(model["significant"] for model in statistics["models"].values()):
        return "chance"
    return "flagged" if any(c["flagged"] for c in statistics["controls"]) else "above"


def headline(statistics: Statistics) -> str:
    return {
        "above": "The classes can be told apart in new subjects",
        "flagged": "Accuracy is above chance, but a control undermines it",
        "chance": "No model is shown to beat chance",
        "none": "No model finished",
    }[standing(statistics)]


def findings(statistics: Statistics, *, exclusions: bool = True) -> list[str]:
    """Plain sentences, the most important first."""
    sentences = []
    if statistics["simulated"]:
        sentences.append("These recordings are simulated, so the scores say nothing about people.")
    if statistics["models"]:
        sentences += _accuracy(statistics)
    sentences += _controls(statistics)
    if (least := statistics["null"]["smallest_p"]) > statistics["alpha"] / 5:
        sentences.append(
            f"The labels can be arranged in so few ways that no p can fall below {p_text(least)}. "
            "More subjects would give the tests more power."
        )
    if lacking := statistics["without_hbr"]:
        sentences.append(f"No model was given HbR, because it is missing for {_some(lacking)}.")
    if exclusions and (excluded := statistics["excluded"]):
        sentences.append(f"Excluded: {counted(len(excluded), 'subject')} ({_some(excluded)}).")
    return sentences + [
        f"Model {name} failed and is left out of every ranking and test: {why.rstrip('.')}."
        for name, why in statistics["failed"].items()
    ]


def _some(names: Collection[str]) -> str:
    return ", ".join(list(names)[:8]) + (", …" if len(names) > 8 else "")


def _accuracy(statistics: Statistics) -> list[str]:
    models = statistics["models"]
    best, several = models[statistics["best"]], len(models) > 1
    low, high = map(percent, best["interval"])
    subject = f"The best of {len(models)} models, {best['title']}," if several else best["title"]
    verb = "beats chance" if best["significant"] else "is not shown to beat chance"
    allowing = ", allowing for picking the best afterwards" if several else ""
    sentences = [
        f"{subject} has a balanced accuracy of {percent(best['balanced_accuracy'])} on held-out "
        f"subjects (95% interval {low} to {high}), where chance is "
        f"{percent(statistics['chance'])}. It {verb} ({p_clause(best['p_adjusted'])}{allowing})."
    ]
    above = sum(model["significant"] for model in models.values())
    if several and above:
        worse = sum(
            pair["first"] == statistics["best"] and pair["p_holm"] <= statistics["alpha"]
            for pair in statistics["paired"]
        )
        lead = (
            f"Paired tests put {best['title']} ahead of {worse} of the others."
            if worse
            else f"Paired tests cannot tell {best['title']} from any of the others."
        )
        sentences.append(
            f"{above} of {len(models)} models {'beats' if above == 1 else 'beat'} chance. {lead} "
            "The top score of several is a little optimistic."
        )
    return sentences


def explain_control(control: Mapping[str, Any]) -> str:
    return (
        f"Control flagged: {CONTROL_TITLES[control['name']].lower()} alone gives "
        f"{percent(control['accuracy'])} (chance {percent(control['chance'])}, "
        f"{p_clause(control['p_holm'])}). {_MEANING[control['name']]}"
    )


def _controls(statistics: Statistics) -> list[str]:
    controls = statistics["controls"]
    sentences = [explain_control(control) for control in controls if control["flagged"]]
    if not sentences:
        run = [CONTROL_TITLES[c["name"]].lower() for c in controls if c["p"] is not None]
        sentences.append(f"No control is flagged ({'; '.join(run)}).")
    if statistics["same_order"]:
        sentences.append(
            "Every subject had the classes in the same order, so class cannot be separated from "
            "time."
        )
    return sentences + [
        f"Control not run ({CONTROL_TITLES[c['name']].lower()}): {c['reason']}"
        for c in controls
        if c["p"] is None
    ]
