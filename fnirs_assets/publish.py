"""Copying one whole set of results from the store to STUDY/results."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from fnirs_assets import atomic
from fnirs_assets.hashes import hash_bytes

RESULTS, PREVIOUS, DRAFT = "results", "results.previous", f".results{atomic.PARTIAL}"
LISTING = ".files.json"  # tells our files from any that the user keeps there


def publish(study: Path, files: Mapping[str, bytes]) -> None:
    """Swap in the new set, and keep the one it replaces."""
    results, draft = study / RESULTS, study / DRAFT
    listing = json.dumps({name: hash_bytes(files[name]) for name in sorted(files)}).encode()
    files = {**files, LISTING: listing}
    present = [name for name in files if (results / name).is_file()]
    if LISTING in present and all((results / n).read_bytes() == files[n] for n in present):
        for name in files.keys() - present:
            atomic.write_if_changed(results / name, files[name])
        return
    shutil.rmtree(draft, ignore_errors=True)
    try:
        for name, content in files.items():
            _write_through(draft / name, content)
        # With no results, an earlier swap was cut short or the user removed them.
        if results.exists():
            _carry_over(results, draft)
            shutil.rmtree(study / PREVIOUS, ignore_errors=True)
            results.rename(study / PREVIOUS)
        draft.rename(results)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_through(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _carry_over(old: Path, new: Path) -> None:
    """Copy the user's own files."""
    try:
        ours = set(json.loads((old / LISTING).read_bytes()))
    except (OSError, ValueError):
        return  # nothing tells them from old results, so all stay with the previous set
    for path in old.rglob("*"):
        name = path.relative_to(old).as_posix()
        if path.is_file() and name not in ours and not (new / name).exists():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, new / name)
