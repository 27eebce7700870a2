"""Lend out the processor's cores, each as a JAX device of its own.

XLA shares every product among its threads. In a small model's decoding step, waking the others takes longer
than the product does. So a search goes faster on one thread, and several searches on one thread each.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jaxlib.xla_client import make_cpu_client

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = "PJRT_NPROC"

_idle: list[Any] = []
_lock = threading.Lock()


@contextmanager
def borrow_core() -> Iterator[Any]:
    """A device with one thread. If all are taken there will be one more, so nobody waits for a long job."""
    with _lock:
        device = _idle.pop() if _idle else _new_device()
    try:
        yield device
    finally:
        _idle.append(device)


def _new_device() -> Any:
    """XLA takes its number of threads from the environment alone, when a client is made."""
    before = os.environ.get(_THREADS)
    os.environ[_THREADS] = "1"
    try:
        return make_cpu_client(asynchronous=False, num_devices=1).devices()[0]
    finally:
        if before is None:
            del os.environ[_THREADS]
        else:
            os.environ[_THREADS] = before
