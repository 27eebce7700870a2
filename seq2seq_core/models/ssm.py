"""`ssm`: a gated linear recurrence whose state is a matrix, as in Mamba-2. For each head:

    S' = a S + k vᵀ      y = qᵀ S'

The token decides all four of q, k, v and the decay a (between 0 and 1), which makes the state selective.
Writing k vᵀ files the value v under the key k, so the state is a small associative memory.

The encoder ends by writing the source into one set of matrices for each decoder layer, and that layer
carries on from them. The state holds those matrices: far more numbers than `gru` has, but as many for thirty
words as for three. The decoder never sees a source position.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from flax import nnx, struct
from jaxtyping import Array, Bool, Float, Int

from seq2seq_core.models.interface import Decoder, Encoded, Encoder, EncoderDecoder, State
from seq2seq_core.models.layers import Dropout, Embedding, FeedForward, Settings, for_each_beam, sinusoids
from seq2seq_core.models.linear import Linear
from seq2seq_core.text.tokenizer import PAD


@dataclass(frozen=True)
class SSMConfig(Settings):
    width: int = 256
    heads: int = 4
    hidden: int = 416  # inside the feed-forward layers
    encoder_layers: int = 3
    decoder_layers: int = 3
    dropout: float = 0.1


@struct.dataclass
class Memory:
    matrix: Float[Array, "*rows heads key value"]
    previous: Float[Array, "*rows 1 features"]  # the last token's q, k and v, which the next one mixes in


def recur(
    q: Float[Array, "*rows heads time key"],
    k: Float[Array, "*rows heads time key"],
    v: Float[Array, "*rows heads time value"],
    log_decay: Float[Array, "*rows heads time"],
    matrix: Float[Array, "*rows heads key value"],
) -> tuple[Float[Array, "*rows heads time value"], Float[Array, "*rows heads key value"]]:
    """Run the recurrence from `matrix`, and give every y and the last S.

    It is linear, so it unrolls into a sum and needs no loop: what step s wrote reaches step t weakened by
    the decays in between.
    """
    total = jnp.cumsum(log_decay, axis=-1)[..., None]
    earlier = jnp.tri(q.shape[-2], dtype=bool)
    weights = q @ k.mT * jnp.exp(jnp.where(earlier, total - total.mT, -jnp.inf))
    y = weights @ v + (q * jnp.exp(total)) @ matrix
    last = total[..., -1:, :]
    return y, jnp.exp(last) * matrix + (k * jnp.exp(last - total)).mT @ v


class Decay(nnx.Module):
    """log a for each head. The heads start with memories from about 4 to 400 tokens long."""

    def __init__(self, config: SSMConfig, rngs: nnx.Rngs) -> None:
        self.linear = Linear(config.width, config.heads, kernel_init=nnx.initializers.zeros, rngs=rngs)

    def __call__(self, x: Float[Array, "*axes width"]) -> Float[Array, "*axes heads"]:
        return jax.nn.log_sigmoid(self.linear(x) / 4 + jnp.linspace(1.0, 6.0, self.linear.out_features))


class Block(nnx.Module):
    def __init__(self, config: SSMConfig, rngs: nnx.Rngs) -> None:
        self.heads, self.size = config.heads, config.width // config.heads
        self.norm = nnx.RMSNorm(config.width, rngs=rngs)
        self.qkv = Linear(config.width, 3 * config.width, rngs=rngs)
        self.mix = nnx.Param(jax.random.uniform(rngs.params(), (3 * config.width,), maxval=0.5))
        self.decay = Decay(config, rngs)
        self.head_norm = nnx.RMSNorm(self.size, epsilon=1e-3, rngs=rngs)
        self.gate = Linear(config.width, config.width, rngs=rngs)
        self.output = Linear(config.width, config.width, rngs=rngs)
        self.feed_forward_norm = nnx.RMSNorm(config.width, rngs=rngs)
        self.feed_forward = FeedForward(config.width, config.hidden, rngs)
        self.dropout = Dropout(config.dropout)

    def memory(self, matrix: Float[Array, "*rows heads key value"]) -> Memory:
        return Memory(matrix, jnp.zeros((*matrix.shape[:-3], 1, self.qkv.out_features)))

    def __call__(self, x: Float[Array, "*rows time width"], memory: Memory) -> tuple[Array, Memory]:
        normed = self.norm(x)
        qkv = self.qkv(normed)
        # A share of the previous token lets a key say "what came after this word".
        shifted = jnp.concatenate([memory.previous, qkv[..., :-1, :]], axis=-2)
        mixed = (qkv + self.mix[...] * (shifted - qkv)).reshape(*x.shape[:-1], 3 * self.heads, self.size)
        q, k, v = jnp.split(mixed.swapaxes(-2, -3), 3, axis=-3)
        y, matrix = recur(
            jax.nn.silu(q) / self.size**0.5, jax.nn.silu(k), v, self.decay(normed).mT, memory.matrix
        )
        read = self.head_norm(y).swapaxes(-2, -3).reshape(x.shape)
        x += self.dropout(self.output(read * jax.nn.silu(self.gate(normed))))
        x += self.dropout(self.feed_forward(self.feed_forward_norm(x)))
        return x, Memory(matrix, qkv[..., -1:, :])


class Writer(nnx.Module):
    """The writing half of the recurrence: it leaves the matrices that one decoder layer starts from."""

    def __init__(self, config: SSMConfig, rngs: nnx.Rngs) -> None:
        self.kv = Linear(config.width, 2 * config.width, rngs=rngs)
        self.heads = config.heads

    def __call__(self, x: Float[Array, "batch source width"], mask: Bool[Array, "batch source"]) -> Array:
        k, v = jnp.split(self.kv(x).reshape(*mask.shape, 2 * self.heads, -1), 2, axis=-2)
        # Padding writes nothing, and a is 1: the first word matters as much as the last.
        return jnp.einsum("bshk,bshv->bhkv", jax.nn.silu(k) * mask[..., None, None], v)


class SSMEncoder(Encoder):
    def __init__(self, config: SSMConfig, embedding: Embedding, rngs: nnx.Rngs) -> None:
        self.embedding = embedding
        self.blocks = nnx.List([Block(config, rngs) for _ in range(config.encoder_layers)])
        self.norm = nnx.RMSNorm(config.width, rngs=rngs)
        self.writers = nnx.List([Writer(config, rngs) for _ in range(config.decoder_layers)])
        self.dropout = Dropout(config.dropout)

    def __call__(self, source: Int[Array, "batch source"]) -> Encoded:
        x, mask = self.embedding(source), source != PAD
        x = self.dropout(x + sinusoids(*x.shape[1:]))
        for block in self.blocks:  # left to right, so padding cannot reach a real token
            x, _ = block(x, block.memory(jnp.zeros((len(source), block.heads, block.size, block.size))))
        x = self.norm(x)
        return Encoded(x, mask, [writer(x, mask) for writer in self.writers])


class SSMDecoder(Decoder):
    def __init__(self, config: SSMConfig, embedding: Embedding, rngs: nnx.Rngs) -> None:
        self.width = config.width
        self.embedding = embedding
        self.blocks = nnx.List([Block(config, rngs) for _ in range(config.decoder_layers)])
        self.norm = nnx.RMSNorm(config.width, rngs=rngs)
        self.dropout = Dropout(config.dropout)

    def init_state(self, encoded: Encoded, beams: int = 1, steps: int = 64) -> State:
        matrices = [for_each_beam(matrix, beams) for matrix in encoded.final]
        memories = [block.memory(matrix) for block, matrix in zip(self.blocks, matrices, strict=True)]
        return State(per_beam=memories, shared=(jnp.int32(0), sinusoids(steps, self.width)))

    def __call__(
        self, tokens: Int[Array, "batch beam target"], state: State
    ) -> tuple[Float[Array, "batch beam target vocab"], State]:
        step, positions = state.shared
        x = self.embedding(tokens) + jax.lax.dynamic_slice_in_dim(positions, step, tokens.shape[-1])
        # Beams share nothing, so each is just another row. XLA is slow over a beam axis of length 1.
        x, before = jax.tree.map(lambda y: y.reshape(-1, *y.shape[2:]), (self.dropout(x), state.per_beam))
        after = []
        for block, memory in zip(self.blocks, before, strict=True):
            x, memory = block(x, memory)
            after.append(memory)
        x, after = jax.tree.map(lambda y: y.reshape(*tokens.shape[:2], *y.shape[1:]), (self.norm(x), after))
        return self.embedding.logits(x), State(after, (step + tokens.shape[-1], positions))


def build(config: SSMConfig, vocab: int, rngs: nnx.Rngs) -> EncoderDecoder:
    embedding = Embedding(vocab, config.width, rngs)
    return EncoderDecoder(SSMEncoder(config, embedding, rngs), SSMDecoder(config, embedding, rngs))
