"""What `fnirs init` prints: subjects × classes × trials, and each choice with its reason."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from fnirs_core.survey.design import LENGTHS_S
from fnirs_core.survey.findings import Findings
from fnirs_core.survey.text import wrapped

_SHOWN = 12


def summary_text(found: Findings) -> str:
    sections = {"Chosen": list(_choices(found)), "Left out": list(_left_out(found))}
    parts = [_headline(found), _table(found)]
    for title, items in sections.items():
        if items:
            parts.append("\n".join([title, *(wrapped("- ", item) for item in items)]))
    if found.problem:
        parts.append(f"This study cannot run yet. {found.problem}")
    return "\n\n".join(parts)


def _quoted(names: Iterable[str], joint: str = ", ") -> str:
    return joint.join(f'"{name}"' for name in names)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def _tally(recordings: Mapping[str, int]) -> str:
    return ", ".join(f'"{name}" ({_count(n, "recording")})' for name, n in recordings.items())


def _class_names(found: Findings) -> list[str]:
    return [*found.classes.labels, *filter(None, [found.study.windows.rest_class])]


def _headline(found: Findings) -> str:
    included = [s for s in found.summaries if s.name not in found.excluded]
    trials = sum(sum(summary.trials.values()) for summary in included)
    layouts = Counter((len(s.layout.channels), s.layout.rate_hz) for s in included if s.layout)
    (channels, rate_hz), _ = layouts.most_common(1)[0]
    simulated = " (simulated)" if any(summary.simulated for summary in included) else ""
    return (
        f"Found {_count(len(included), 'subject')}, {_count(len(_class_names(found)), 'class')} "
        f"and {_count(trials, 'trial')}{simulated}, on {_count(channels, 'channel')} at "
        f"{rate_hz:g} Hz."
    )


def _table(found: Findings) -> str:
    classes = _class_names(found)
    rows = [["subject", "runs", *classes, ""]]
    for subject, summary in zip(found.subjects, found.summaries, strict=True):
        counts = [str(summary.trials.get(name, 0)) for name in classes]
        state = "excluded" if subject.name in found.excluded else ""
        rows.append([subject.name, str(len(subject.runs)), *counts, state])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip() for row in rows
    )


def _choices(found: Findings) -> Iterator[str]:
    recordings, windows = found.study.recordings, found.study.windows
    if found.guessed_pattern:
        labelled = "{label}" in (recordings.pattern or "")
        yield (
            f'Pattern "{recordings.pattern}", guessed from the names. It gives the subjects'
            f"{' and the classes' if labelled else ''} above: check them."
        )
    if found.other_pattern:
        yield (
            "Classes from the events, with each subject's recordings pooled. If the files' names "
            f'give the classes instead, set pattern = "{found.other_pattern}".'
        )
    if recordings.tasks:
        first, *others = found.tasks
        yield (
            f"Task {_tally({first: found.tasks[first]})} alone, since tasks are not pooled "
            f"unasked. Not taken: {_tally({name: found.tasks[name] for name in others})}. "
            "Change recordings.tasks to take another."
        )
    if len(found.sessions) > 1:
        yield (
            f"Sessions {_tally(dict(sorted(found.sessions.items())))} are pooled, and scores are "
            "also given per session. If they differ in treatment, such as a drug, keep one in "
            "recordings.sessions."
        )
    for label, names in found.classes.labels.items():
        if len(names) > 1:
            yield (
                f"{_quoted(names, ' and ')} look like spellings of one condition, so they are one "
                f'class, "{label}", under [labels].'
            )
    if windows.rest_class:
        yield (
            f'There is one kind of trial, so the pauses are a second class, "{windows.rest_class}".'
        )
    paper = "as in the paper" if windows.length_s == LENGTHS_S[0] else ""
    shorter = f"since the paper's {LENGTHS_S[0]} s would reach into the next trial or past the run"
    yield f"Windows of {windows.length_s:g} s, {paper or shorter}."
    if found.has_short_channels:
        yield (
            "Short channels are kept out of the features. Set cleaning.short_channel_regression "
            "to subtract the scalp's signal with them."
        )
    yield 'Preset "quick", for a first look. Use "standard" for results that you will report.'


def _left_out(found: Findings) -> Iterator[str]:
    yield from (f"{name} is excluded: {why}" for name, why in found.excluded.items())
    included = [s for s in found.summaries if s.name not in found.excluded]
    yield from (f"{s.name}, run {run}: {why}" for s in included for run, why in s.left_out.items())
    by_reason: dict[str, list[str]] = {}
    for name, why in found.classes.ignored.items():
        by_reason.setdefault(why, []).append(name)
    for why, names in by_reason.items():
        more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
        yield f"Event {_quoted(names[:_SHOWN])}{more}: {why}. Add it to [labels] if it is a class."
    rest = found.study.windows.rest_class
    if dropped := sum(n for s in included for label, n in s.dropped.items() if label != rest):
        yield f"{_count(dropped, 'trial')} with no room for a window."
    if found.unmatched:
        pattern = found.study.recordings.pattern
        why = "that the pattern does not fit" if pattern else "without a subject in the name"
        yield f"{_count(len(found.unmatched), 'file')} {why}, such as {found.unmatched[0]}."
