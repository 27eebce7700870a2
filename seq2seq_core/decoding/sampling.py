"""Sampling, as another `choose` for the search's loop: each beam is an independent sample."""

import jax
import jax.numpy as jnp
from flax import struct
from jaxtyping import Array, Float, Int

from seq2seq_core.decoding.search import PRUNED_SHOWN, Candidates, Options


@struct.dataclass
class Sampler:
    temperature: Float[Array, ""]
    top_k: Int[Array, ""]  # 0 for no cut
    top_p: Float[Array, ""]
    seed: Int[Array, ""]

    def __call__(self, options: Options) -> Candidates:
        batch, beams, _ = options.logits.shape
        # Every sample grows from the one empty hypothesis, and after that from itself.
        parent = jnp.where(options.step == 0, 0, jnp.arange(beams))
        logits, offset = options.logits[:, parent], options.offset[:, parent]
        cumulative = jnp.cumsum(self.weights(logits), axis=-1)

        # A draw depends on the seed, the step and the sample's number, never on the rest of the batch.
        key = jax.random.fold_in(jax.random.key(self.seed), options.step)
        uniform = jax.vmap(lambda beam: jax.random.uniform(jax.random.fold_in(key, beam)))(jnp.arange(beams))
        token = jnp.argmax(cumulative > uniform[:, None] * cumulative[..., -1:], axis=-1)
        log_prob = offset + jnp.take_along_axis(logits, token[..., None], axis=-1)[..., 0]

        def padded(x: Array, value: float) -> Array:  # nothing is pruned
            return jnp.pad(x, ((0, 0), (0, PRUNED_SHOWN)), constant_values=value)

        return Candidates(
            padded(jnp.tile(parent, (batch, 1)), 0), padded(token, 0), padded(log_prob, -jnp.inf)
        )

    def weights(self, logits: Float[Array, "*axes vocab"]) -> Float[Array, "*axes vocab"]:
        """Probabilities after temperature, with zero outside the top k and then outside the top p."""
        p = jax.nn.softmax(logits / self.temperature)
        p = jax.lax.cond(self.top_k > 0, lambda: _keep_top(p, jnp.ones_like(p), self.top_k), lambda: p)
        mass = self.top_p * p.sum(axis=-1, keepdims=True)
        return jax.lax.cond(self.top_p < 1, lambda: _keep_top(p, p, mass), lambda: p)


def _keep_top(p: Array, worth: Array, wanted: Array) -> Array:
    """Keep the fewest of the likeliest tokens whose `worth` adds up to `wanted`.

    Sorting a vocabulary at every step is slow, so the cut is found by bisection. Positive floats are ordered
    like their bit patterns, so deciding one bit at a time finds it exactly.
    """
    bits = jax.lax.bitcast_convert_type(p, jnp.int32)

    def decide(i: Array, cut: Array) -> Array:
        higher = cut | (1 << (29 - i))  # no probability has bit 30 or 31
        return jnp.where(
            jnp.where(bits >= higher, worth, 0).sum(axis=-1, keepdims=True) >= wanted, higher, cut
        )

    return jnp.where(bits >= jax.lax.fori_loop(0, 30, decide, jnp.zeros_like(bits[..., :1])), p, 0)
