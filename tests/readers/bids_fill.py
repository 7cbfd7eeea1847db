"""Fill the BIDS tree of OpenNeuro ds005777 with simulated SNIRF signals.

python -m tests.readers.bids_fill SOURCE TARGET
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from tests.readers.writers import write_snirf

# Optical density per µM of HbO and of HbR over 30 mm, at 690 and 830 nm.
DENSITY = np.array([[276.0, 2051.96], [974.0, 693.04]]) * np.log(10) * 1e-6 * 3 * 6
_WAVES = ((1.1, 0.2), (0.25, 0.1), (0.093, 0.1))  # Hz and µM: pulse, breathing and Mayer waves


def fill(source, target, *, rate_hz=5.0, subjects=None):
    """Copy the tree, and write a SNIRF file for each run. VAS 7 gets a larger response than VAS 3.

    The study recorded at 25 Hz; a lower rate keeps the files small. `subjects` keeps the first few.
    """
    source, target = Path(source), Path(target)
    skipped = sorted(path.name for path in source.glob("sub-*"))[subjects:] if subjects else []
    shutil.copytree(source, target, ignore=lambda *_: skipped, copy_function=shutil.copyfile)
    for seed, sidecar in enumerate(sorted(target.rglob("*_nirs.json"))):
        _fill_run(sidecar, rate_hz, np.random.default_rng(seed))
    return target


def _fill_run(sidecar, rate_hz, rng):
    def table(ending):
        return pd.read_csv(str(sidecar).removesuffix("nirs.json") + ending, sep="\t")

    events, channels = table("events.tsv"), table("channels.tsv")
    optodes = pd.read_csv(next(sidecar.parent.glob("*_optodes.tsv")), sep="\t")
    sources, detectors = (
        optodes[optodes["type"] == kind][["x", "y", "z"]].to_numpy()
        for kind in ("source", "detector")
    )
    named = zip(channels["source"], channels["detector"], strict=True)
    pairs = list(dict.fromkeys((int(s[1:]), int(d[1:])) for s, d in named))
    long = np.array([np.linalg.norm(sources[s - 1] - detectors[d - 1]) > 15 for s, d in pairs])
    times_s = np.arange(round((events["onset"].max() + 40) * rate_hz)) / rate_hz
    response = np.zeros(len(times_s))
    for onset_s, name in zip(events["onset"], events["trial_type"], strict=True):
        since = np.maximum(times_s - onset_s, 0) / 8
        response += (0.6 if name.endswith("7") else 0.2) * (since * np.exp(1 - since)) ** 5
    scalp = sum(size * np.sin(2 * np.pi * hz * times_s + rng.uniform(0, 7)) for hz, size in _WAVES)
    brain = np.outer(response, long * rng.uniform(0.5, 1, len(pairs)))
    haemoglobin = np.stack([brain + scalp[:, None], -0.3 * brain])
    haemoglobin += rng.normal(0, 0.03, haemoglobin.shape)
    density = np.einsum("wh,hsc->swc", DENSITY, haemoglobin).reshape(len(times_s), -1)
    stims = [
        (name, own[["onset", "duration", "value"]].to_numpy())
        for name, own in events.groupby("trial_type")
    ]
    write_snirf(
        sidecar.with_suffix(".snirf"),
        np.exp(-density).astype(np.float32),
        pairs=pairs,
        rate_hz=rate_hz,
        stims=stims,
        change={"probe/sourcePos3D": sources, "probe/detectorPos3D": detectors},
    )
    sidecar.write_text(json.dumps(json.loads(sidecar.read_text()) | {"SamplingFrequency": rate_hz}))


if __name__ == "__main__":
    fill(*sys.argv[1:3])
