"""English-to-French neural translation that shows its working."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# JAX otherwise takes three quarters of a GPU's memory at once, whatever it needs.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

if TYPE_CHECKING:
    from seq2seq_core.decoding.methods import Beam, Sampling
    from seq2seq_core.errors import UserError
    from seq2seq_core.evaluation.chrf import chrf
    from seq2seq_core.explain import explain_decoding
    from seq2seq_core.results import Translation
    from seq2seq_core.translator import Translator

__all__ = ["Beam", "Sampling", "Translation", "Translator", "UserError", "chrf", "explain_decoding"]

_HOMES = {
    "Beam": "decoding.methods",
    "Sampling": "decoding.methods",
    "Translation": "results",
    "Translator": "translator",
    "UserError": "errors",
    "chrf": "evaluation.chrf",
    "explain_decoding": "explain",
}


def __getattr__(name: str) -> Any:
    """Import each public name on first use, so that `chrf` and `seq2seq --help` do not wait for JAX."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
