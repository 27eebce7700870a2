"""Compute a slow thing once, in the background, however many visitors ask for it."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")

RETRY_SECONDS = 20  # a failure is remembered this long, so that a whole class does not repeat it


class Once(Generic[T]):
    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute
        self._futures: dict[str, Future[T]] = {}
        self._failed_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def start(self, name: str) -> Future[T]:
        with self._lock:
            if name in self._failed_at and time.monotonic() - self._failed_at[name] > RETRY_SECONDS:
                del self._failed_at[name], self._futures[name]
            if name not in self._futures:
                future = self._futures[name] = Future()
                future.set_running_or_notify_cancel()  # so a visitor who leaves cannot cancel it for the rest
                threading.Thread(target=self._fill, args=(name, future), daemon=True).start()
            return self._futures[name]

    async def get(self, name: str) -> T:
        """Wait without holding a thread."""
        future = self.start(name)
        if not future.done():
            return await asyncio.wrap_future(future)
        if error := future.exception():
            raise error.with_traceback(None)  # or it would grow by a few frames with every visitor
        return future.result()

    def _fill(self, name: str, future: Future[T]) -> None:
        try:
            future.set_result(self._compute(name))
        except Exception as error:
            self._failed_at[name] = time.monotonic()
            future.set_exception(error)
