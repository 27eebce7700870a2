"""Facts about a model, read from its code and its checkpoint. No weights are loaded or downloaded."""

import inspect
import json
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx

from seq2seq_core import catalog, checkpoint
from seq2seq_core.models import ARCHITECTURES, EncoderDecoder, t5
from seq2seq_core.service import store
from seq2seq_core.service.pool import Pool
from seq2seq_core.storage import reading
from seq2seq_core.training.folder import Record, read_history

PRETRAINED_SCORES = "pretrained-scores.json"


@dataclass(frozen=True)
class Sizes:
    parameters: int
    fixed: int  # numbers that cross from encoder to decoder, whatever the source's length
    per_token: int  # and those that cross for each source token


@dataclass(frozen=True)
class Facts:
    name: str
    config: checkpoint.Config
    sizes: Sizes
    file_bytes: int | None  # of the weights that come with the package
    equations: tuple[str, ...]
    scores: dict[str, float]  # corpus chrF at beam 5, by test set
    history: list[Record]

    @property
    def download_bytes(self) -> int:
        return 4 * self.sizes.parameters if self.config.base else 0


def describe(pool: Pool, name: str) -> Facts:
    entry = pool.entries[name]
    folder, key = entry.folder, ("sizes", pool.identity(name))
    if (sizes := store.read(*key)) is None:
        store.write(sizes := _measure(entry), *key)
    # Each architecture's file opens with its equations, indented.
    notes = inspect.getmodule(ARCHITECTURES[entry.config.architecture].build).__doc__ or ""
    lines = [line.strip() for line in notes.splitlines() if line.startswith("    ")]
    return Facts(
        name,
        entry.config,
        Sizes(*sizes),
        file_bytes=(folder / checkpoint.WEIGHTS).stat().st_size if folder else None,
        equations=tuple(part for line in lines for part in line.split("      ")),
        scores=_scores(entry),
        history=read_history(folder) if folder and (folder / checkpoint.HISTORY).exists() else [],
    )


def _scores(entry: catalog.Entry) -> dict[str, float]:
    path = entry.folder / checkpoint.SCORES if entry.folder else catalog.SHIPPED / PRETRAINED_SCORES
    if not path.exists():
        return {}
    with reading(path):
        scores = json.loads(path.read_bytes())
    return scores if entry.folder else scores.get(entry.name, {})


def _measure(entry: catalog.Entry) -> tuple[int, int, int]:
    """Trace the model with shapes in place of numbers."""
    config = entry.config
    vocab = t5.VOCAB if config.base else checkpoint.read_tokenizer(config, entry.folder).size

    def trace() -> tuple[Any, ...]:
        model: EncoderDecoder = ARCHITECTURES[config.architecture].build(
            config.settings(), vocab, nnx.Rngs(0)
        )
        encoded = model.encoder(jnp.ones((1, 1), jnp.int32))
        _, state = model.decoder(jnp.ones((1, 1, 1), jnp.int32), model.decoder.init_state(encoded, 1, 1))
        return nnx.state(model, nnx.Param), encoded.final, None if state.attention is None else encoded.states

    parameters, fixed, per_token = (
        sum(leaf.size for leaf in jax.tree.leaves(part)) for part in jax.eval_shape(trace)
    )
    return parameters, fixed, per_token
