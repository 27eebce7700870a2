"""`transformer`: attention in place of recurrence. Every layer is pre-norm:

    x += SelfAttention(Norm(x))      x += CrossAttention(Norm(x), source)      x += FeedForward(Norm(x))

(the encoder has no middle step). The state holds each layer's keys and values, for the whole source and for
the French so far.

Beam search never has to reorder that cache. All the beams of a sentence write to one buffer, where slot
`step * beams + beam` belongs to that beam's token at that step. Each beam keeps only a mask of the slots
that are its ancestors.
"""

from dataclasses import dataclass

import jax.numpy as jnp
from flax import nnx, struct
from jaxtyping import Array, Float, Int

from seq2seq_core.models.attention import MASKED, CrossAttention, KeysValues, SelfAttention
from seq2seq_core.models.interface import Decoder, Encoded, Encoder, EncoderDecoder, State
from seq2seq_core.models.layers import Dropout, Embedding, FeedForward, Settings, sinusoids
from seq2seq_core.text.tokenizer import PAD


@dataclass(frozen=True)
class TransformerConfig(Settings):
    width: int = 256
    heads: int = 4
    hidden: int = 512  # inside the feed-forward layers
    encoder_layers: int = 4
    decoder_layers: int = 2  # shallow, since the decoder runs once a token and the encoder once a sentence
    dropout: float = 0.1

    # T5 is this architecture with other answers to the next three.
    @property
    def bias(self) -> bool:
        return True

    def norm(self, rngs: nnx.Rngs) -> nnx.LayerNorm | nnx.RMSNorm:
        return nnx.LayerNorm(self.width, epsilon=1e-5, rngs=rngs)

    def positions(self, rngs: nnx.Rngs, *, causal: bool) -> "Positions":
        return Positions()


class Positions(nnx.Module):
    """Attention ignores order, so order is put in: here, by adding a sinusoid to each token."""

    def add(self, x: Float[Array, "batch tokens width"], times: Int[Array, "tokens"], length: int) -> Array:
        return x + sinusoids(length, x.shape[-1])[times]

    def bias(self, query_times: Int[Array, "queries"], slot_times: Int[Array, "slots"]) -> Array | float:
        return 0.0


def padding_bias(mask: Array) -> Float[Array, "batch 1 1 source"]:
    return jnp.where(mask, 0.0, MASKED)[:, None, None]


class EncoderLayer(nnx.Module):
    def __init__(self, config: TransformerConfig, rngs: nnx.Rngs) -> None:
        self.attention_norm, self.feed_forward_norm = config.norm(rngs), config.norm(rngs)
        self.attention = SelfAttention(config.width, config.heads, rngs, bias=config.bias)
        self.feed_forward = FeedForward(config.width, config.hidden, rngs, bias=config.bias)
        self.dropout = Dropout(config.dropout)

    def __call__(self, x: Float[Array, "batch source width"], bias: Array) -> Array:
        x += self.dropout(self.attention(self.attention_norm(x), bias)[0])
        return x + self.dropout(self.feed_forward(self.feed_forward_norm(x)))


class TransformerEncoder(Encoder):
    def __init__(self, config: TransformerConfig, embedding: Embedding, rngs: nnx.Rngs) -> None:
        self.embedding = embedding
        self.positions = config.positions(rngs, causal=False)
        self.layers = nnx.List([EncoderLayer(config, rngs) for _ in range(config.encoder_layers)])
        self.norm = config.norm(rngs)
        self.dropout = Dropout(config.dropout)

    def __call__(self, source: Int[Array, "batch source"]) -> Encoded:
        mask, times = source != PAD, jnp.arange(source.shape[1])
        bias = padding_bias(mask) + self.positions.bias(times, times)
        x = self.dropout(self.positions.add(self.embedding(source), times, len(times)))
        for layer in self.layers:
            x = layer(x, bias)
        return Encoded(self.norm(x), mask)


