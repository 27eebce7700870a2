"""Threads for the work that a visitor waits for. Slow kinds of work never stand in front of quick ones."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from seq2seq_core.decoding.cores import CORES
from seq2seq_core.errors import UserError

T = TypeVar("T")

SHORT_CHARACTERS = 600
BUSY = "The server is busy with other visitors just now. Please try again in a moment."


class Lane:
    """A few threads, and a line of bounded length for them. Only the event loop may call `run`."""

    def __init__(self, threads: int, most_waiting: int) -> None:
        self._threads = ThreadPoolExecutor(threads)
        self.most_waiting, self._waiting, self._last_busy = most_waiting, 0, 0.0
        self.idle = threading.Event()
        self.idle.set()

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self._last_busy if self.idle.is_set() else 0.0

    async def run(self, work: Callable[[], T]) -> T:
        if self._waiting >= self.most_waiting:
            raise UserError(BUSY)
        self._waiting += 1
        self.idle.clear()
        try:
            return await asyncio.wrap_future(self._threads.submit(work))
        finally:
            self._waiting -= 1
            self._last_busy = time.monotonic()
            if not self._waiting:
                self.idle.set()


class Lanes:
    def __init__(self) -> None:
        # More threads than cores, so that one compilation or one large model does not stop everyone else.
        self.short = Lane(2 * CORES + 2, 300)  # background work gives way to this one
        self.long = Lane(2, 20)
        self.sweeps = Lane(2, 50)
        self.files = Lane(1, 50)  # reading uploads, bootstrap tests, and writing downloads

    def for_text(self, characters: int) -> Lane:
        return self.short if characters <= SHORT_CHARACTERS else self.long
