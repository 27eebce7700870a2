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
MOST_DEVICES = min(CORES, 8)  # each needs its own copy of a compiled program, which takes 15 to 30 MB
_THREADS = "PJRT_NPROC"

_borrowers: dict[Any, int] = {}  # of each device
_lock = threading.Lock()


@contextmanager
def borrow_core() -> Iterator[Any]:
    """The least busy device. Of several it is the first, which is likeliest to have the program already."""
    with _lock:
        if all(_borrowers.values()) and len(_borrowers) < MOST_DEVICES:
            _borrowers[_new_device()] = 0
        device = min(_borrowers, key=_borrowers.__getitem__)
        _borrowers[device] += 1
    try:
        yield device
    finally:
        with _lock:
            _borrowers[device] -= 1


def _new_device() -> Any:
    """XLA takes its number of threads from the environment alone, when a client is made."""
    before = os.environ.get(_THREADS)
    os.environ[_THREADS] = "1"
    try:
        client: Any = make_cpu_client(asynchronous=False, num_devices=1)
        return client.devices()[0]
    finally:
        if before is None:
            del os.environ[_THREADS]
        else:
            os.environ[_THREADS] = before
