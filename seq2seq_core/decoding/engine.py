"""Run the search on real sentences: pad each batch, and compile each shape once."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

import jax
import numpy as np
from flax import nnx

from seq2seq_core.decoding.cores import CORES, borrow_core
from seq2seq_core.decoding.hypotheses import Trace
from seq2seq_core.decoding.plan import (
    SOURCE_LENGTHS,
    Budget,
    Job,
    Shape,
    length_limit,
    plan,
    plan_turns,
    round_up,
)
from seq2seq_core.decoding.programs import Programs
from seq2seq_core.decoding.relay import in_groups, relay
from seq2seq_core.decoding.sampling import Sampler
from seq2seq_core.decoding.scoring import TargetScores, score_target
from seq2seq_core.decoding.search import FREE, Candidates, Loop, Request, Rules, likeliest, search
from seq2seq_core.models.interface import EncoderDecoder
from seq2seq_core.text.tokenizer import END, PAD, Tokenizer


class Engine:
    def __init__(self, model: EncoderDecoder, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        # Splitting the model once, and passing a flat list, saves milliseconds on every call.
        self._graph, state = nnx.split(model)
        weights = jax.tree.leaves(state)
        self._tree: Any = jax.tree.structure(state)
        self._budget = Budget.of(sum(weight.nbytes for weight in weights))
        self._programs = Programs(weights)

    @property
    def borrows_cores(self) -> bool:
        """Whether each search runs on one core, which needs its own copy of the program."""
        return self._budget.one_thread

    def use_weights_of(self, model: EncoderDecoder) -> None:
        """Swap in the weights of a model of the same build, and keep what is compiled."""
        self._programs.use(jax.tree.leaves(nnx.state(model)))

    def run(self, jobs: Sequence[Job], *, one_core: bool = False) -> Generator[tuple[int, Trace], None, None]:
        """Each job's index and trace, as they are ready. Closing the iterator stops the work.

        `one_core` is for a shared server: it leaves the other cores alone, and keeps the batches small.
        """
        batches = plan_turns(jobs, self._budget) if one_core else plan(jobs, self._budget, CORES)
        if one_core or len(batches) == 1:
            for batch in batches:
                yield from self._run_batch(jobs, *batch)
            return
        # The products in a decoding step are too small to share between cores, so each core takes a batch.
        with ThreadPoolExecutor(CORES) as pool:
            running: deque[Future[list[tuple[int, Trace]]]] = deque()
            try:
                for batch in batches:
                    running.append(pool.submit(self._run_batch, jobs, *batch))
                    if len(running) > 2 * CORES:
                        yield from running.popleft().result()
                while running:
                    yield from running.popleft().result()
            finally:
                pool.shutdown(cancel_futures=True)

    def score(self, source: Sequence[int], target: Sequence[int]) -> TargetScores:
        """The model's view of each token of `target` and of its end, by teacher forcing."""
        length = round_up(max(len(source) + 1, (len(target) - 6) // 2), SOURCE_LENGTHS)
        targets = _pad([[*target, END]], 1, length_limit(length) + 1, PAD)
        sources = self._pad_sources([source], 1, length)
        scores = self._programs.call(self._score, (), sources, targets)
        return jax.tree.map(lambda x: x[0, : len(target) + 1], jax.device_get(scores))

    def _run_batch(self, jobs: Sequence[Job], shape: Shape, indices: list[int]) -> list[tuple[int, Trace]]:
        batch, rows = [jobs[index] for index in indices], shape.rows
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
        static = shape.width, shape.lanes
        with borrow_core() if self.borrows_cores else nullcontext() as core:
            found = self._programs.call(self._search, static, source, request, sampler, core=core)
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

    def _model(self, weights: list[jax.Array]) -> EncoderDecoder:
        return nnx.merge(self._graph, jax.tree.unflatten(self._tree, weights))

    def _search(
        self,
        width: int,
        lanes: int,
        weights: list[jax.Array],
        source: jax.Array,
        request: Request,
        sampler: Sampler | None,
    ) -> Candidates:
        model, (rows, steps) = self._model(weights), request.forced.shape
        settings: dict[str, Any] = {"width": width, "choose": sampler or likeliest}
        settings |= {"start": self._tokenizer.start, "writable": self._tokenizer.writable}
        if lanes == rows:
            return search(model.decoder, model.start(source, width, steps), request, **settings)
        rules, count = Rules(model.decoder, **settings), (request.size > 0).sum()
        encoded = in_groups(model.encoder, source[:, None], count, size=lanes)
        requests = jax.tree.map(lambda x: x[:, None], request)

        def begin(row: jax.Array) -> Loop:
            own_encoded, own_request = jax.tree.map(lambda x: x[row], (encoded, requests))
            return rules.begin(model.decoder.init_state(own_encoded, width, steps), own_request)

        return relay(begin, rules.advance, count, capacity=rows, lanes=lanes)

    def _score(self, weights: list[jax.Array], source: jax.Array, target: jax.Array) -> TargetScores:
        return score_target(self._model(weights), source, target, self._tokenizer.start)


def _array(values: object, dtype: type = np.int32) -> Any:
    """Compiled code takes NumPy arrays in place of JAX's, and they are far cheaper to make."""
    return np.array(values, dtype)


def _pad(sequences: Sequence[Sequence[int]], rows: int, length: int, filler: int) -> Any:
    array = np.full((rows, length), filler, np.int32)
    for row, sequence in zip(array, sequences, strict=False):
        row[: len(sequence)] = sequence
    return array
