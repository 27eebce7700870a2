"""`gru-attention`: the encoder of `gru`, and a decoder that can look back at every source position.

    e[j] = v · tanh(Wq s + Wk h[j])      a = softmax(e)      context = Σ a[j] h[j]

The first decoder layer reads the French so far, and its hidden vector s asks the question. The layers above
read s with the context. The state holds each layer's hidden vector and all the encoder states h[j], so it
grows with the source.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, Int

from seq2seq_core.models.attention import MASKED
from seq2seq_core.models.gru import GRUConfig, GRUEncoder, GRULayer
from seq2seq_core.models.interface import Decoder, Encoded, EncoderDecoder, State
from seq2seq_core.models.layers import Dropout, Embedding, Settings, for_each_beam
from seq2seq_core.models.linear import Linear


@dataclass(frozen=True)
class GRUAttentionConfig(Settings):
    width: int = 256  # of the embeddings
    hidden: int = 368
    layers: int = 2
    attention: int = 128  # the width inside the tanh
    dropout: float = 0.1


class AttentionDecoder(Decoder):
    def __init__(self, config: GRUAttentionConfig, embedding: Embedding, rngs: nnx.Rngs) -> None:
        self.embedding = embedding
        sizes = [config.width] + [2 * config.hidden] * (config.layers - 1)
        self.layers = nnx.List([GRULayer(size, config.hidden, rngs) for size in sizes])
        self.query = Linear(config.hidden, config.attention, rngs=rngs)
        self.key = Linear(config.hidden, config.attention, use_bias=False, rngs=rngs)
        self.energy = nnx.Param(
            jax.random.normal(rngs.params(), (config.attention,)) * config.attention**-0.5
        )
        self.output = Linear(2 * config.hidden, config.width, rngs=rngs)
        self.dropout = Dropout(config.dropout)

    def init_state(self, encoded: Encoded, beams: int = 1, steps: int = 64) -> State:
        source = self.key(encoded.states), encoded.states, encoded.mask  # the keys are the same at every step
        return State(per_beam=[for_each_beam(h, beams) for h in encoded.final], shared=source)

    def __call__(
        self, tokens: Int[Array, "batch beam target"], state: State
    ) -> tuple[Float[Array, "batch beam target vocab"], State]:
        keys, values, mask = state.shared
        x, last = self.layers[0](self.dropout(self.embedding(tokens)), state.per_beam[0])
        hidden = [last]

        energy = (jnp.tanh(self.query(x)[:, :, :, None] + keys[:, None, None]) * self.energy[...]).sum(-1)
        weights = jax.nn.softmax(jnp.where(mask[:, None, None], energy, MASKED))
        context = jnp.einsum("bkts,bsw->bktw", weights, values)

        for layer, h in zip(self.layers[1:], state.per_beam[1:], strict=True):
            x, last = layer(self.dropout(jnp.concatenate([x, context], axis=-1)), h)
            hidden.append(last)
        x = self.output(self.dropout(jnp.concatenate([x, context], axis=-1)))
        return self.embedding.logits(x), State(hidden, state.shared, weights)


def build(config: GRUAttentionConfig, vocab: int, rngs: nnx.Rngs) -> EncoderDecoder:
    embedding = Embedding(vocab, config.width, rngs)
    encoder = GRUEncoder(
        GRUConfig(config.width, config.hidden, config.layers, config.dropout), embedding, rngs
    )
    return EncoderDecoder(encoder, AttentionDecoder(config, embedding, rngs))
