"""The paper's layers as JAX functions that give the answers of their Keras namesakes."""

import jax
import jax.numpy as jnp
from jax import lax

from fnirs_core.models.networks.network import Arrays
from fnirs_core.models.networks.shapes import DROPOUT


def dropout(x: jax.Array, seeds: jax.Array | None) -> jax.Array:
    """Dropout on (windows, ...) with one uint32 seed per window, or none outside training.

    The bits are an integer hash of seed and position, far cheaper than JAX's own generator.
    """
    if seeds is None:
        return x
    position = jnp.arange(x[0].size, dtype=jnp.uint32).reshape(x.shape[1:])
    bits = position * jnp.uint32(0x9E3779B9) + seeds.reshape(-1, *[1] * position.ndim)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):  # MurmurHash3's mixing constants
        bits = (bits ^ (bits >> shift)) * jnp.uint32(factor)
    return jnp.where(bits >= jnp.uint32(DROPOUT * 2**32), x * (1 / (1 - DROPOUT)), 0)


def convolutions(weights: Arrays, images: jax.Array) -> jax.Array:
    """Both convolutions and the pooling: (..., height, width) to (..., height, width, filters)."""
    x = images.reshape(-1, *images.shape[-2:], 1)
    for kernel, bias in (weights[:2], weights[2:]):
        x = lax.conv_general_dilated(
            x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        x = jax.nn.relu(x + bias)
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 1, 1, 1), "SAME")
    return x.reshape(*images.shape, -1)


def lstm(weights: Arrays, x: jax.Array) -> jax.Array:
    """The last output of an LSTM on (windows, steps, features)."""
    kernel, recurrent, bias = weights

    def step(carry: tuple[jax.Array, jax.Array], z: jax.Array) -> tuple[tuple, None]:
        output, cell = carry
        i, f, g, o = jnp.split(z + output @ recurrent, 4, axis=1)
        cell = jax.nn.sigmoid(f) * cell + jax.nn.sigmoid(i) * jnp.tanh(g)
        return (jax.nn.sigmoid(o) * jnp.tanh(cell), cell), None

    zeros = jnp.zeros((len(x), len(recurrent)))
    return lax.scan(step, (zeros, zeros), (x @ kernel + bias).swapaxes(0, 1))[0][0]
