"""Run the search on real sentences: round them to a few shapes, batch them, and compile each shape once."""

import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np
from flax import nnx

from seq2seq_core import limits
from seq2seq_core.decoding.hypotheses import Trace
from seq2seq_core.decoding.methods import Method, Sampling
from seq2seq_core.decoding.sampling import Sampler
from seq2seq_core.decoding.scoring import TargetScores, score_target
from seq2seq_core.decoding.search import FREE, Candidates, Request, likeliest, search
from seq2seq_core.models.interface import EncoderDecoder
from seq2seq_core.text.tokenizer import END, PAD, Tokenizer

# Every new shape costs a compilation, so lengths and beam sizes are rounded up to one of these.
SOURCE_LENGTHS = (16, 32, 64, 128, limits.SENTENCE_TOKENS)
WIDTHS = (1, 5, 10, 16, limits.BEAM_SIZE)
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def length_limit(source_tokens: int) -> int:
    """The most tokens that an output may have. French usually needs under 1.5 times as many as English."""
    return 2 * source_tokens + 7


@dataclass(frozen=True, slots=True)
class Job:
    source: Sequence[int]  # without the prompt or the end token
    method: Method
    prefix: Sequence[int] = ()  # the output has to start with these tokens

    @property
    def length(self) -> int:
        return max(len(self.source) + 1, len(self.prefix))


@dataclass(frozen=True, slots=True)
class Shape:
    length: int
    width: int
    sampling: Sampling | None

    @classmethod
    def of(cls, job: Job) -> "Shape":
        sampling = job.method if isinstance(job.method, Sampling) else None
        return cls(_round_up(job.length, SOURCE_LENGTHS), _round_up(job.method.size, WIDTHS), sampling)


def batch_budget(weight_bytes: int) -> int:
    """How large a batch should be, in sentences × source length × beams.

    A batch runs until its last sentence ends, so a small one wastes least. But weights that do not fit in the
    processor's cache come from memory at every step, and then it pays to share that among more sentences.
    """
    if jax.default_backend() != "cpu":
        return 20_480
    return 320 if weight_bytes < 32e6 else 1_280


