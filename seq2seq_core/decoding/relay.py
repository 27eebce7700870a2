"""Search many sentences in a few lanes. When a sentence is done, the next takes its lane at once.

In a plain batch every sentence is computed until the slowest ends, and a quarter of the work is wasted.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jaxtyping import Array, Bool, Int

from seq2seq_core.decoding.search import Candidates, Loop


@struct.dataclass
class Lanes:
    loops: Loop  # one sentence's search in each lane, each at a step of its own
    sentence: Int[Array, "lane"]  # which one that is
    closed: Bool[Array, "lane"]  # no sentence was left for it

    def done(self) -> Bool[Array, "lane"]:
        return ~jax.vmap(Loop.is_live)(self.loops) & ~self.closed


def relay(
    begin: Callable[[Int[Array, ""]], Loop],
    advance: Callable[[Loop], Loop],
    count: Int[Array, ""],
    *,
    capacity: int,
    lanes: int,
) -> Candidates:
    """Search the first `count` sentences, and return the traces, with axes [steps, capacity, candidate].

    `begin(i)` starts the search of sentence i, as a batch of one.
    """

    def advance_all(now: Lanes) -> Lanes:
        return Lanes(jax.vmap(advance)(now.loops), now.sentence, now.closed)

    def hand_over(waiting: Array, carried: tuple[Lanes, Candidates]) -> tuple[Lanes, Candidates]:
        now, traces = carried
        now = jax.lax.while_loop(lambda now: ~now.done().any(), advance_all, now)
        lane = now.done().argmax()
        traces = jax.tree.map(
            lambda every, own: every.at[now.sentence[lane]].set(own[lane], mode="drop"),
            traces,
            now.loops.trace,
        )
        new = Lanes(begin(waiting), waiting, waiting >= count)
        return jax.tree.map(lambda every, one: every.at[lane].set(one), now, new), traces

    # Every lane starts out done, with a sentence number that has no place among the traces.
    like = jax.eval_shape(begin, jnp.int32(0))
    empty = _room_for(lanes, like)
    empty = replace(empty, log_prob=empty.log_prob - jnp.inf)
    first = Lanes(empty, jnp.full(lanes, capacity, jnp.int32), jnp.zeros(lanes, bool))
    traces = _room_for(capacity, like.trace)
    _, traces = jax.lax.fori_loop(0, count + lanes, hand_over, (first, traces))
    return jax.tree.map(lambda x: x[:, :, 0].swapaxes(0, 1), traces)


def in_groups(function: Callable[[Array], Any], rows: Array, count: Int[Array, ""], *, size: int) -> Any:
    """`function` of each of the first `count` rows, `size` at a time. The other rows cost nothing."""

    def add_group(number: Array, results: Any) -> Any:
        new = jax.vmap(function)(jax.lax.dynamic_slice_in_dim(rows, number * size, size))
        return jax.tree.map(
            lambda every, some: jax.lax.dynamic_update_slice_in_dim(every, some, number * size, axis=0),
            results,
            new,
        )

    nothing = _room_for(len(rows), jax.eval_shape(function, rows[0]))
    return jax.lax.fori_loop(0, -(-count // size), add_group, nothing)


def _room_for(count: int, like: Any) -> Any:
    return jax.tree.map(lambda x: jnp.zeros((count, *x.shape), x.dtype), like)
