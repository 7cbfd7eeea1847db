"""Leave-one-subject-out accuracy of our decoders and of BenchNIRS, on the same windows.

    python benchmarks/accuracy.py RECORDINGS --pattern "{subject}_{label}_HBA_*.csv" --peer PYTHON

PYTHON is that of an environment with `benchnirs`. BenchNIRS gets twelve tries, and is credited
with the best; each of our models gets one.
"""

import argparse
import time
from itertools import product
from pathlib import Path

from peer_common import USUAL_FEATURES, ask_peer, peer_arrays
from threadpoolctl import threadpool_limits

from fnirs_core.dataset import CohortData
from fnirs_core.pipeline import cross_validate, prepare
from fnirs_core.study import Study

DECODERS = ["slda", "trees", "compact", "ensemble", "causal"]


def peer_accuracies(data: CohortData, python: Path) -> dict[str, float]:
    accuracies = {}
    for stage in ("raw", "cleaned"):
        tries = list(product(("lda", "svc", "knn"), (False, True)))
        jobs = [{"features": USUAL_FEATURES, "model": m, "normalize": n} for m, n in tries]
        answers = ask_peer(python, peer_arrays(data, stage), jobs)
        for (model, normalize), answer in zip(tries, answers, strict=True):
            accuracies[f"BenchNIRS {model}, {stage}{', 0-1' * normalize}"] = answer["accuracy"]
    return accuracies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", type=Path)
    parser.add_argument("--pattern")
    parser.add_argument("--peer", type=Path, help="a Python that has benchnirs")
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--length-s", type=float, default=30)
    parser.add_argument("--models", nargs="*", default=DECODERS)
    args = parser.parse_args()
    study = Study(
        recordings={"path": args.recordings.resolve(), "pattern": args.pattern},
        preset=args.preset,
        windows={"length_s": args.length_s},
    )
    data = prepare(study)
    cohort = data.cohort
    print(f"{len(cohort.subjects)} subjects, {cohort.windows} windows, {len(cohort.classes)} classes")
    peer = peer_accuracies(data, args.peer) if args.peer else {}
    for name, accuracy in peer.items():
        print(f"{name:30} {accuracy:6.1%}")
    for name in args.models:
        start = time.process_time()
        table = cross_validate(data, name).predictions
        accuracy = (table["label"] == table["predicted"]).groupby(table["subject"]).mean().mean()
        lead = f"  {100 * (accuracy - max(peer.values())):+5.1f} on the peer's best" if peer else ""
        print(f"{name:30} {accuracy:6.1%}  {time.process_time() - start:5.1f} CPU s{lead}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
