"""A checkpoint is a folder of JSON and safetensors: nothing in it can run code when it is loaded."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from flax import nnx

from seq2seq_core import pretrained
from seq2seq_core.errors import UserError
from seq2seq_core.models import ARCHITECTURES, EncoderDecoder, t5
from seq2seq_core.models.adapters import AdapterConfig, Added, add_adapters, merge_adapters
from seq2seq_core.storage import parse, reading, write_atomically
from seq2seq_core.text.document import Style
from seq2seq_core.text.tokenizer import Tokenizer

FORMAT_VERSION = 1
CONFIG, WEIGHTS, TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
HISTORY, CARD, SEEN, SCORES = "history.json", "README.md", "seen.safetensors", "scores.json"
FILES = (CONFIG, WEIGHTS, TOKENIZER, HISTORY, CARD, SEEN, SCORES)


@dataclass(frozen=True)
class CorpusRecord:
    name: str
    sha256: str
    training_lines: int
    credit: str


@dataclass(frozen=True)
class Config:
    architecture: str
    model: dict[str, Any]  # the architecture's settings
    text: Style = "natural"
    adapters: AdapterConfig | None = None
    longest_source: int | None = None  # in tokens, among the training sentences
    recipe: dict[str, Any] = field(default_factory=dict)  # includes the seed
    corpora: tuple[CorpusRecord, ...] = ()
    format_version: int = FORMAT_VERSION

    def settings(self) -> Any:
        if self.architecture not in ARCHITECTURES:
            known = ", ".join(ARCHITECTURES)
            raise UserError(f"There is no architecture {self.architecture!r}. Choose from {known}.")
        return parse(ARCHITECTURES[self.architecture].config, self.model, f"The {self.architecture} model")

    @property
    def base(self) -> t5.T5Config | None:
        """The pretrained model on the Hub that this one builds on."""
        return self.settings() if self.architecture == "t5" else None

    @property
    def trained(self) -> type[nnx.Param]:
        """The kind of parameter that training changes, and so the checkpoint holds."""
        return Added if self.adapters else nnx.Param


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    tokenizer: Tokenizer
    model: EncoderDecoder


def read_config(folder: Path) -> Config:
    with reading(folder / CONFIG) as path:
        values = json.loads(path.read_bytes())
        version = values.get("format_version") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise UserError(f"{path} has no format_version, so it is not a checkpoint of this package.")
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format version {version}, newer than this release reads. Upgrade it.")
    return parse(Config, values, path)


def write_config(folder: Path, config: Config) -> None:
    write_json(folder / CONFIG, asdict(config))


def write_json(path: Path, values: object) -> None:
    write_atomically(path, json.dumps(values, indent=1, ensure_ascii=False) + "\n")


def read_tokenizer(config: Config, folder: Path | None) -> Tokenizer:
    if base := config.base:
        with reading(pretrained.fetch(base.repo, base.revision, TOKENIZER)) as path:
            return Tokenizer.for_t5(
                path.read_text("utf-8"), config.adapters.letters if config.adapters else ""
            )
    assert folder is not None
    with reading(folder / TOKENIZER) as path:
        text = path.read_text("utf-8")
        json.loads(text)["model"]["vocab"]  # the library's own errors have no type to catch them by
        return Tokenizer.from_json(text)


def build(config: Config, vocab: int, seed: int | None = None) -> EncoderDecoder:
    """A model as its training starts. Without a seed, only pretrained weights have values yet."""
    settings = config.settings()

    def create() -> EncoderDecoder:
        return ARCHITECTURES[config.architecture].build(settings, vocab, nnx.Rngs(seed or 0))

    base = config.base
    model = create() if seed is not None and not base else nnx.eval_shape(create)
    if base:
        path = pretrained.fetch(base.repo, base.revision, WEIGHTS)
        with reading(path), safetensors.safe_open(path, "numpy") as file:
            set_weights(model, nnx.Param, t5.convert(base, file.get_tensor), path)
    if config.adapters:
        add_adapters(model, config.adapters, nnx.Rngs(seed or 0))
    return model


def load(config: Config, folder: Path | None) -> Checkpoint:
    """A model that is ready to decode. A pretrained one that nothing was added to has no folder."""
    tokenizer = read_tokenizer(config, folder)
    model = build(config, tokenizer.size)
    if folder is not None:
        with reading(folder / WEIGHTS) as path:
            set_weights(model, config.trained, _side_by_side(safetensors.numpy.load_file(path)), path)
    merge_adapters(model)
    return Checkpoint(config, tokenizer, model)


def identity(config: Config, folder: Path | None) -> str:
    """A hash that changes whenever the model's translations could."""
    digest = hashlib.sha256(repr(config).encode())
    for path in (folder / WEIGHTS, folder / TOKENIZER) if folder else ():
        digest.update(path.read_bytes() if path.exists() else b"")
    return digest.hexdigest()


def named(state: nnx.State) -> dict[str, nnx.Variable]:
    return {".".join(map(str, path)): variable for path, variable in nnx.to_flat_state(state)}


def write_weights(folder: Path, state: nnx.State) -> None:
    """Half precision halves the file. Loading widens the weights again, and decoding is in float32."""
    arrays = {
        name: np.ascontiguousarray(variable[...], np.float16) for name, variable in named(state).items()
    }
    write_atomically(folder / WEIGHTS, safetensors.numpy.save(arrays))


def set_weights(model: nnx.Module, kind: type, arrays: dict[str, np.ndarray], source: Path) -> None:
    state = nnx.state(model, kind)
    variables = named(state)
    for name in sorted(variables.keys() | arrays.keys()):
        if name not in arrays or name not in variables or arrays[name].shape != variables[name].shape:
            raise UserError(f"{source} does not fit the model that {CONFIG} describes, at {name}.")
        variables[name].set_value(
            jax.device_put(np.ascontiguousarray(arrays[name], np.float32), may_alias=True)
        )
    nnx.update(model, state)


def _side_by_side(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """As float32 in one buffer, for which NumPy asks Linux for huge pages. A CPU reads those faster.

    JAX uses an array where it lies if it starts at a multiple of 64 bytes.
    """
    buffer, views = np.empty(sum(array.size + 16 for array in arrays.values()), np.float32), {}
    for name, array in arrays.items():
        buffer = buffer[-buffer.ctypes.data % 64 // buffer.itemsize :]
        views[name], buffer = buffer[: array.size].reshape(array.shape), buffer[array.size :]
        views[name][...] = array
    return views
