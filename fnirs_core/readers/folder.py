"""Which files in a folder are recordings, and which belong together. No file is opened."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fnirs_core.errors import FnirsError
from fnirs_core.readers.formats import READERS, TABLE_SUFFIXES
from fnirs_core.study import FILE_NAME

_NOT_SUBJECTS = {"derivatives", "sourcedata", "__macosx", "$recycle.bin", "lost+found"}
_BIDS_OTHER = {"anat", "beh", "eeg", "func", "meg", "motion", "code", "stimuli", "phenotype"}
_PLAIN_FILES = {"readme", "changes", "license"}
_STUDY_OWN = {"store", "results", "results.previous"}
_NOT_SIGNALS = re.compile(
    r"(?:^|[\W_])(?:events?|channels|optodes|electrodes|scans|sessions|participants|physio|beh"
    r"|notes?|readme|log|config|digpts|demographics|predictions)$",
    re.I,
)
_EVENTS = re.compile(r"(.*?)[\s_.-]?events?", re.I)
# The words in which the files of one recording differ.
_PART = re.compile(
    r"(?:^|[\s_-])(?:(?:MES|HBA)[\s_-]Probe\d+(?:[\s_-](?:Oxy|Deoxy|Total))?(?![a-z])"
    r"|(?:(?:MES|HBA|Probe\d+|Oxy|Deoxy|Total|HbO|HbR|HbT)(?:[\s_-]|$))+$)",
    re.I,
)
_NIRX_ENDINGS = (".wl1", ".wl2", ".evt", ".tri", "probeinfo.mat", "probeinfo.json")
_ENTITY = re.compile(r"(?:^|_)([a-z]+)-([^_]+)", re.I)

Listing = Mapping[str, Path]  # a folder's files, by their names in lower case


def broken_link(path: Path) -> FnirsError:
    return FnirsError(
        f"{path} is a link to something that is not there. Connect its drive, fetch its content "
        "(in a DataLad dataset: datalad get), or remove the link."
    )


@dataclass(frozen=True)
class Source:
    """One recording's files. `stem` is the name that they share."""

    stem: str
    suffix: str  # its key in `READERS`
    paths: tuple[Path, ...]
    events: Path | None = None
    channels: Path | None = None
    own_folder: bool = False  # a NIRx recording, which its folder names

    @property
    def files(self) -> tuple[Path, ...]:
        return (*self.paths, *filter(None, (self.events, self.channels)))


def find_sources(
    root: Path, accept: Callable[[Path], bool] | None = None, *, any_text: bool = False
) -> list[Source]:
    """Every recording under `root` whose files `accept` takes.

    A .txt file is taken for a note, unless it has events beside it or `any_text` is set.
    """
    return [
        source
        for listings in _walk(root, (), frozenset())
        for source in _sources(listings, accept, any_text)
    ]


def sources_beside(path: Path, accept: Callable[[Path], bool]) -> list[Source]:
    """The recordings in `path`'s own folder."""
    parents = [path.parent]
    for parent in path.parents[1:4]:  # BIDS sidecars may lie above
        if parents[-1].name == "nirs" or parents[-1].name.startswith(("sub-", "ses-")):
            parents.append(parent)
    if path.suffix.lower() == ".hdr":
        parents = list(path.parents[:2])
    return list(_sources([_list(parent)[0] for parent in parents], accept, any_text=True))


def shared_stem(path: Path) -> str:
    return _PART.sub("", path.stem)


def _list(folder: Path) -> tuple[dict[str, Path], list[Path]]:
    files, folders = {}, []
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name.startswith((".", "~$")):
                continue
            if entry.is_dir():
                folders.append(folder / entry.name)
            elif entry.is_file() or entry.is_symlink():  # a broken link must fail, not vanish
                key = entry.name.lower()
                files[entry.name if key in files else key] = folder / entry.name
    return files, folders


