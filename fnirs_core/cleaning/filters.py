"""Cleaning steps beside the paper's: band-pass and TDDR."""

import numpy as np
from scipy.signal import butter, sosfiltfilt

from fnirs_core.errors import RecordingError


def band_pass(
    signal: np.ndarray, rate_hz: float, band_hz: tuple[float, float], order: int = 3
) -> np.ndarray:
    """A zero-phase Butterworth filter on (samples, channels). A low edge of 0 is a low-pass."""
    low, high = band_hz
    if low >= rate_hz / 2:
        raise RecordingError(
            f"at {rate_hz:g} Hz it holds nothing above {low:g} Hz. Lower cleaning.band_hz"
        )
    for edge_hz, kind, padding in ((low, "highpass", "even"), (high, "lowpass", "odd")):
        if 0 < edge_hz < rate_hz / 2:
            sections = butter(order, edge_hz, kind, fs=rate_hz, output="sos")
            margin = min(round(3 * rate_hz / edge_hz), len(signal) - 1)
            signal = sosfiltfilt(sections, signal, axis=0, padtype=padding, padlen=margin)
    return signal


def tddr(signal: np.ndarray, rate_hz: float) -> np.ndarray:
    """Temporal derivative distribution repair (Fishburn et al., 2019) on (samples, channels)."""
    import mne
    from mne.preprocessing.nirs import temporal_derivative_distribution_repair

    # MNE repairs each signal alone but wants them in pairs, so an odd one gets a copy.
    count = signal.shape[1]
    pairs = (count + 1) // 2
    names = [f"S{pair + 1}_D1 {kind}" for pair in range(pairs) for kind in ("hbo", "hbr")]
    info = mne.create_info(names, rate_hz, ["hbo", "hbr"] * pairs)
    raw = mne.io.RawArray(signal.T[np.arange(2 * pairs) % count], info, verbose="error")
    return temporal_derivative_distribution_repair(raw, verbose="error").get_data()[:count].T
