"""How large a recording may be, and how a reader's complaint gets its file's name."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from errno import EINVAL, EOVERFLOW
from pathlib import Path

from fnirs_core.errors import RecordingError

MAX_BYTES = 2 * 10**9
MAX_VALUES = 10**8  # samples × columns: 2.7 hours of 100 channels at 50 Hz
MAX_EVENTS = 100_000


class FileError(RecordingError):
    """A `RecordingError` that already names its file."""


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise RecordingError(
            f"takes {size / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB. "
            "Split it into runs, or export it at a lower rate."
        )


def check_values(count: float) -> None:
    if count > MAX_VALUES:
        raise RecordingError(
            f"holds more than the limit of {MAX_VALUES:,} values. "
            "Split it into runs, or export it at a lower rate."
        )


def check_rows(path: Path, rows: Iterable[object], columns: int) -> None:
    """Count a text file's rows before any is parsed, if it is large enough to pass the limit."""
    if path.stat().st_size > MAX_VALUES:
        check_values(sum(1 for _ in rows) * columns)


def check_events(count: int) -> None:
    if count > MAX_EVENTS:
        raise RecordingError(
            f"holds more than the limit of {MAX_EVENTS:,} events. Keep only the trials."
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuse an empty or oversized file, and put its name before any `RecordingError`."""
    try:
        if not (size := path.stat().st_size):
            raise RecordingError("is empty. Copy or export it again.")
        check_bytes(size)
        yield
    except FileError:
        raise
    except RecordingError as error:
        raise FileError(f"{path.name} {error}") from None


@contextmanager
def parsing(expected: str) -> Iterator[None]:
    """Turn a library's failure on damaged content into a message. System errors pass."""
    try:
        yield
    except (RecordingError, MemoryError):
        raise
    except Exception as error:
        # A damaged offset inside the file gives EINVAL or EOVERFLOW.
        if isinstance(error, OSError) and error.errno not in (None, 0, EINVAL, EOVERFLOW):
            raise
        # The library's own words are left out: they can quote the file, patient details included.
        raise RecordingError(
            f"is truncated, damaged or not {expected}. Copy or export it again."
        ) from error
