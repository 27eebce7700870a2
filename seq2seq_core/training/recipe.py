"""A recipe: everything that decides a training run, read from TOML."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from seq2seq_core.errors import UserError
from seq2seq_core.storage import parse
from seq2seq_core.text.document import Style

RECIPES = Path(__file__).parent / "recipes"  # its subfolders hold those that have changed since a release
Fraction = Annotated[float, Field(ge=0, lt=1)]
Precision = Literal["float32", "bfloat16"]


@dataclass(frozen=True)
class Recipe:
    """The defaults never change, since stored runs rely on them to resume."""

    architecture: str
    model: dict[str, Any] = field(default_factory=dict)  # settings that differ from the architecture's own
    adapter_rank: NonNegativeInt = 0  # above 0, only adapters of this rank are trained
    seed: NonNegativeInt = 0

    # Each corpus, by name or path, and how many times one pass reads it.
    corpora: dict[str, PositiveInt] = field(default_factory=lambda: {"tatoeba": 1, "gatitos": 2})
    also_validate_on: str | None = None  # a second validation set, which counts as much as the first
    text: Style = "natural"  # "book" also takes the textbook's lines in place of the split
    vocabulary: Annotated[int, Field(ge=259)] = 4096
    augment: NonNegativeFloat = 0.6
    buckets: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = (10, 14, 20, 36, 64)
    batch_tokens: PositiveInt = 4096

    passes: PositiveInt = 3
    pass_share: Annotated[float, Field(gt=0, le=1)] = 1.0  # below 1, a pass reads a random part of the data
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: PositiveFloat = 5e-3
    schedule: Literal["linear", "constant"] = "linear"  # linear: up for 3% of the run, then down to zero
    weight_decay: NonNegativeFloat = 0.05
    label_smoothing: Fraction = 0.1
    clip_norm: PositiveFloat = 1.0
    # What the large products round their inputs to. bfloat16 is faster only where the hardware has it.
    precision: Precision = "float32"
    keep: Literal["best", "last"] = "best"  # best by validation chrF

    def __post_init__(self) -> None:
        if list(self.buckets) != sorted(set(self.buckets)):
            raise ValueError("buckets must rise")
        if not self.corpora:
            raise ValueError("corpora is empty")
        if (self.architecture == "t5") != (self.adapter_rank > 0):
            raise ValueError("t5 needs an adapter_rank above 0, and the other architectures take none")


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def editions(name: str) -> list[Recipe]:
    """The recipe as it is now, and as earlier releases read it. A run goes on by the one it began with."""
    return [load_recipe(name, folder) for folder in (RECIPES, *sorted(RECIPES.glob("release-*")))]


def load_recipe(name: str, shipped: Path = RECIPES) -> Recipe:
    """A shipped recipe by name, or a TOML file. With `base = "NAME"`, a file gives only what differs."""
    return parse(Recipe, _settings(name, shipped), name)


def _settings(name: str, shipped: Path) -> dict[str, Any]:
    values = _read(name, shipped)
    if (base := values.pop("base", None)) is not None:
        if base not in recipe_names():
            raise UserError(f"{name}: base must be one of {', '.join(recipe_names())}.")
        inherited = _settings(base, shipped)
        if isinstance(values.get("model"), dict):
            values["model"] = inherited.get("model", {}) | values["model"]
        values = inherited | values
    return values


def _read(name: str, shipped: Path) -> dict[str, Any]:
    path = Path(name)
    if name in recipe_names():
        path = next(file for folder in (shipped, RECIPES) if (file := folder / f"{name}.toml").exists())
    if not path.is_file():
        raise UserError(
            f"There is no recipe {name!r}. Give a TOML file or one of {', '.join(recipe_names())}."
        )
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, OSError) as error:
        raise UserError(f"{path} cannot be read as TOML in UTF-8: {error}.") from error
