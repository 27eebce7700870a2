"""`gru`: the whole source squeezed into one vector a layer.

    r, z = σ(W x + U h)      n = tanh(Wn x + r ⊙ Un h)      h' = z ⊙ h + (1 - z) ⊙ n

The state holds each decoder layer's hidden vector, which starts as its encoder layer's last one, and the
context: the top encoder layer's last vector, joined to the decoder's input at every step. Nothing else
crosses, however long the source is. That is the bottleneck.
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from seq2seq_core.models.interface import Decoder, Encoded, Encoder, EncoderDecoder, State
from seq2seq_core.models.layers import Dropout, Embedding, Settings, for_each_beam
from seq2seq_core.models.linear import Linear
from seq2seq_core.text.tokenizer import PAD


@dataclass(frozen=True)
class GRUConfig(Settings):
    width: int = 256  # of the embeddings
    hidden: int = 368
    layers: int = 2
    dropout: float = 0.1
    plain: bool = False  # the textbook's form: untied embeddings and output, and dropout between layers only

    @property
    def outer_dropout(self) -> float:
        return 0.0 if self.plain else self.dropout


class GRULayer(nnx.Module):
    def __init__(self, inputs: int, hidden: int, rngs: nnx.Rngs) -> None:
        self.from_input = Linear(inputs, 3 * hidden, rngs=rngs)
        self.from_hidden = Linear(hidden, 3 * hidden, use_bias=False, rngs=rngs)

    def __call__(
        self,
        x: Float[Array, "*rows time inputs"],
        hidden: Float[Array, "*rows hidden"],
        mask: Bool[Array, "*rows time"] | None = None,
    ) -> tuple[Float[Array, "*rows time hidden"], Float[Array, "*rows hidden"]]:
        """Every hidden vector, and the last. Where `mask` is False the state stands still."""

        def step(h: Array, inputs: tuple[Array, Array | None]) -> tuple[Array, Array]:
            projected, real = inputs
            xr, xz, xn = jnp.split(projected, 3, axis=-1)
            hr, hz, hn = jnp.split(self.from_hidden(h), 3, axis=-1)
            keep = jax.nn.sigmoid(xz + hz)
            new = keep * h + (1 - keep) * jnp.tanh(xn + jax.nn.sigmoid(xr + hr) * hn)
            h = new if real is None else jnp.where(real[..., None], new, h)
            return h, h

        # The input's share of the gates needs no recurrence, so one large product covers all the steps.
        by_time = self.from_input(jnp.moveaxis(x, -2, 0)), None if mask is None else jnp.moveaxis(mask, -1, 0)
        last, every = jax.lax.scan(step, hidden, by_time)
        return jnp.moveaxis(every, 0, -2), last


class GRUEncoder(Encoder):
    def __init__(self, config: GRUConfig, embedding: Embedding, rngs: nnx.Rngs) -> None:
        self.hidden = config.hidden
        self.embedding = embedding
        sizes = [config.width] + [config.hidden] * (config.layers - 1)
        self.layers = nnx.List([GRULayer(size, config.hidden, rngs) for size in sizes])
        self.dropout, self.outer_dropout = Dropout(config.dropout), Dropout(config.outer_dropout)

    def __call__(self, source: Int[Array, "batch source"]) -> Encoded:
        mask = source != PAD
        x, final = self.outer_dropout(self.embedding(source)), []
        for depth, layer in enumerate(self.layers):
            x, last = layer(self.dropout(x) if depth else x, jnp.zeros((len(source), self.hidden)), mask)
            final.append(last)
        return Encoded(x, mask, final)


class GRUDecoder(Decoder):
    def __init__(self, config: GRUConfig, vocab: int, embedding: Embedding, rngs: nnx.Rngs) -> None:
        self.tied = not config.plain
        self.embedding = embedding
        sizes = [config.width + config.hidden] + [config.hidden] * (config.layers - 1)
        self.layers = nnx.List([GRULayer(size, config.hidden, rngs) for size in sizes])
        self.output = Linear(config.hidden, config.width if self.tied else vocab, rngs=rngs)
        self.dropout, self.outer_dropout = Dropout(config.dropout), Dropout(config.outer_dropout)

    def init_state(self, encoded: Encoded, beams: int = 1, steps: int = 64) -> State:
        return State(per_beam=[for_each_beam(h, beams) for h in encoded.final], shared=encoded.final[-1])

    def __call__(
        self, tokens: Int[Array, "batch beam target"], state: State
    ) -> tuple[Float[Array, "batch beam target vocab"], State]:
        context = jnp.broadcast_to(state.shared[:, None, None], (*tokens.shape, state.shared.shape[-1]))
        x, hidden = jnp.concatenate([self.outer_dropout(self.embedding(tokens)), context], axis=-1), []
        for depth, (layer, h) in enumerate(zip(self.layers, state.per_beam, strict=True)):
            x, last = layer(self.dropout(x) if depth else x, h)
            hidden.append(last)
        x = self.output(self.outer_dropout(x))
        return self.embedding.logits(x) if self.tied else x, State(hidden, state.shared)


def build(config: GRUConfig, vocab: int, rngs: nnx.Rngs) -> EncoderDecoder:
    english = Embedding(vocab, config.width, rngs)
    french = Embedding(vocab, config.width, rngs) if config.plain else english
    return EncoderDecoder(GRUEncoder(config, english, rngs), GRUDecoder(config, vocab, french, rngs))
