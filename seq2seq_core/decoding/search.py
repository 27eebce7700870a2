"""The search: one compiled loop for greedy decoding, beam search and sampling, whatever the model.

At each step every live hypothesis is extended by every token, and a `choose` function keeps a few of the
results. Those that have just ended leave the beam, and the rest go on. With one beam, nothing is left once
it ends, so beam size 1 is greedy decoding without a special case.

The loop copies no hypotheses. It only writes down each step's choices and their parents, and
`hypotheses.py` reads the outputs from that trace. So the tree that the app draws is the search that ran.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jaxtyping import Array, Bool, Float, Int

from seq2seq_core.models.interface import State
from seq2seq_core.text.tokenizer import END

FREE = -1  # in `forced`: the search may choose
PRUNED_SHOWN = 3  # beam search records this many candidates beyond the beam's width
_BLOCK = 32

Step = Callable[[Int[Array, "batch beam 1"], State], tuple[Float[Array, "batch beam 1 vocab"], State]]


@struct.dataclass
class Request:
    """What each sentence asks for. These are values, not shapes, so changing one compiles nothing."""

    size: Int[Array, "batch"]  # beams in use, up to the compiled width; 0 for a row that only fills the batch
    alpha: Float[Array, "batch"]
    limit: Int[Array, "batch"]  # the most tokens before the end token; less than `steps`
    forced: Int[Array, "batch steps"]  # the token that each step must take, or FREE


@struct.dataclass
class Candidates:
    """One step's extensions, best first. The first `size` are kept; a log P of -inf means there is none."""

    parent: Int[Array, "*axes candidate"]  # a position in the step before
    token: Int[Array, "*axes candidate"]
    log_prob: Float[Array, "*axes candidate"]  # of the whole hypothesis


@struct.dataclass
class Options:
    """Everything that one step could do. Extending a beam by a token gives log P = offset + logit."""

    step: Int[Array, ""]
    logits: Float[Array, "batch beam vocab"]  # -inf where a token is not allowed
    offset: Float[Array, "batch beam"]  # -inf for a beam that is not live


@struct.dataclass
class Loop:
    request: Request
    step: Int[Array, ""]
    token: Int[Array, "batch beam"]
    log_prob: Float[Array, "batch beam"]  # -inf for a beam that is not live
    state: State
    best: Float[Array, "batch"]  # the top score among ended hypotheses
    ended: Int[Array, "batch"]  # and their number
    trace: Candidates  # axes: steps, batch

    def is_live(self) -> Bool[Array, ""]:
        return jnp.isfinite(self.log_prob).any()