def _walk(
    folder: Path, above: tuple[Listing, ...], visited: frozenset[tuple[int, int]]
) -> Iterator[tuple[Listing, ...]]:
    """Each folder's listing, followed by those of the folders above it."""
    status = folder.stat()
    if (identity := (status.st_dev, status.st_ino)) in visited:
        return
    files, folders = _list(folder)
    if above and FILE_NAME in files:
        return
    listings = (files, *above)
    yield listings
    skipped = _NOT_SUBJECTS | (_STUDY_OWN if FILE_NAME in files else set())
    if "dataset_description.json" in listings[-1]:
        skipped |= _BIDS_OTHER
    for name, path in files.items():
        is_folder = not path.suffix and name not in skipped | _PLAIN_FILES
        if is_folder and not path.exists():
            raise broken_link(path)  # it may be a subject's folder
    for child in folders:
        if child.name.lower() not in skipped:
            yield from _walk(child, listings, visited | {identity})


def _sources(
    listings: Sequence[Listing], accept: Callable[[Path], bool] | None, any_text: bool
) -> Iterator[Source]:
    files = listings[0]
    events = _event_files(files)
    groups: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for name, path in files.items():
        stem, dot, ending = name.lower().rpartition(".")
        if (suffix := dot + ending) not in READERS:
            continue
        if suffix in TABLE_SUFFIXES:
            if _NOT_SIGNALS.search(stem):
                continue
            stem = shared_stem(path).lower()
            if suffix == ".txt" and not (any_text or stem in events):
                continue
        if suffix == ".hdr":
            stem = stem.removesuffix("_config")  # Aurora's, beside a SNIRF file of the same stem
        if suffix != ".hdr" or any(n.endswith((".wl1", ".wl2")) for n in files):
            groups[stem][suffix].append(path)
    alone = len(groups) == 1
    for stem, by_suffix in groups.items():
        taken = {s: [p for p in own if not accept or accept(p)] for s, own in by_suffix.items()}
        if not (suffix := next((suffix for suffix in READERS if taken.get(suffix)), "")):
            continue
        paths = taken[suffix]
        names = [stem, stem.removesuffix("_nirs"), *(path.stem.lower() for path in paths)]
        found = next((events[n] for n in [*names, *[""] * alone] if n in events), None)
        own_folder = ".hdr" in by_suffix and sum(".hdr" in g for g in groups.values()) == 1
        if own_folder and not found and len(listings) > 1:
            found = _event_files(listings[1]).get(paths[0].parent.name.lower())
        if suffix == ".hdr":
            prefixes = ("",) if own_folder else (f"{stem}.", f"{stem}_")
            own = (p for n, p in files.items() if n.startswith(prefixes))
            paths += [path for path in own if path.name.lower().endswith(_NIRX_ENDINGS)]
        channels = files.get(f"{names[1]}_channels.tsv")
        if stem.endswith("_nirs"):
            found = found or _inherited(stem, "events.tsv", listings)
            channels = channels or _inherited(stem, "channels.tsv", listings)
        name = shared_stem(paths[0]) if suffix in TABLE_SUFFIXES else paths[0].stem
        yield Source(name, suffix, tuple(paths), found, channels, own_folder)


def _event_files(files: Listing) -> dict[str, Path]:
    """The tables of events, by the stem of their recording. BIDS' .tsv comes first."""
    found: dict[str, Path] = {}
    for name in sorted((n for n in files if "event" in n), key=lambda n: not n.endswith(".tsv")):
        stem, dot, ending = name.rpartition(".")
        if dot + ending in TABLE_SUFFIXES and (match := _EVENTS.fullmatch(stem)):
            found.setdefault(match[1], files[name])
    return found


def _inherited(stem: str, ending: str, listings: Sequence[Listing]) -> Path | None:
    """BIDS' inheritance principle: the nearest sidecar whose entities the recording all has."""
    own = set(_ENTITY.findall(stem))
    for files in listings:
        fitting = [
            name
            for name in files
            if name.endswith(ending)
            and (name == ending or _ENTITY.match(name))
            and set(_ENTITY.findall(name)) <= own
            and name.removesuffix(ending) + "nirs.snirf" not in files
        ]
        if fitting:
            return files[max(fitting, key=len)]
    return None
