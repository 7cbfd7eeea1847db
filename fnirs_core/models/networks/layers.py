"""The paper's layers as JAX functions that give the answers of their Keras namesakes.

Where a gradient is written out, JAX's own would transpose or rewrite a large array at every step.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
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


def convolve(images: jax.Array, kernel: jax.Array, padding: Any = "SAME") -> jax.Array:
    """(images, height, width, in) with (height, width, in, out)."""
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(images, kernel, (1, 1), padding, dimension_numbers=layout)


def pool(x: jax.Array) -> jax.Array:
    """The maximum of each 2 × 2 window of (images, height, width, filters), with stride 1."""
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 1, 1, 1), "SAME")


def convolutions(weights: Arrays, x: jax.Array, seeds: jax.Array | None) -> jax.Array:
    """Both convolutions, pooling and dropout.

    (windows, images, height, width) to (windows, images, height, width, filters).
    """
    images = x.reshape(-1, *x.shape[2:], 1)
    for kernel, bias in (weights[:2], weights[2:]):
        images = jax.nn.relu(convolve(images, kernel) + bias)
    return dropout(pool(images).reshape(*x.shape, -1), seeds)


@jax.custom_vjp
def product(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """(rows, features) times (features, units)."""
    return x @ kernel


product.defvjp(
    lambda x, kernel: (x @ kernel, (x, kernel)),
    lambda kept, gradient: (gradient @ kept[1].T, kept[0].T @ gradient),
)


def lstm(weights: Arrays, x: jax.Array) -> jax.Array:
    """The last output of an LSTM on (windows, steps, features)."""
    kernel, recurrent, bias = weights

    def project(x: jax.Array) -> jax.Array:
        return product(x.reshape(-1, x.shape[2]), kernel).reshape(*x.shape[:2], -1)

    # Steps must come first, and the narrower side of the product is the cheaper to reorder.
    narrow = len(kernel) < len(bias)
    inputs = project(x.swapaxes(0, 1)) if narrow else project(x).swapaxes(0, 1)
    return _recur(inputs, recurrent, bias)


@jax.custom_vjp
def _recur(inputs: jax.Array, recurrent: jax.Array, bias: jax.Array) -> jax.Array:
    return _recur_forward(inputs, recurrent, bias)[0]


def _recur_forward(
    inputs: jax.Array, recurrent: jax.Array, bias: jax.Array
) -> tuple[jax.Array, tuple]:
    # One tanh serves all four gates, since sigmoid(z) = (tanh(z / 2) + 1) / 2.
    scale = np.repeat([0.5, 0.5, 1.0, 0.5], len(recurrent)).astype(np.float32)

    def step(carry: tuple, z: jax.Array) -> tuple[tuple, tuple]:
        output, cell = carry
        gates = jnp.tanh((z + output @ recurrent + bias) * scale) * scale + (1 - scale)
        i, f, g, o = jnp.split(gates, 4, axis=1)
        after = f * cell + i * g
        return (o * jnp.tanh(after), after), (gates, output, cell)

    zeros = jnp.zeros((inputs.shape[1], len(recurrent)))
    (last, _), history = lax.scan(step, (zeros, zeros), inputs)
    return last, (recurrent, *history)


def _recur_backward(kept: tuple, gradient: jax.Array) -> tuple[jax.Array, jax.Array, jax.Array]:
    recurrent, gates, outputs, cells = kept
    transposed = recurrent.T

    def step(carry: tuple, then: tuple) -> tuple[tuple, jax.Array]:
        d_output, d_cell = carry
        (i, f, g, o), cell = jnp.split(then[0], 4, axis=1), then[1]
        squashed = jnp.tanh(f * cell + i * g)
        d_cell += d_output * o * (1 - squashed * squashed)
        d_gates = [
            d_cell * g * i * (1 - i),
            d_cell * cell * f * (1 - f),
            d_cell * i * (1 - g * g),
            d_output * squashed * o * (1 - o),
        ]
        d_z = jnp.concatenate(d_gates, axis=1)
        return (d_z @ transposed, d_cell * f), d_z

    start = (gradient, jnp.zeros_like(gradient))
    d_inputs = lax.scan(step, start, (gates, cells), reverse=True)[1]
    flat = d_inputs.reshape(-1, recurrent.shape[1])
    return d_inputs, outputs.reshape(len(flat), -1).T @ flat, flat.sum(axis=0)


_recur.defvjp(_recur_forward, _recur_backward)