def likeliest(options: Options) -> Candidates:
    """Beam search's choice: the extensions with the highest log P, from whichever beams they come.

    The best n values must lie in the n blocks with the highest maxima. Finding those first is exact, and
    leaves hundreds of numbers to sort instead of tens of thousands.
    """
    batch, beams, vocab = options.logits.shape
    logits = jnp.pad(options.logits, ((0, 0), (0, 0), (0, -vocab % _BLOCK)), constant_values=-jnp.inf)
    blocks = logits.reshape(batch, -1, _BLOCK)
    per_beam = blocks.shape[1] // beams
    offsets = jnp.repeat(options.offset, per_beam, axis=1)

    count = beams + PRUNED_SHOWN
    _, top = _top_k(blocks.max(axis=-1) + offsets, min(count, blocks.shape[1]))
    rows = jnp.arange(batch)[:, None]
    log_prob, index = _top_k((blocks[rows, top] + offsets[rows, top, None]).reshape(batch, -1), count)
    block = top[rows, index // _BLOCK]
    return Candidates(block // per_beam, block % per_beam * _BLOCK + index % _BLOCK, log_prob)


def _top_k(x: Array, count: int) -> tuple[Array, Array]:
    # Without the barrier XLA merges later slices into this, no longer sees a top-k, and sorts everything.
    return jax.lax.optimization_barrier(tuple(jax.lax.top_k(x, count)))


@dataclass(frozen=True)
class Rules:
    """How a search with up to `width` beams begins, and how it takes one step."""

    step: Step
    width: int
    start: int
    writable: Callable[[Int[Array, "vocab"]], Bool[Array, "vocab"]]
    choose: Callable[[Options], Candidates] = likeliest

    def begin(self, state: State, request: Request) -> Loop:
        batch, steps = request.forced.shape
        one_empty_hypothesis = (jnp.arange(self.width) == 0) & (request.size[:, None] > 0)
        nothing = jnp.zeros((steps, batch, self.width + PRUNED_SHOWN), jnp.int32)
        return Loop(
            request=request,
            step=jnp.int32(0),
            token=jnp.full((batch, self.width), self.start, jnp.int32),
            log_prob=jnp.where(one_empty_hypothesis, jnp.float32(0), -jnp.inf),
            state=State(state.per_beam, state.shared),
            best=jnp.full(batch, -jnp.inf, jnp.float32),
            ended=jnp.zeros(batch, jnp.int32),
            trace=Candidates(nothing, nothing, jnp.full(nothing.shape, -jnp.inf, jnp.float32)),
        )

    def advance(self, loop: Loop) -> Loop:
        request, width = loop.request, self.width
        options, state = self._options(loop)
        chosen = self.choose(options)
        parent, token = chosen.parent[:, :width], chosen.token[:, :width]
        log_prob = jnp.where(jnp.arange(width) < request.size[:, None], chosen.log_prob[:, :width], -jnp.inf)

        ending = jnp.where(token == END, log_prob, -jnp.inf)
        best = jnp.maximum(loop.best, ending.max(axis=1) / (loop.step + 1.0) ** request.alpha)
        ended = loop.ended + jnp.isfinite(ending).sum(axis=1)
        live = jnp.where(token == END, -jnp.inf, log_prob)

        # log P only falls, so a live hypothesis can at best keep it until the length limit. A sentence is
        # done when even that would not win, and it has its full number of alternatives.
        could_win = live.max(axis=1) / (request.limit + 1.0) ** request.alpha > best
        going_on = could_win | (ended < request.size)

        rows = jnp.arange(len(parent))[:, None]
        per_beam = state.per_beam if width == 1 else jax.tree.map(lambda x: x[rows, parent], state.per_beam)
        return Loop(
            request=request,
            step=loop.step + 1,
            token=token,
            log_prob=jnp.where(going_on[:, None], live, -jnp.inf),
            state=State(per_beam, state.shared),
            best=best,
            ended=ended,
            trace=jax.tree.map(lambda all_steps, new: all_steps.at[loop.step].set(new), loop.trace, chosen),
        )

    def _options(self, loop: Loop) -> tuple[Options, State]:
        logits, state = self.step(loop.token[..., None], loop.state)
        logits, request = logits[:, :, 0], loop.request
        ids = jnp.arange(logits.shape[-1])
        only = jnp.where(loop.step >= request.limit, END, request.forced[:, loop.step])[:, None, None]
        allowed = jnp.where(only == FREE, self.writable(ids) & ((ids != END) | (loop.step > 0)), ids == only)
        # Normalising before masking keeps log P the model's own, the same as when a given target is scored.
        # As a matrix, since XLA's CPU kernel is twenty times slower with a leading axis of length 1.
        flat = logits.reshape(-1, len(ids))
        top = flat.max(axis=1, keepdims=True)
        normalizer = top[:, 0] + jnp.log(jnp.exp(flat - top).sum(axis=1))
        offset = loop.log_prob - normalizer.reshape(loop.log_prob.shape)
        return Options(loop.step, jnp.where(allowed, logits, -jnp.inf), offset), state


def search(step: Step, state: State, request: Request, **settings: Any) -> Candidates:
    """Decode a batch by `Rules(step, **settings)`. The trace has the axes [steps, batch, candidate]."""
    rules = Rules(step, **settings)
    return jax.lax.while_loop(Loop.is_live, rules.advance, rules.begin(state, request)).trace
