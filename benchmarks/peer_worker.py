"""Runs BenchNIRS in its own environment, for `accuracy.py` and `peer_speed.py`.

    python peer_worker.py ARRAYS.npz JOBS.json ANSWERS.json

It imports nothing of this project. The arrays are `epochs` (windows, series, samples), `labels`
and `groups`. A job may name other epochs.
"""

import json
import sys
import tempfile
import time
import warnings
from pathlib import Path
from unittest.mock import MagicMock

import benchnirs.learn
import numpy as np


def fastest(work, repeats):
    """The result of `work`, and its shortest CPU time."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def run(job, arrays, extracted):
    source = job.get("epochs", "epochs")
    epochs, labels, groups = arrays[source], arrays["labels"], arrays["groups"]
    repeats, model = job.get("repeats", 1), job.get("model")
    names = job["features"]
    if (key := (source, *names)) not in extracted:
        extracted[key] = fastest(lambda: benchnirs.extract_features(epochs, names), repeats)
    features, seconds = extracted[key]
    if not model:
        return {"seconds": seconds}
    benchnirs.learn.OUTER_K = len(np.unique(groups))  # leave one subject out
    normalize = (0, 2) if job.get("normalize") else None

    def learn():
        with tempfile.TemporaryDirectory() as folder:
            return benchnirs.machine_learn(
                model, features, labels, groups, normalize, random_state=0, output_folder=folder
            )

    (accuracies, _, metrics), seconds = fastest(learn, repeats)
    balanced = np.mean([recall[support > 0].mean() for _, recall, _, support in metrics])
    return {"accuracy": float(accuracies.mean()), "balanced": float(balanced), "seconds": seconds}


if __name__ == "__main__":
    benchnirs.learn.plt = benchnirs.learn.sns = MagicMock()  # its figure is not held against it
    warnings.simplefilter("ignore")
    arrays_path, jobs_path, answers_path = map(Path, sys.argv[1:])
    with np.load(arrays_path) as stored:
        loaded = dict(stored)
    extracted = {}
    answers = [run(job, loaded, extracted) for job in json.loads(jobs_path.read_text())]
    answers_path.write_text(json.dumps(answers))
