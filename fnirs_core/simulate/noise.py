"""Everything in a recording that is not the response. None of it knows the stimuli."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fnirs_core.simulate.protocol import Protocol

# Range of the subject's own frequency in Hz, width of its peak in Hz, and SD in mM·mm.
RHYTHMS = {
    "pulse": ((0.95, 1.35), 0.03, 0.012),
    "breathing": ((0.2, 0.32), 0.02, 0.006),
    "Mayer waves": ((0.08, 0.11), 0.012, 0.012),
    "slow waves": ((0.015, 0.035), 0.015, 0.012),
}
LOCAL_SD = 0.012
SENSOR_SD = 0.004
DRIFT_PER_S = 2e-5
SPIKE_EVERY_S = 150.0
NOISY_GAIN = 40.0


@dataclass(frozen=True, eq=False)
class Noise:
    """One subject's physiology and optodes, which stay the same from run to run."""

    protocol: Protocol
    rhythms_hz: np.ndarray
    loadings: np.ndarray  # (2, rhythms, channels): how each rhythm shows in HbO and in HbR
    moves: bool
    flat: np.ndarray
    noisy: np.ndarray

    @classmethod
    def draw(cls, protocol: Protocol, rng: np.random.Generator) -> Self:
        ranges, _, sds = zip(*RHYTHMS.values(), strict=True)
        shape = (len(RHYTHMS), protocol.channels)
        size = protocol.systemic * np.array(sds) * rng.lognormal(0, 0.2, len(sds))
        hbo = size[:, None] * rng.lognormal(0, 0.25, shape)
        luck = rng.random(protocol.channels)
        flat = luck < protocol.bad_channels / 2
        return cls(
            protocol,
            rng.uniform(*np.transpose(ranges)),
            np.stack([hbo, hbo * rng.normal(0.1, 0.1, shape)]),
            bool(rng.random() < protocol.motion),
            flat,
            (luck < protocol.bad_channels) & ~flat,
        )

    def record(self, samples: int, elapsed_s: float, rng: np.random.Generator) -> np.ndarray:
        """(2, samples, channels) for a run that starts `elapsed_s` into the experiment."""
        channels, rate_hz = self.protocol.channels, self.protocol.rate_hz
        size = 1 << samples.bit_length()  # a power of two, for a fast transform
        hz = np.fft.rfftfreq(size, 1 / rate_hz)
        widths = np.array([width for _, width, _ in RHYTHMS.values()])
        centres = np.abs((self.rhythms_hz + rate_hz / 2) % rate_hz - rate_hz / 2)  # aliased
        peaks = np.exp(-0.5 * ((hz - centres[:, None]) / widths[:, None]) ** 2)
        noise = _coloured(peaks, samples, rng) @ self.loadings
        pink = np.broadcast_to(1 / np.sqrt(hz + 0.005) / (1 + hz / 0.2), (2 * channels, len(hz)))
        local, other = np.split(LOCAL_SD * _coloured(pink, samples, rng), 2, axis=1)
        noise += np.stack([local, 0.4 * other - 0.15 * local])
        sensor = SENSOR_SD * np.where(self.noisy, NOISY_GAIN, 1.0)
        noise += sensor * rng.standard_normal(noise.shape, np.float32)
        # Most of the drift is the instrument's, so it runs the same way for everyone.
        slopes = np.cos(np.arange(channels)) + rng.normal(0, 0.5, (2, 1, channels))
        time_s = elapsed_s + np.arange(samples) / rate_hz
        noise += self.protocol.drift * DRIFT_PER_S * time_s[:, None] * slopes
        return noise + self._spikes(samples, rng) if self.moves else noise

    def _spikes(self, samples: int, rng: np.random.Generator) -> np.ndarray:
        time_s = np.arange(samples) / self.protocol.rate_hz
        count = 1 + rng.poisson(time_s[-1] / SPIKE_EVERY_S)
        lags = time_s[:, None] - rng.uniform(0, time_s[-1], count)
        bumps = np.exp(-0.5 * (lags / rng.uniform(0.1, 0.25, count)) ** 2)
        heights = rng.normal(0, 0.4, (count, 1)) * rng.random((count, self.protocol.channels))
        return np.array([1.0, 0.6])[:, None, None] * (bumps @ heights)


def _coloured(amplitudes: np.ndarray, samples: int, rng: np.random.Generator) -> np.ndarray:
    """(samples, series) of unit variance, from each series' amplitude spectrum."""
    real, imaginary = rng.standard_normal((2, *amplitudes.shape), np.float32)
    series = np.fft.irfft(amplitudes * (real + 1j * imaginary))
    return (series / np.maximum(series.std(axis=1, keepdims=True), 1e-30))[:, :samples].T
