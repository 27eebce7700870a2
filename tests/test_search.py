"""The search against toy models: next-token tables, small enough to enumerate."""

import itertools
import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from seq2seq_core.decoding.hypotheses import Trace
from seq2seq_core.decoding.sampling import Sampler
from seq2seq_core.decoding.search import FREE, Options, Request, likeliest, search
from seq2seq_core.models import State

SYMBOLS = "_$^abc"  # pad, end and start come first
STEPS = 6
A = {"": {"a": 0.55, "$": 0.45}, "a": {"b": 0.4, "c": 0.3, "$": 0.3}}
B = {
    "": {"a": 0.7, "b": 0.3},
    "a": {"$": 0.6, "a": 0.2, "b": 0.2},
    "b": {"b": 1},
    "bb": {"b": 1},
    "bbb": {"b": 1},
}
C = {
    "": {"a": 0.4, "b": 0.35, "c": 0.25},
    "a": {"a": 0.34, "b": 0.33, "c": 0.33},
    "b": {"a": 0.5, "b": 0.5},
    "ba": dict.fromkeys("abc$", 0.25),
    "bb": dict.fromkeys("abc$", 0.25),
}


@partial(jax.jit, static_argnums=0)
def run_table(width, logits, request, sampler):
    def step(tokens, state):  # the state is the prefix, as a number in base 4
        prefix = (state.per_beam * 4 + jnp.maximum(tokens[..., 0] - 2, 0)) % len(logits)
        return logits[prefix][:, :, None], State(prefix)

    state = State(jnp.zeros((len(request.size), width), int))
    return search(
        step,
        state,
        request,
        width=width,
        start=2,
        writable=lambda ids: (ids != 0) & (ids != 2),
        choose=sampler or likeliest,
    )


def trace_of(table, size, alpha=0.75, *, width=None, limit=STEPS - 1, prefix="", sampler=None):
    logits = np.full((4**STEPS, len(SYMBOLS)), -np.inf, np.float32)
    logits[:, 1] = 0
    for before, row in table.items():
        number = int("0" + before.translate(str.maketrans("abc", "123")), 4)
        logits[number] = [math.log(row[symbol]) if symbol in row else -np.inf for symbol in SYMBOLS]
    forced = np.array([[SYMBOLS.index(letter) for letter in prefix] + [FREE] * (STEPS - len(prefix))])
    request = Request(np.array([size]), np.array([alpha], np.float32), np.array([limit]), forced)
    found = jax.device_get(run_table(width or size, logits, request, sampler))
    return Trace(found.parent[:, 0], found.token[:, 0], found.log_prob[:, 0], size, alpha, limit)


def outputs(*args, **settings):
    return [
        ("".join(SYMBOLS[token] for token in h.tokens), h) for h in trace_of(*args, **settings).hypotheses()
    ]


def random_table(seed, depth=3):
    rng = np.random.default_rng(seed)
    prefixes = ("".join(letters) for n in range(depth) for letters in itertools.product("abc", repeat=n))
    return {
        prefix: dict(zip("abc$", rng.dirichlet([0.7] * 4) * 0.96 + 0.01, strict=True)) for prefix in prefixes
    }


def exhaustive(table, prefix="", log_prob=0.0):
    for symbol, p in table.get(prefix, {"$": 1}).items():
        if symbol != "$":
            yield from exhaustive(table, prefix + symbol, log_prob + math.log(p))
        elif prefix:
            yield prefix, log_prob + math.log(p)


@pytest.mark.parametrize(
    ("table", "size", "alpha", "best"),
    [(A, 1, 0.75, "ab"), (A, 2, 0, "ab"), (B, 2, 0, "a"), (B, 2, 1, "bbbb")],
)
def test_best_output(table, size, alpha, best):
    assert outputs(table, size, alpha)[0][0] == best


