"""A run's folder: the checkpoint that it has kept so far, and the state that it resumes from."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np
import safetensors.numpy

from seq2seq_core import checkpoint
from seq2seq_core.errors import UserError
from seq2seq_core.storage import parse, reading, write_atomically
from seq2seq_core.training.recipe import Recipe

RESUME, LOCK = "resume.safetensors", ".lock"


@dataclass(frozen=True)
class Record:
    """One line of the training history, written after each pass."""

    passes: int
    steps: int
    target_tokens: int
    training_loss: float
    validation_loss: float | None  # None when the corpus is too small to have a validation part
    validation_chrf: float | None  # greedy
    second_validation_chrf: float | None
    kept: bool  # these weights became the checkpoint

    @property
    def merit(self) -> float:
        return (self.validation_chrf or 0) + (self.second_validation_chrf or 0)


@dataclass
class Position:
    """How far a run has come."""

    steps: int = 0
    batch: int = 0  # within the current pass, as are the next two
    loss: float = 0.0
    tokens: int = 0
    history: list[Record] = field(default_factory=list)


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Make sure that the folder is new or holds a run, and that no other process is training in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        others = [path for path in folder.iterdir() if not path.name.startswith(".")]
        if others and not (folder / checkpoint.CONFIG).exists():
            raise UserError(f"{folder} holds other files, such as {others[0].name}. Choose a new folder.")
        lock = filelock.FileLock(folder / LOCK).acquire(blocking=False)
    except filelock.Timeout as error:
        raise UserError(f"Another process is training in {folder}.") from error
    except OSError as error:
        raise UserError(f"Cannot train in {folder}: {error.strerror}.") from error
    with lock:
        yield


def follows(folder: Path, recipe: Recipe) -> bool:
    """Whether the folder holds a run with these settings, whatever its corpora."""
    if not (folder / checkpoint.CONFIG).exists():
        return False
    stored, wanted = checkpoint.read_config(folder).recipe, json.loads(json.dumps(asdict(recipe)))
    return all(stored[name] == wanted.get(name) for name in stored.keys() - {"corpora", "also_validate_on"})


def check_same_run(folder: Path, config: checkpoint.Config) -> None:
    if not (folder / checkpoint.CONFIG).exists():
        return
    stored = checkpoint.read_config(folder)
    old, new = (
        json.loads(json.dumps(c.recipe | {"corpus text": [r.sha256 for r in c.corpora]}))
        for c in (stored, config)
    )
    if differing := [name for name in old if old[name] != new.get(name)]:
        raise UserError(f"{folder} holds a different run (its {differing[0]} differs). Choose a new folder.")
    if (folder / checkpoint.WEIGHTS).exists() and not (folder / RESUME).exists():
        raise UserError(f"{folder} holds a checkpoint but no {RESUME} to go on from. Choose a new folder.")


def save_state(folder: Path, state: Any, position: Position) -> None:
    """One file, replaced in one step, so the weights and the position always belong together."""
    arrays = {_name(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(state)}
    write_atomically(
        folder / RESUME, safetensors.numpy.save(arrays, {"position": json.dumps(asdict(position))})
    )


def load_state(folder: Path, like: Any) -> tuple[Any, Position]:
    with reading(folder / RESUME) as path, safetensors.safe_open(path, "numpy") as file:
        state = jax.tree.map_with_path(lambda name, _: file.get_tensor(_name(name)), like)
        return state, parse(Position, json.loads(file.metadata()["position"]), path)


def read_history(folder: Path) -> list[Record]:
    with reading(folder / checkpoint.HISTORY) as path:
        return parse(list[Record], json.loads(path.read_bytes()), path)


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="/")
