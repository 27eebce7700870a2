"""Call functions of a model's weights, compiled once for each shape, on whichever core is asked for."""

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
        self._jitted: dict[object, Any] = {}
        self._compiled: dict[object, jax.stages.Compiled] = {}
        self._locks: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)

    def use(self, weights: list[jax.Array]) -> None:
        self._weights: dict[Any, list[jax.Array]] = {None: weights}

    def call(
        self, function: Callable[..., Any], static: tuple[int, ...], *arrays: Any, core: Any = None
    ) -> Any:
        """`function(*static, weights, *arrays)`, on a borrowed core or else where the weights are.

        Threads that meet the same new shape wait for one compilation.
        """
        if core not in self._weights:  # the cores share the weights' memory
            views = [np.asarray(weight) for weight in self._weights[None]]
            self._weights[core] = jax.device_put(views, core, may_alias=True)
        weights = self._weights[core]
        shape = function.__name__, static, tuple(leaf.shape for leaf in jax.tree.leaves(arrays))
        if (shape, core) not in self._compiled:
            # At its highest precision a GPU agrees with a CPU.
            with self._locks[shape], jax.default_matmul_precision("highest"):
                if (shape, core) not in self._compiled:
                    # Another core reuses the trace, and finds the machine code in the cache folder.
                    jitted = self._jitted.setdefault(shape, jax.jit(partial(function, *static)))
                    options = CPU_OPTIONS if jax.default_backend() == "cpu" else None
                    self._compiled[shape, core] = jitted.lower(weights, *arrays).compile(options)
        return self._compiled[shape, core](weights, *arrays)
