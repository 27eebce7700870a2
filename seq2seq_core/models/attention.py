"""Multi-head attention, for `transformer` and T5:  softmax(Q Kᵀ / √d + bias) V"""

import jax
import jax.numpy as jnp
from flax import nnx, struct
from jaxtyping import Array, Float, Int

from seq2seq_core.models.linear import Linear

MASKED = -1e9  # finite, so that a row of pure padding gives no NaN


@struct.dataclass
class KeysValues:
    """One slot for each token that can be attended to, laid out as the two products read it."""

    keys: Float[Array, "batch heads size slots"]
    values: Float[Array, "batch heads slots size"]

    @classmethod
    def of(cls, keys: Float[Array, "batch slots heads size"], values: Array) -> "KeysValues":
        return cls(keys.transpose(0, 2, 3, 1), values.transpose(0, 2, 1, 3))

    def write(self, new: "KeysValues", slot: Int[Array, ""]) -> "KeysValues":
        if new.keys.shape == self.keys.shape:  # teacher forcing fills every slot at once
            return new
        return KeysValues(
            jax.lax.dynamic_update_slice_in_dim(self.keys, new.keys, slot, axis=3),
            jax.lax.dynamic_update_slice_in_dim(self.values, new.values, slot, axis=2),
        )


def attend(
    queries: Float[Array, "batch queries heads size"],
    memory: KeysValues,
    bias: Float[Array, "#batch #heads #queries slots"],
) -> tuple[Float[Array, "batch queries width"], Float[Array, "batch heads queries slots"]]:
    """What each query reads, and with which weights."""
    scores = (queries.transpose(0, 2, 1, 3) * queries.shape[-1] ** -0.5) @ memory.keys
    weights = jax.nn.softmax(scores + bias)
    return (weights @ memory.values).transpose(0, 2, 1, 3).reshape(*queries.shape[:2], -1), weights


def split_heads(x: Float[Array, "batch tokens features"], parts: int, heads: int) -> list[Array]:
    return jnp.split(x.reshape(*x.shape[:2], parts * heads, -1), parts, axis=2)


class SelfAttention(nnx.Module):
    def __init__(self, width: int, heads: int, rngs: nnx.Rngs, *, bias: bool) -> None:
        self.heads = heads
        self.qkv = Linear(width, 3 * width, use_bias=bias, rngs=rngs)
        self.output = Linear(width, width, use_bias=bias, rngs=rngs)

    def __call__(
        self,
        x: Float[Array, "batch tokens width"],
        bias: Array,
        cache: tuple[KeysValues, Array] | None = None,
    ) -> tuple[Float[Array, "batch tokens width"], KeysValues]:
        """`cache` holds earlier tokens, and the slot at which these are to be written."""
        queries, keys, values = split_heads(self.qkv(x), 3, self.heads)
        memory = KeysValues.of(keys, values)
        if cache is not None:
            memory = cache[0].write(memory, slot=cache[1])
        return self.output(attend(queries, memory, bias)[0]), memory


class CrossAttention(nnx.Module):
    def __init__(self, width: int, heads: int, rngs: nnx.Rngs, *, bias: bool) -> None:
        self.heads = heads
        self.q = Linear(width, width, use_bias=bias, rngs=rngs)
        self.kv = Linear(width, 2 * width, use_bias=bias, rngs=rngs)
        self.output = Linear(width, width, use_bias=bias, rngs=rngs)

    def remember(self, source: Float[Array, "batch source width"]) -> KeysValues:
        """The source's keys and values, computed once for all steps and beams."""
        return KeysValues.of(*split_heads(self.kv(source), 2, self.heads))

    def __call__(
        self, x: Float[Array, "batch tokens width"], source: KeysValues, bias: Array
    ) -> tuple[Array, Array]:
        read, weights = attend(split_heads(self.q(x), 1, self.heads)[0], source, bias)
        return self.output(read), weights
