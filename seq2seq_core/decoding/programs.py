"""Call functions of a model's weights, compiled once for each shape, on whichever device is asked for."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

# This pass cuts each short sum, such as a layer norm's, into several operations, and each has a fixed cost.
CPU_OPTIONS = {"xla_disable_hlo_passes": "tree_reduction_rewriter"}


class Programs:
    def __init__(self, weights: list[jax.Array]) -> None:
        self.use(weights)
        self._traced: dict[object, Any] = {}
        self._compiled: dict[object, Callable[..., Any]] = {}
        self._compiling: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)

    def use(self, weights: list[jax.Array]) -> None:
        self._weights: dict[Any, list[jax.Array]] = {None: weights}

    def call(self, function: Callable[..., Any], static: tuple[int, ...], *arrays: Any, device: Any) -> Any:
        """`function(*static, weights, *arrays)`. Without a device, it runs where the weights are.

        Threads that meet the same new shape wait for one compilation.
        """
        if device not in self._weights:  # the devices share the weights' memory
            self._weights[device] = jax.device_put(
                list(map(np.asarray, self._weights[None])), device, may_alias=True
            )
        weights = self._weights[device]
        shape = function.__name__, static, tuple(leaf.shape for leaf in jax.tree.leaves(arrays))
        if (shape, device) not in self._compiled:
            # At its highest precision a GPU agrees with a CPU.
            with self._compiling[shape], jax.default_matmul_precision("highest"):
                if (shape, device) not in self._compiled:
                    jitted = self._traced.setdefault(shape, jax.jit(partial(function, *static)))
                    options = CPU_OPTIONS if jax.default_backend() == "cpu" else None
                    self._compiled[shape, device] = jitted.lower(weights, *arrays).compile(options)
        return self._compiled[shape, device](weights, *arrays)
