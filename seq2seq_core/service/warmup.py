"""Load and compile what visitors are likeliest to ask for next, whenever the server is idle."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence

from seq2seq_core import catalog
from seq2seq_core.decoding.cores import borrow_core
from seq2seq_core.decoding.methods import Beam, Method, Sampling
from seq2seq_core.decoding.plan import FEW, SOURCE_LENGTHS, Job
from seq2seq_core.errors import UserError
from seq2seq_core.service import Service

log = logging.getLogger(__name__)

SHORT, EVERYDAY, ANY = SOURCE_LENGTHS[:1], SOURCE_LENGTHS[:2], SOURCE_LENGTHS[:5]
QUIET_SECONDS = 1.5


def start(service: Service) -> threading.Thread:
    def work() -> None:
        for _ in _steps(service):
            while service.runs.busy or service.lanes.short.quiet_seconds < QUIET_SECONDS:
                time.sleep(0.2)

    thread = threading.Thread(target=work, name="warm-up", daemon=True)
    thread.start()
    return thread


def _steps(service: Service) -> Iterator[None]:
    default, small = service.pool.default, service.pool.chosen or catalog.OFFLINE_DEFAULT
    yield from _compile(service, default, [Beam()], ANY)
    yield from _compile(service, small, [Beam(), Beam(1), Beam(10), Beam(16)], SHORT)
    yield from _compile(service, default, [Beam(1)], SHORT, scoring=True)
    for sentences in (1, FEW + 1):  # the second as for a curve
        yield from _compile(service, small, [Beam()], ANY, sentences=sentences, two_cores=True)
    for name in service.pool.entries:
        service.facts.start(name).exception()
        yield
    for name in reversed(catalog.CLASSROOM):
        yield from _compile(service, name, [Beam(), Beam(1)], EVERYDAY, scoring=True)
    yield from _compile(service, small, [Beam(10), Beam(16), Sampling()], EVERYDAY)
    yield from _compile(service, default, [Beam(1), Beam(10), Beam(16)], EVERYDAY, scoring=True)


def _compile(
    service: Service,
    model: str,
    methods: list[Method],
    lengths: Sequence[int],
    *,
    sentences: int = 1,
    scoring: bool = False,
    two_cores: bool = False,
) -> Iterator[None]:
    if model in service.pool.unreachable:
        return
    try:
        translator = service.pool.translators.start(model).result()
    except UserError as error:
        log.warning("%s", error)
        return
    for length in lengths:
        source = (translator.encode("I am at home.") * length)[: length - 1]
        for method in methods:
            jobs = [Job(source, method)] * sentences
            list(translator.engine.run(jobs, one_core=True))
            yield
            if two_cores and translator.engine.borrows_cores:
                with borrow_core():  # with the first taken, the search runs on the second
                    list(translator.engine.run(jobs, one_core=True))
                yield
        if scoring:
            translator.engine.score(source, source)
            yield