class DecoderLayer(nnx.Module):
    def __init__(self, config: TransformerConfig, rngs: nnx.Rngs) -> None:
        self.attention_norm, self.cross_norm, self.feed_forward_norm = (config.norm(rngs) for _ in range(3))
        self.attention = SelfAttention(config.width, config.heads, rngs, bias=config.bias)
        self.cross = CrossAttention(config.width, config.heads, rngs, bias=config.bias)
        self.feed_forward = FeedForward(config.width, config.hidden, rngs, bias=config.bias)
        self.dropout = Dropout(config.dropout)

    def __call__(
        self, x: Array, bias: Array, cache: tuple[KeysValues, Array], source: KeysValues, source_bias: Array
    ) -> tuple[Array, KeysValues, Array]:
        read, target = self.attention(self.attention_norm(x), bias, cache)
        x += self.dropout(read)
        read, weights = self.cross(self.cross_norm(x), source, source_bias)
        x += self.dropout(read)
        return x + self.dropout(self.feed_forward(self.feed_forward_norm(x))), target, weights


@struct.dataclass
class Cache:
    step: Int[Array, ""]  # how many target tokens have been read
    target: list[KeysValues]  # one a layer
    source: list[KeysValues]
    source_bias: Float[Array, "batch 1 1 source"]


class TransformerDecoder(Decoder):
    def __init__(self, config: TransformerConfig, embedding: Embedding, rngs: nnx.Rngs) -> None:
        self.heads, self.size = config.heads, config.width // config.heads
        self.embedding = embedding
        self.positions = config.positions(rngs, causal=True)
        self.layers = nnx.List([DecoderLayer(config, rngs) for _ in range(config.decoder_layers)])
        self.norm = config.norm(rngs)
        self.dropout = Dropout(config.dropout)

    def init_state(self, encoded: Encoded, beams: int = 1, steps: int = 64) -> State:
        batch, slots = len(encoded.mask), steps * beams
        empty = jnp.zeros((batch, slots, self.heads, self.size))
        cache = Cache(
            step=jnp.int32(0),
            target=[KeysValues.of(empty, empty) for _ in self.layers],
            source=[layer.cross.remember(encoded.states) for layer in self.layers],
            source_bias=padding_bias(encoded.mask),
        )
        return State(per_beam=jnp.zeros((batch, beams, slots), bool), shared=cache)

    def __call__(
        self, tokens: Int[Array, "batch beam target"], state: State
    ) -> tuple[Float[Array, "batch beam target vocab"], State]:
        cache, ancestors = state.shared, state.per_beam
        batch, beams, length = tokens.shape
        first_slot = cache.step * beams

        # The new tokens take the next slots. Each sees its beam's ancestors and new tokens so far.
        slots = jnp.arange(ancestors.shape[-1])
        new = first_slot + jnp.arange(length * beams)
        own = (slots % beams == new[:, None] % beams) & (first_slot <= slots) & (slots <= new[:, None])
        visible = jnp.tile(ancestors, (1, length, 1)) | own
        bias = jnp.where(visible, 0.0, MASKED)[:, None] + self.positions.bias(new // beams, slots // beams)

        x = self.embedding(tokens.swapaxes(1, 2).reshape(batch, -1))
        x = self.dropout(self.positions.add(x, new // beams, len(slots) // beams))
        targets, attention = [], []
        for layer, target, source in zip(self.layers, cache.target, cache.source, strict=True):
            x, target, weights = layer(x, bias, (target, first_slot), source, cache.source_bias)
            targets.append(target)
            attention.append(weights.mean(axis=1))

        def by_beam(y: Array) -> Array:
            return y.reshape(batch, length, beams, -1).swapaxes(1, 2)

        cache = Cache(cache.step + length, targets, cache.source, cache.source_bias)
        looked = by_beam(jnp.stack(attention).mean(axis=0))  # the mean over heads and layers
        return by_beam(self.embedding.logits(self.norm(x))), State(visible[:, -beams:], cache, looked)


def build(config: TransformerConfig, vocab: int, rngs: nnx.Rngs) -> EncoderDecoder:
    embedding = Embedding(vocab, config.width, rngs)
    return EncoderDecoder(
        TransformerEncoder(config, embedding, rngs), TransformerDecoder(config, embedding, rngs)
    )
