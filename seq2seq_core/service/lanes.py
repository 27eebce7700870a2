"""Threads for the work that a visitor is waiting for. A long text never stands in front of a short one."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from seq2seq_core.decoding.engine import CORES
from seq2seq_core.errors import UserError

T = TypeVar("T")

SHORT_CHARACTERS = 600
MOST_WAITING_LONG = 40
BUSY = "The server is busy with other visitors just now. Please try again in a moment."


class Lanes:
    def __init__(self) -> None:
        # More threads than cores, so that a compilation or a large model does not stop everyone else.
        self._short = ThreadPoolExecutor(2 * CORES + 2, "short")
        self._long = ThreadPoolExecutor(2, "long")
        self._waiting_short = self._waiting_long = 0  # changed only by the event loop's thread
        self._last_busy = 0.0
        self.idle = threading.Event()  # background work gives way while this is clear
        self.idle.set()

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self._last_busy if self.idle.is_set() else 0.0

    async def run(self, work: Callable[[], T], characters: int) -> T:
        """Do `work`, which decodes about so many characters of English."""
        if characters > SHORT_CHARACTERS:
            return await self.run_long(work)
        self._waiting_short += 1
        self.idle.clear()
        try:
            return await asyncio.wrap_future(self._short.submit(work))
        finally:
            self._waiting_short -= 1
            self._last_busy = time.monotonic()
            if not self._waiting_short:
                self.idle.set()

    async def run_long(self, work: Callable[[], T]) -> T:
        if self._waiting_long >= MOST_WAITING_LONG:
            raise UserError(BUSY)
        self._waiting_long += 1
        try:
            return await asyncio.wrap_future(self._long.submit(work))
        finally:
            self._waiting_long -= 1
