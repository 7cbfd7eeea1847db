"""Removing the scalp's signal, as the short channels record it, from the long ones."""

from collections.abc import Collection, Sequence

import numpy as np

from fnirs_core.errors import RecordingError


def regress_short_channels(
    signal: np.ndarray, channels: Sequence[str], short: Collection[str]
) -> np.ndarray:
    """(samples, channels) less each long channel's least-squares fit to the scalp.

    The scalp is the mean of the short channels that share an optode with it, or else of all.
    Saager and Berger (2005).
    """
    columns = [index for index, name in enumerate(channels) if name in short]
    if not columns:
        raise RecordingError(
            "it has no working short channel. Set cleaning.short_channel_regression = false"
        )
    optodes = [set(name.split("_")) for name in channels]
    result = signal.copy()
    for index in set(range(len(channels))) - set(columns):
        near = [column for column in columns if optodes[column] & optodes[index]]
        scalp = signal[:, near or columns].mean(axis=1, dtype=float)
        scalp -= scalp.mean()
        if power := scalp @ scalp:
            result[:, index] -= scalp * (scalp @ signal[:, index] / power)
    return result