def test_a_wide_beam_holds_no_filler():
    found = {text: math.exp(h.log_prob) for text, h in outputs(B, 8)}
    assert found == pytest.approx({"a": 0.42, "aa": 0.14, "ab": 0.14, "bbbb": 0.3})
    assert len(outputs(B, 8)) == 4


def test_beam_search_can_lose_to_greedy():
    assert outputs(C, 1, 0)[0][1].log_prob == pytest.approx(-1.995, abs=1e-3)
    assert outputs(C, 2, 0)[0][1].log_prob == pytest.approx(-3.129, abs=1e-3)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("alpha", [0, 0.75, 2])
def test_a_beam_that_holds_everything_is_exhaustive(seed, alpha):
    table = random_table(seed)
    expected = {text: log_prob / (len(text) + 1) ** alpha for text, log_prob in exhaustive(table)}
    found = outputs(table, 40, alpha)
    assert {text: h.score for text, h in found} == pytest.approx(expected, abs=1e-5)
    assert found[0][0] == max(expected, key=expected.get)


@pytest.mark.parametrize("seed", range(12))
def test_beam_one_is_greedy_and_spare_width_changes_nothing(seed):
    table, greedy = random_table(seed), ""
    while greedy in table:
        row = {symbol: p for symbol, p in table[greedy].items() if greedy or symbol != "$"}
        greedy += max(row, key=row.get)
    assert [text for text, _ in outputs(table, 1, 2)] == [greedy.rstrip("$")]
    for size in (1, 2):
        assert outputs(table, size, width=8) == outputs(table, size)


def test_padding_and_start_are_never_written():
    assert [text for text, _ in outputs({"": {"_": 0.6, "^": 0.3, "c": 0.1}}, 2)] == ["c"]


def test_an_output_at_the_limit_is_marked():
    runaway = {"a" * n: {"a": 0.99, "$": 0.01} for n in range(STEPS)}
    [(text, hypothesis)] = outputs(runaway, 1, limit=4)
    assert (text, hypothesis.cut_off) == ("aaaa", True)
    assert not outputs(A, 1)[0][1].cut_off


def test_a_forced_prefix_keeps_its_true_probability():
    [(text, hypothesis)] = outputs(B, 2, prefix="b")
    assert (text, math.exp(hypothesis.log_prob)) == ("bbbb", pytest.approx(0.3))


def test_top_k_by_blocks_equals_a_full_sort():
    rng = np.random.default_rng(0)
    logits, offset = rng.normal(size=(3, 5, 1003)).astype("f"), rng.normal(size=(3, 5)).astype("f")
    logits[0, 2, 64:72] += 10  # all the best in one block
    found = jax.jit(likeliest)(Options(0, logits, offset))
    expected = np.argsort(-(logits + offset[..., None]).reshape(3, -1))[:, :8]
    assert np.array_equal(found.parent * 1003 + found.token, expected)


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ((1.0, 0, 1.0), [0.5, 0.3, 0.2]),
        ((0.5, 0, 1.0), [25 / 38, 9 / 38, 4 / 38]),
        ((1.0, 2, 1.0), [5 / 8, 3 / 8, 0]),
        ((1.0, 0, 0.75), [5 / 8, 3 / 8, 0]),
        ((1.0, 0, 0.4), [1, 0, 0]),
        ((1.0, 2, 0.6), [1, 0, 0]),
        ((1.0, 99, 1.0), [0.5, 0.3, 0.2]),
    ],
)
def test_samples_follow_the_distribution(settings, shares):
    table = {"": {"a": 0.5, "b": 0.3, "c": 0.2}}
    drawn = [pair for seed in range(50) for pair in outputs(table, 40, sampler=Sampler(*settings, seed))]
    assert len(drawn) == 2000
    for letter, share in zip("abc", shares, strict=True):
        assert sum(text == letter for text, _ in drawn) / 2000 == pytest.approx(
            share, abs=0.04 if share else 0
        )
    assert all(h.log_prob == pytest.approx(math.log(table[""][text]), abs=1e-5) for text, h in drawn)
