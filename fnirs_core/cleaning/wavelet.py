"""Motion correction: outlying wavelet coefficients are zeroed (paper, section 2.4).

After Molavi and Dumont (2012), with a shift-invariant transform, a robust spread, and a depth
set in Hz so that the haemodynamic response lies below the levels that are tested.
"""

from dataclasses import dataclass
from math import ceil, log2

import numpy as np
import pywt
from scipy.special import stdtrit

WAVELET = "db2"
LOWEST_HZ = 0.165  # all faster changes are tested; a 0.5 s spike has a sixth of its height below
ALPHA = 0.05
_MAD_TO_SD = 1.4826


@dataclass(frozen=True, eq=False)
class Coefficients:
    """One signal's detail coefficients, finest level first.

    `scores` is (levels, samples), in robust standard deviations of each level. Those beyond
    ±`threshold` are taken for motion.
    """

    scores: np.ndarray
    threshold: float


def levels_for(rate_hz: float) -> int:
    """The depth whose coarsest band holds `LOWEST_HZ`: five at 10 Hz, from 0.16 Hz up."""
    return max(ceil(log2(rate_hz / LOWEST_HZ)) - 1, 0)


def edge_hz(rate_hz: float) -> float:
    """The frequency under which nothing is touched."""
    return rate_hz / 2 ** (levels_for(rate_hz) + 1)


def wavelet_coefficients(signal: np.ndarray, rate_hz: float) -> Coefficients:
    """The coefficients that `correct_motion` tests, for one signal (samples,)."""
    bands, inside = _transform(signal, levels_for(rate_hz))
    scores = [_scores(band, inside)[inside] for band in bands[:0:-1]]
    return Coefficients(np.reshape(scores, (-1, len(signal))), _threshold(len(signal)))


def correct_motion(signal: np.ndarray, rate_hz: float) -> np.ndarray:
    """A copy of (samples,) or (samples, channels) without its spikes."""
    if signal.ndim == 2:
        return np.stack([correct_motion(channel, rate_hz) for channel in signal.T], axis=1)
    bands, inside = _transform(signal, levels_for(rate_hz))
    threshold = _threshold(len(signal))
    # The transform is linear, so the artefact alone is rebuilt and the rest keeps its precision.
    outliers = [band * (np.abs(_scores(band, inside)) > threshold) for band in bands[1:]]
    if not outliers:
        return signal.copy()
    return signal - pywt.iswt([np.zeros_like(bands[0]), *outliers], WAVELET)[inside]


def _transform(signal: np.ndarray, levels: int) -> tuple[list[np.ndarray], slice]:
    """The approximation and the details, coarsest first, and where the signal lies in them."""
    if not levels:
        return [signal], slice(None)
    margin = 3 * 2**levels  # the filter's reach: the transform wraps around
    after = margin + -(len(signal) + 2 * margin) % 2**levels
    padded = np.pad(signal - signal.mean(), (margin, after), mode="symmetric")
    return pywt.swt(padded, WAVELET, levels, trim_approx=True), slice(margin, -after)


def _scores(band: np.ndarray, inside: slice) -> np.ndarray:
    # Details are centred on zero, so their median size is their MAD.
    sizes = np.abs(band[inside])
    spread = max(_MAD_TO_SD * float(np.median(sizes)), 1e-9 * float(sizes.max()), 1e-30)
    return band.astype(np.float64) / spread


def _threshold(samples: int) -> float:
    """The two-tailed critical value of Student's t."""
    return float(stdtrit(max(samples - 1, 1), 1 - ALPHA / 2))
