"""Results as values that strict JSON can hold."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

import numpy as np


def plain(value: Any, digits: int = 12) -> Any:
    """Arrays become lists, numbers keep `digits` significant digits, and NaN becomes None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, digits) for item in value]
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if isfinite(value) else None
    return value
