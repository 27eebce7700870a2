"""Decode test sets in the background: each once, only while somebody watches, and behind translations."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from seq2seq_core.decoding.cores import CORES
from seq2seq_core.errors import UserError
from seq2seq_core.service.inputs import System
from seq2seq_core.service.lanes import BUSY, Lanes
from seq2seq_core.service.pool import Pool
from seq2seq_core.service.run import Run
from seq2seq_core.service.sets import TestSet

log = logging.getLogger(__name__)

LEASE_SECONDS = 3.0  # a watcher who is this late has closed the page
MOST_SENTENCES = 250_000  # held in memory by all runs together, at about 1 kB each
TURN_SECONDS = 0.05
QUICK_TURN_SECONDS = 0.5


@dataclass(frozen=True)
class _Lease:
    runs: Sequence[Run]
    until: float


class Runs:
    def __init__(self, pool: Pool, lanes: Lanes) -> None:
        self._pool, self._lanes = pool, lanes
        self._runs: OrderedDict[tuple[System, TestSet], Run] = OrderedDict()  # least recently watched first
        self._leases: dict[Hashable, _Lease] = {}
        self._changed = threading.Condition()
        for spare in (False, True)[:CORES]:
            threading.Thread(target=self._work, args=(spare,), name="runs", daemon=True).start()

    @property
    def pace(self) -> float:
        """Seconds until a watcher should look again. A crowd looks less often, so its cost has a bound."""
        return max(0.25, 0.05 * len(self._leases))

    @property
    def busy(self) -> bool:
        with self._changed:
            return bool(self._wanted())

    def watch(self, watcher: Hashable, systems: Sequence[System], test_set: TestSet) -> list[Run]:
        """The runs as they stand. They advance for as long as a watcher goes on asking for them."""
        with self._changed:
            self._leases.pop(watcher, None)
            keys = [(system, test_set) for system in systems]
            if new := {key for key in keys if key not in self._runs}:
                self._make_room(len(new) * len(test_set.items), keep=keys)
                self._runs.update({key: Run(self._pool, *key) for key in new})
            runs = [self._runs[key] for key in keys]
            for key in keys:
                self._runs.move_to_end(key)
            if all(run.finished for run in runs):
                for run in filter(lambda run: run.problem, runs):  # it has been reported, and may work later
                    self._runs.pop((run.system, test_set), None)
            else:
                self._leases[watcher] = _Lease(runs, time.monotonic() + self.pace + LEASE_SECONDS)
                self._changed.notify_all()
            return runs

    def leave(self, watcher: Hashable, test_set: TestSet) -> None:
        """Stop at once whatever only this watcher wanted, and forget an upload."""
        with self._changed:
            self._leases.pop(watcher, None)
            if test_set.digest is None:
                for key in [key for key in self._runs if key[1] is test_set]:
                    del self._runs[key]

    def _make_room(self, sentences: int, keep: Sequence[tuple[System, TestSet]]) -> None:
        self._wanted()
        watched = {run for lease in self._leases.values() for run in lease.runs}
        unwatched = [key for key, run in self._runs.items() if run not in watched and key not in keep]
        while sentences + sum(len(test_set.items) for _, test_set in self._runs) > MOST_SENTENCES:
            if not unwatched:
                raise UserError(BUSY)
            del self._runs[unwatched.pop(0)]

    def _wanted(self) -> set[Run]:
        now = time.monotonic()
        self._leases = {watcher: lease for watcher, lease in self._leases.items() if lease.until > now}
        return {run for lease in self._leases.values() for run in lease.runs if not run.finished}

    def _work(self, spare: bool) -> None:
        while True:
            self._lanes.short.idle.wait(timeout=1.0)  # a crowd may slow a curve, but not stop it
            self._take_turn(*self._next(spare))

    def _next(self, spare: bool) -> tuple[Run, Iterator[None]]:
        """The run that has had least time goes next, so a new or small one never waits for a large one."""
        with self._changed:
            while True:
                wanted = self._wanted()
                ready = [run for run in wanted if run.pieces]
                if spare:  # the second core is only borrowed: when nobody is translating, and for short turns
                    quiet = self._lanes.short.quiet_seconds > QUICK_TURN_SECONDS
                    ready = [run for run in ready if quiet and run.last_turn < QUICK_TURN_SECONDS]
                if ready:
                    run = min(ready, key=lambda run: run.seconds)
                    return run, run.pieces.popleft()
                self._changed.wait(TURN_SECONDS if wanted else None)

    def _take_turn(self, run: Run, piece: Iterator[None]) -> None:
        started = time.monotonic()
        try:
            for _ in piece:
                if time.monotonic() - started > TURN_SECONDS:
                    run.pieces.appendleft(piece)
                    break
        except UserError as error:
            run.problem = str(error)
        except Exception:  # the worker serves everyone, so it outlives any one run
            log.exception("Decoding with %s failed.", run.system)
            run.problem = f"Decoding with {run.system.model} failed. The server's log has the cause."
        run.last_turn = time.monotonic() - started
        run.seconds += run.last_turn
