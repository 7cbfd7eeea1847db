"""Training that this process has already done. Forgetting any of it changes no result.

A fit depends on its training windows, seed and parameters alone. So it answers every shorter
fit, starts every longer one, and serves any outer fold whose search trains on the same subjects.
"""

import hashlib
import threading
from collections.abc import Hashable
from typing import Any

import numpy as np

from fnirs_core.models.base import Split


class Recent:
    """The most recently used values, up to a count and a total size."""

    def __init__(self, limit: int, limit_bytes: int) -> None:
        self.limit, self.limit_bytes = limit, limit_bytes
        self._items: dict[Hashable, tuple[Any, int]] = {}
        self.nbytes = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._items:
                return None
            self._items[key] = item = self._items.pop(key)
            return item[0]

    def put(self, key: Hashable, value: Any, nbytes: int) -> None:
        if nbytes > self.limit_bytes:
            return
        with self._lock:
            self.nbytes += nbytes - self._items.pop(key, (None, 0))[1]
            self._items[key] = (value, nbytes)
            while len(self._items) > self.limit or self.nbytes > self.limit_bytes:
                self.nbytes -= self._items.pop(next(iter(self._items)))[1]


WEIGHTS = Recent(64, 200_000_000)  # by fit and epoch
CHECKPOINTS = Recent(6, 120_000_000)  # by fit: its last epoch, with the optimiser's state


def training_key(split: Split) -> bytes:
    """A hash of all that a fit takes from a split."""
    x, y = np.ascontiguousarray(split.x_train), np.ascontiguousarray(split.y_train)
    digest = hashlib.sha256(repr((x.shape, x.dtype, split.n_classes, split.seed)).encode())
    digest.update(x.data)
    digest.update(y.data)
    return digest.digest()
