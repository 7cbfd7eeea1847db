"""Keras's Adam, RMSprop and SGD at their defaults, as one rule with different coefficients.

The coefficients are arguments, so one compiled program serves every optimiser and rate.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp

from fnirs_core.errors import FnirsError

EPSILON = 1e-7
BETA_1, BETA_2, RHO = 0.9, 0.999, 0.9


class Coefficients(NamedTuple):
    """One step of an optimiser. The defaults change nothing."""

    rate: float = 0.0
    mean_gain: float = 0.0
    square_gain: float = 0.0
    inside_root: float = 0.0
    outside_root: float = 1.0


def coefficients(optimizer: str, rate: float, step: int) -> Coefficients:
    """The coefficients for a step, counted from 1."""
    match str(optimizer).lower():
        case "adam":
            rate *= math.sqrt(1 - BETA_2**step) / (1 - BETA_1**step)
            return Coefficients(rate, 1 - BETA_1, 1 - BETA_2, 0.0, EPSILON)
        case "rmsprop":
            return Coefficients(rate, 1.0, 1 - RHO, EPSILON, 0.0)
        case "sgd":
            return Coefficients(rate, 1.0)
    raise FnirsError(f'optimizer must be "adam", "rmsprop" or "sgd", not "{optimizer}".')


def update(
    weight: jax.Array, mean: jax.Array, square: jax.Array, gradient: jax.Array, by: Coefficients
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """A weight array and the running mean and mean square of its gradient, one step on."""
    mean = (1 - by.mean_gain) * mean + by.mean_gain * gradient
    square = (1 - by.square_gain) * square + by.square_gain * gradient * gradient
    scale = jnp.sqrt(square + by.inside_root) + by.outside_root
    return weight - by.rate * mean / scale, mean, square
