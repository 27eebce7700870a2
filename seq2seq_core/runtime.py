"""The computer that the package runs on: its device, and its cache folder."""

import os
from pathlib import Path

import jax
import platformdirs


def cache_folder() -> Path:
    """Holds only what can be computed again: compiled programs and finished curves."""
    return Path(os.environ.get("SEQ2SEQ_CACHE") or platformdirs.user_cache_dir("seq2seq")).expanduser()


def cache_compilations() -> None:
    """Keep compiled programs between runs, unless the host program has a cache of its own."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)


def device_name() -> str:
    device = jax.local_devices()[0]
    return "CPU" if device.platform == "cpu" else f"{device.platform.upper()} ({device.device_kind})"
