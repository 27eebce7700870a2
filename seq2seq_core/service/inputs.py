"""Check what arrives from a browser or an HTTP client, which can be any JSON value at all."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from seq2seq_core import limits
from seq2seq_core.decoding.methods import Beam, Method, Sampling
from seq2seq_core.errors import UserError

Settings = Mapping[str, Any]

METHODS = {"greedy": "Greedy", "beam": "Beam", "sampling": "Sampling", "mbr": "MBR"}
MBR_SAMPLES = 10
MOST_SYSTEMS = 4
REFERENCE_CHARACTERS = 2 * limits.TEXT_CHARACTERS
REFERENCES_IN_A_FILE = 200  # of one sentence; Tatoeba has a few with over 20


@dataclass(frozen=True)
class System:
    """A model, and a way to decode with it."""

    model: str
    method: Method

    def __str__(self) -> str:
        return f"{self.model}, {self.method}"


def text(value: object, name: str, limit: int = limits.TEXT_CHARACTERS) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise UserError(f"{name} must be text, not {type(value).__name__}.")
    if len(value) > limit:
        raise UserError(f"{name} has {len(value):,} characters, and the limit is {limit:,}.")
    return value.encode(errors="replace").decode()  # JSON can carry half of an emoji, and UTF-8 cannot


def english(value: object) -> str:
    return text(value, "The English")


def references(value: object, source: str) -> list[str]:
    """A list, or else one reference a line. For an English of n lines, each reference takes n lines."""
    if isinstance(value, list):
        found = [text(one, "A reference", REFERENCE_CHARACTERS) for one in value]
    else:
        lines = _lines(text(value, "The reference", REFERENCE_CHARACTERS))
        each = max(1, len(_lines(source)))
        if len(lines) % each:
            each = len(lines)
        found = ["\n".join(lines[first : first + each]) for first in range(0, len(lines), each)]
    check_size(found, limits.REFERENCES)
    return [reference for reference in found if reference.strip()]


def check_size(found: Sequence[str], most: int = REFERENCES_IN_A_FILE) -> None:
    if len(found) > most:
        raise UserError(f"There are {len(found):,} references for one text, and the limit is {most}.")
    text("".join(found), "The reference", REFERENCE_CHARACTERS)


def choice(value: object, choices: Collection[str], name: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{name} must be one of {', '.join(choices)}, not {value!r:.40}.")
    return value


def position(value: object, count: int) -> int:
    """An index below `count`. Anything else means the first, since a link can outlive what it pointed at."""
    return int(str(value)) if str(value) in map(str, range(count)) else 0


def method(settings: Settings) -> Method:
    """Missing settings take their defaults. `Beam` and `Sampling` check the values."""
    given = {name: value for name, value in settings.items() if value is not None}
    kind = choice(given.get("method", "beam"), METHODS, "The method")
    if kind == "greedy":
        return Beam(1)
    if kind == "beam":
        return Beam(given.get("beam_size", Beam.size), given.get("alpha", Beam.alpha))
    draws = {name: given[name] for name in ("temperature", "top_k", "top_p", "seed") if name in given}
    return Sampling(**draws, samples=given.get("samples", MBR_SAMPLES) if kind == "mbr" else 1)


def _lines(value: str) -> list[str]:
    return [line for line in value.splitlines() if line.strip()]
