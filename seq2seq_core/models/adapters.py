"""Fine-tuning that leaves the pretrained weights alone: low-rank adapters (LoRA), and new letters.

    y = x W + (x A) B

W is frozen, and only the thin matrices A and B are trained and stored. To decode, A B is added to W once,
so an adapted model runs exactly as fast as its base.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Int

from seq2seq_core.models.layers import Embedding
from seq2seq_core.models.linear import matmul
from seq2seq_core.text.tokenizer import T5_SPARE, T5_UNKNOWN


@dataclass(frozen=True)
class AdapterConfig:
    rank: int = 18
    letters: str = ""  # characters that the pretrained vocabulary lacks


class Added(nnx.Param):
    """Marks the parameters that fine-tuning adds."""


class LowRank(nnx.Module):
    def __init__(self, base: nnx.Linear, rank: int, rngs: nnx.Rngs) -> None:
        self.base = base
        self.a = Added(jax.random.normal(rngs.params(), (base.in_features, rank)) * base.in_features**-0.5)
        self.b = Added(jnp.zeros((rank, base.out_features)))  # so training starts from the base model

    def scaled_b(self) -> Float[Array, "rank outputs"]:
        # T5's matrices differ a hundredfold in scale. Measured against its own, one learning rate suits all.
        return self.b[...] * 4 * self.base.kernel[...].std(axis=0)

    def __call__(self, x: Float[Array, "*axes inputs"]) -> Float[Array, "*axes outputs"]:
        return self.base(x) + matmul(matmul(x, self.a[...]), self.scaled_b())

    def merged(self) -> nnx.Linear:
        self.base.kernel[...] += jnp.matmul(self.a[...], self.scaled_b(), precision="highest")
        return self.base


class NewLetters(nnx.Module):
    """Embeddings for new letters. Each starts as the unknown token, which T5 writes where they belong."""

    def __init__(self, base: Embedding, count: int) -> None:
        self.base = base
        self.ids = T5_SPARE, T5_SPARE + count
        self.change = Added(jnp.zeros((base.table.shape[0], count)))

    def columns(self) -> Float[Array, "width letters"]:
        return self.base.table[...][:, T5_UNKNOWN, None] + self.change[...]

    def __call__(self, tokens: Int[Array, "*axes"]) -> Float[Array, "*axes width"]:
        letter = tokens[..., None] == jnp.arange(*self.ids)
        new = letter @ self.columns().T * self.change.shape[0] ** 0.5
        return jnp.where(letter.any(-1, keepdims=True), new, self.base(tokens))

    def logits(self, x: Float[Array, "*axes width"]) -> Float[Array, "*axes vocab"]:
        # Adding to the spare entries' logits has a far quicker gradient than writing over them.
        table = self.base.table[...]
        extra = matmul(x, self.columns() - table[:, slice(*self.ids)])
        return self.base.logits(x) + matmul(extra, jax.nn.one_hot(jnp.arange(*self.ids), table.shape[1]))

    def merged(self) -> Embedding:
        self.base.table[...] = self.base.table[...].at[:, slice(*self.ids)].set(self.columns())
        return self.base


def add_adapters(model: nnx.Module, config: AdapterConfig, rngs: nnx.Rngs) -> None:
    _replace(model, nnx.Linear, lambda linear: LowRank(linear, config.rank, rngs))
    _replace(model, Embedding, lambda embedding: NewLetters(embedding, len(config.letters)))


def merge_adapters(model: nnx.Module) -> None:
    _replace(model, (LowRank, NewLetters), lambda adapted: adapted.merged())


def _replace(
    model: nnx.Module, kind: type | tuple[type, ...], replacement: Callable[[Any], nnx.Module]
) -> None:
    replaced: dict[int, nnx.Module] = {}  # a module that two others share stays shared
    for _, parent in list(nnx.iter_modules(model)):
        for name, child in list(vars(parent).items()):
            if isinstance(child, kind):
                if id(child) not in replaced:
                    replaced[id(child)] = replacement(child)
                setattr(parent, name, replaced[id(child)])