class Engine:
    def __init__(self, model: EncoderDecoder, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        # Splitting the model once, and passing a flat list, saves milliseconds on every call.
        self._graph, state = nnx.split(model)
        self._weights = jax.tree.leaves(state)
        self._tree: Any = jax.tree.structure(state)
        self._budget = batch_budget(sum(weight.nbytes for weight in self._weights))
        self._compiled: dict[object, Callable[..., Any]] = {}
        self._compiling: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)

    def use_weights_of(self, model: EncoderDecoder) -> None:
        """Swap in the weights of a model of the same build, and keep what is compiled."""
        self._weights = jax.tree.leaves(nnx.state(model))

    def run(self, jobs: Sequence[Job], *, threads: int = CORES) -> Generator[tuple[int, Trace], None, None]:
        """Each job's index and trace, as they are ready. Closing the iterator stops the work."""
        batches = _plan(jobs, self._budget)
        if threads == 1 or len(batches) == 1:
            for batch in batches:
                yield from self._run_batch(jobs, *batch)
            return
        # The products in a decoding step are too small to share between cores, so each core takes a batch.
        with ThreadPoolExecutor(threads) as pool:
            running: deque[Future[list[tuple[int, Trace]]]] = deque()
            try:
                for batch in batches:
                    running.append(pool.submit(self._run_batch, jobs, *batch))
                    if len(running) > 2 * threads:
                        yield from running.popleft().result()
                while running:
                    yield from running.popleft().result()
            finally:
                pool.shutdown(cancel_futures=True)

    def score(self, source: Sequence[int], target: Sequence[int]) -> TargetScores:
        """The model's view of each token of `target` and of its end, by teacher forcing."""
        length = _round_up(max(len(source) + 1, (len(target) - 6) // 2), SOURCE_LENGTHS)
        targets = _pad([[*target, END]], 1, length_limit(length) + 1, PAD)
        scores = self._call(self._score, (), self._pad_sources([source], 1, length), targets)
        return jax.tree.map(lambda x: x[0, : len(target) + 1], jax.device_get(scores))

    def _run_batch(
        self, jobs: Sequence[Job], shape: Shape, rows: int, indices: list[int]
    ) -> list[tuple[int, Trace]]:
        batch = [jobs[index] for index in indices]
        filler = [0] * (rows - len(batch))
        request = Request(
            size=_array([job.method.size for job in batch] + filler),
            alpha=_array([job.method.alpha for job in batch] + filler, np.float32),
            limit=_array([length_limit(job.length) for job in batch] + filler),
            forced=_pad([job.prefix for job in batch], rows, length_limit(shape.length) + 1, FREE),
        )
        sampler = None
        if how := shape.sampling:
            temperature, top_p = _array([how.temperature, how.top_p], np.float32)
            sampler = Sampler(temperature, _array(how.top_k), top_p, _array(how.seed))
        source = self._pad_sources([job.source for job in batch], rows, shape.length)
        found = self._call(self._search, (shape.width,), source, request, sampler)
        by_row = (np.asarray(part).swapaxes(0, 1) for part in (found.parent, found.token, found.log_prob))
        return [
            (
                index,
                Trace(parent, token, log_prob, job.method.size, job.method.alpha, length_limit(job.length)),
            )
            for index, job, parent, token, log_prob in zip(indices, batch, *by_row, strict=False)
        ]

    def _pad_sources(self, sources: Sequence[Sequence[int]], rows: int, length: int) -> np.ndarray:
        prompt = self._tokenizer.prompt
        return _pad([[*prompt, *source, END] for source in sources], rows, len(prompt) + length, PAD)

    def _call(self, function: Callable[..., Any], static: tuple[int, ...], *arrays: Any) -> Any:
        """Call `function` compiled. Threads that meet the same new shape wait for one compilation."""
        key = function.__name__, static, tuple(leaf.shape for leaf in jax.tree.leaves(arrays))
        if key not in self._compiled:
            # At its highest precision a GPU agrees with a CPU.
            with self._compiling[key], jax.default_matmul_precision("highest"):
                if key not in self._compiled:
                    lowered = jax.jit(partial(function, *static)).lower(self._weights, *arrays)
                    self._compiled[key] = lowered.compile()
        return self._compiled[key](self._weights, *arrays)

    def _model(self, weights: list[jax.Array]) -> EncoderDecoder:
        return nnx.merge(self._graph, jax.tree.unflatten(self._tree, weights))

    def _search(
        self,
        width: int,
        weights: list[jax.Array],
        source: jax.Array,
        request: Request,
        sampler: Sampler | None,
    ) -> Candidates:
        model = self._model(weights)
        return search(
            model.decoder,
            model.start(source, width, request.forced.shape[1]),
            request,
            width=width,
            start=self._tokenizer.start,
            writable=self._tokenizer.writable,
            choose=sampler or likeliest,
        )

    def _score(self, weights: list[jax.Array], source: jax.Array, target: jax.Array) -> TargetScores:
        return score_target(self._model(weights), source, target, self._tokenizer.start)


def _plan(jobs: Sequence[Job], budget: int) -> list[tuple[Shape, int, list[int]]]:
    """Batches of similar length: each one's shape, number of rows, and jobs."""
    groups: defaultdict[Shape, list[int]] = defaultdict(list)
    for index in sorted(range(len(jobs)), key=lambda index: len(jobs[index].source)):
        groups[Shape.of(jobs[index])].append(index)
    batches = []
    for shape, indices in groups.items():
        # A few sentences go one by one: that shape is compiled already, and carries no filler.
        rows = max(1, budget // (shape.length * shape.width)) if len(indices) > 8 else 1
        batches += [(shape, rows, indices[first : first + rows]) for first in range(0, len(indices), rows)]
    # Bit-reversed order visits every length early, so a chart fills in evenly.
    return [batches[i] for i in sorted(range(len(batches)), key=lambda i: f"{i:032b}"[::-1])]


def _round_up(value: int, choices: Sequence[int]) -> int:
    return next(choice for choice in choices if choice >= value)


def _array(values: object, dtype: type = np.int32) -> Any:
    """Compiled code takes NumPy arrays in place of JAX's, and they are far cheaper to make."""
    return np.array(values, dtype)


def _pad(sequences: Sequence[Sequence[int]], rows: int, length: int, filler: int) -> Any:
    array = np.full((rows, length), filler, np.int32)
    for row, sequence in zip(array, sequences, strict=False):
        row[: len(sequence)] = sequence
    return array
