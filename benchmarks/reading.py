"""Each reader beside MNE's on the same file, and an hour of 100 channels at 50 Hz.

    python -m benchmarks.reading [DATA]

DATA is the folder of real recordings (default: FNIRS_TEST_DATA). Without it only the simulated
files are timed. Times are CPU seconds; a reader's is the least of a few turns, taken alternately.
"""

import os
import resource
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from fnirs_core.cleaning.clean import clean_subject
from fnirs_core.errors import RecordingError
from fnirs_core.readers.load import load_recording
from fnirs_core.study import Cleaning
from tests.readers.writers import read, write_snirf

TURNS = 3
CHANNELS, RATE_HZ, SECONDS = 100, 50, 3600


def cpu_s(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def read_with_mne(path):
    import mne

    readers = {".snirf": mne.io.read_raw_snirf, ".csv": mne.io.read_raw_hitachi}
    with warnings.catch_warnings(action="ignore"):
        readers.get(path.suffix, mne.io.read_raw_nirx)(path, preload=True, verbose="critical")


def compare(paths):
    print(f"{'file':36}{'ours, ms':>10}{'MNE, ms':>10}{'MNE / ours':>12}")
    for path in paths:
        try:
            read(path)
        except RecordingError:
            continue
        try:
            read_with_mne(path)
        except Exception:  # noqa: BLE001 (MNE refuses files with errors of many kinds)
            print(f"{path.name:36}{1000 * cpu_s(read, path):10.1f}{'refused':>10}")
            continue
        turns = [(cpu_s(read, path), cpu_s(read_with_mne, path)) for _ in range(TURNS)]
        ours, theirs = 1000 * np.min(turns, axis=0)
        print(f"{path.name:36}{ours:10.1f}{theirs:10.1f}{theirs / ours:12.1f}")


def write_hour(folder):
    data = np.random.default_rng(0).normal(1, 0.01, (RATE_HZ * SECONDS, 2 * CHANNELS))
    places = np.outer(np.arange(CHANNELS), [0, 40.0, 0])
    write_snirf(
        folder / "simulated_hour.snirf",
        data,
        pairs=[(count, count) for count in range(1, CHANNELS + 1)],
        rate_hz=RATE_HZ,
        change={"probe/sourcePos3D": places, "probe/detectorPos3D": np.add(places, [30, 0, 0])},
    )
    names = [f"CH{count} {kind}" for count in range(CHANNELS) for kind in ("hbo", "hbr")]
    table, header = np.c_[np.arange(len(data)) / RATE_HZ, data], ",".join(["time", *names])
    np.savetxt(folder / "simulated_hour.csv", table, "%.6f", ",", header=header, comments="")


def read_and_clean(path):
    """CPU seconds, and the process's peak memory in GB."""
    seconds = cpu_s(lambda: clean_subject(load_recording(path), Cleaning()))
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    data = sys.argv[1] if sys.argv[1:] else os.environ.get("FNIRS_TEST_DATA")
    kinds = (
        "formats/hitachi/*MES*",
        "visuomotor/VM0001_Moto_MES*",
        "formats/snirf/*",
        "formats/nirx/*",
    )
    real = [path for kind in kinds for path in sorted(Path(data).glob(kind))] if data else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_new_process(write_hour, folder)
        print(f"An hour of {CHANNELS} channels at {RATE_HZ} Hz, read and cleaned")
        for path in sorted(folder.iterdir()):
            seconds, memory_gb = in_new_process(read_and_clean, path)
            print(f"{path.name:36}{seconds:8.1f} s{memory_gb:7.2f} GB")
        print()
        compare([*real, folder / "simulated_hour.snirf"])


if __name__ == "__main__":
    main()
