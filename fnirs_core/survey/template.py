"""The commented study.toml that `fnirs init` writes."""

import json
import re
from pathlib import Path

from fnirs_core.survey.findings import Findings

_TEMPLATE = """\
# A line that starts with # is off. Remove the # to use it.

preset = "quick"  # the tuning budget: "quick" (a first look), "standard" or "paper"
# models = ["lda", "cnn_lstm"]  # default: all
seed = 0

[recordings]
path = {path}  # absolute, or relative to this file; never written to
{recordings}
# exclude_subjects = [{subject}]
# value_column = "temperature"  # a number for each trial, from the events files

# Each class with its names in the files; other events are ignored. Default: one class per name.
{labels}

[windows]
length_s = {length_s:g}
# stride_s = {stride_s:g}  # default: half a window
# anchor = "end"  # default "onset"; "end" suits stimuli that ramp up to the rated pain
# offset_s = 0  # moves every window
{rest}  # makes the pauses between trials a class

# [haemoglobin]  # for recordings of light
# distance_mm = 30  # default: from the optode positions, or 30 without them
# path_length_factor = 6

# [cleaning]
# motion = "wavelet"  # or "tddr", "none"
# band_hz = [0.01, 0.5]  # default: no filter
# short_channel_regression = true  # default false; these recordings have {short} short channels
# min_scalp_coupling = 0.5  # default: poor coupling is reported, and no channel is dropped for it

# [features]
# signals = ["hbo"]  # also "hbr" and "hbo-hbr"

# [tuning]  # each overrides the preset
# trials = 100
# inner_folds = 10
# epochs = [100, 200]
# network_rate_hz = 10
"""


def study_toml(found: Findings, study_dir: Path) -> str:
    recordings, windows = found.study.recordings, found.study.windows
    path, home = recordings.path, study_dir.expanduser().resolve()
    pattern = _setting("pattern", recordings.pattern, "{subject}_{label}_*.csv")
    lines = [f"{pattern}  # fields: {{subject}}, {{label}}, {{run}}, {{session}}, {{task}}"]
    if found.tasks:
        tasks = _setting("tasks", recordings.tasks, list(found.tasks))
        lines.append(f"{tasks}  # found: {_value(list(found.tasks))}")
    if found.sessions:
        sessions = _setting("sessions", recordings.sessions, list(found.sessions))
        pooled = "pooled, and also scored apart; " if len(found.sessions) > 1 else ""
        lines.append(f"{sessions}  # {pooled}only those listed are taken")
    labels = ["[labels]", *(f"{_key(c)} = {_value(n)}" for c, n in found.classes.labels.items())]
    if not found.study.labels:
        labels = [f"# {line}" for line in labels]
    ignored = found.classes.ignored.items()
    labels += [f"# {_key(name)} = {_value([name])}  # ignored: {why}" for name, why in ignored]
    return _TEMPLATE.format(
        path=_value((path.relative_to(home) if path.is_relative_to(home) else path).as_posix()),
        recordings="\n".join(lines),
        subject=_value(found.subjects[-1].name),
        labels="\n".join(labels),
        length_s=windows.length_s,
        stride_s=windows.step_s,
        rest=_setting("rest_class", windows.rest_class, "rest"),
        short="some" if found.has_short_channels else "no",
    )


def _setting(key: str, value: object, example: object) -> str:
    return f"{key} = {_value(value)}" if value else f"# {key} = {_value(example)}"


def _value(value: object) -> str:
    """JSON's strings and arrays are TOML's too, except that TOML escapes DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)
