"""Score a given target: what the model thinks of each of its tokens, and where it looks."""

import jax
import jax.numpy as jnp
from flax import struct
from jaxtyping import Array, Float, Int

from seq2seq_core.models.interface import EncoderDecoder

RUNNERS_UP = 5


@struct.dataclass
class TargetScores:
    log_prob: Float[Array, "*batch target"]
    top_tokens: Int[Array, "*batch target rank"]  # the model's own favourites at each position
    top_log_probs: Float[Array, "*batch target rank"]
    attention: Float[Array, "*batch target source"] | None


def score_target(
    model: EncoderDecoder, source: Int[Array, "batch source"], target: Int[Array, "batch target"], start: int
) -> TargetScores:
    logits, state = model(source, shift_right(target, start))
    log_probs = jax.nn.log_softmax(logits)
    top_log_probs, top_tokens = jax.lax.top_k(log_probs, RUNNERS_UP)
    chosen = jnp.take_along_axis(log_probs, target[..., None], axis=-1)[..., 0]
    attention = None if state.attention is None else state.attention[:, 0]
    return TargetScores(chosen, top_tokens, top_log_probs, attention)


def shift_right(target: Int[Array, "batch target"], start: int) -> Int[Array, "batch target"]:
    """The decoder's input under teacher forcing: the start token, then the target one step late."""
    return jnp.pad(target[:, :-1], ((0, 0), (1, 0)), constant_values=start)
