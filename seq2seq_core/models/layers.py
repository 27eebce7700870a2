"""Small parts that several architectures use."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, Int

from seq2seq_core.models.linear import Linear, matmul


@dataclass(frozen=True)
class Settings:
    """The base of each architecture's settings, with the checks that they all need."""

    def __post_init__(self) -> None:
        values = vars(self)
        for name, value in values.items():
            if name == "dropout" and not 0 <= value < 1:
                raise ValueError("dropout must be at least 0 and below 1")
            if name != "dropout" and type(value) is int and value < 1:
                raise ValueError(f"{name} must be at least 1")
        if "heads" in values and (values["width"] % values["heads"] or values["width"] % 2):
            raise ValueError("width must be even, and a multiple of heads")


class Embedding(nnx.Module):
    """One vector a token. The same table, read the other way, turns a vector into logits."""

    def __init__(self, vocab: int, width: int, rngs: nnx.Rngs) -> None:
        # Stored as [width, vocab]: on a CPU, the product for the logits is three times as fast that way.
        self.table = nnx.Param(jax.random.normal(rngs.params(), (width, vocab)) * width**-0.5)
        self.dtype: str | None = None  # as for `Linear`

    def __call__(self, tokens: Int[Array, "*axes"]) -> Float[Array, "*axes width"]:
        table = self.table[...]
        return jnp.moveaxis(table[:, tokens], 0, -1) * table.shape[0] ** 0.5

    def logits(self, x: Float[Array, "*axes width"]) -> Float[Array, "*axes vocab"]:
        return matmul(x, self.table[...], self.dtype)


class FeedForward(nnx.Module):
    def __init__(self, width: int, hidden: int, rngs: nnx.Rngs, *, bias: bool = True) -> None:
        self.up = Linear(width, hidden, use_bias=bias, rngs=rngs)
        self.down = Linear(hidden, width, use_bias=bias, rngs=rngs)

    def __call__(self, x: Float[Array, "*axes width"]) -> Float[Array, "*axes width"]:
        return self.down(jax.nn.relu(self.up(x)))


def sinusoids(length: int, width: int) -> Float[Array, "length width"]:
    """Position vectors: sines and cosines of geometrically spaced wavelengths."""
    angles = np.arange(length)[:, None] / 10_000 ** np.linspace(0, 1, width // 2, endpoint=False)
    return jnp.asarray(np.concatenate([np.sin(angles), np.cos(angles)], axis=-1), jnp.float32)


def for_each_beam(x: Float[Array, "batch *axes"], beams: int) -> Float[Array, "batch beam *axes"]:
    return jnp.repeat(x[:, None], beams, axis=1)


class Dropout(nnx.Module):
    """Zero a random share of the features while training. It does nothing until `enable_dropout`."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self.seed: Array | None = nnx.data(None)

    def __call__(self, x: Float[Array, "*axes"]) -> Float[Array, "*axes"]:
        if self.seed is None or not self.rate:
            return x
        # A hash of each feature's index is random enough, and fuses with the arithmetic around it. JAX's
        # own generator would take a fifth of a training step on a CPU.
        self.seed = _scramble(self.seed + 1)
        bits = _scramble(
            jnp.arange(x.size, dtype=jnp.uint32).reshape(x.shape) * np.uint32(0x9E3779B9) + self.seed
        )
        return jnp.where(bits >= np.uint32(self.rate * 2**32), x / (1 - self.rate), 0)


def _scramble(x: Array) -> Array:
    """MurmurHash3's last step, after which every bit depends on every bit of `x`."""
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * np.uint32(0xC2B2AE35)
    return x ^ (x >> 16)


def enable_dropout(model: nnx.Module, key: Array) -> None:
    """Masks follow from `key` alone, so a resumed run draws the ones that it would have drawn anyway."""
    layers = [module for _, module in nnx.iter_modules(model) if isinstance(module, Dropout)]
    for layer, seed in zip(layers, jax.random.bits(key, (len(layers),)), strict=True):
        layer.seed = seed
