"""A disk cache for results that hold no visitor's text. A damaged or missing entry is computed again."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from seq2seq_core.errors import UserError
from seq2seq_core.runtime import cache_folder
from seq2seq_core.storage import write_atomically

MOST_FILES = 300  # visitors can choose any alpha or seed, so the oldest entries have to go

_PACKAGE = Path(__file__).parents[1]
_SOURCES = (
    *(f"{folder}/*.py" for folder in ("text", "decoding", "models", "evaluation", "service")),
    *("text/*.txt", "translator.py", "results.py"),
)


def read(*key: object) -> Any:
    try:
        return json.loads(_path(key).read_bytes())
    except (OSError, ValueError):
        return None


def write(value: object, *key: object) -> None:
    path = _path(key)
    with suppress(OSError, UserError):  # a full or read-only disk costs only time
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(value))
        for old in sorted(path.parent.glob("*.json"), key=lambda file: -file.stat().st_mtime)[MOST_FILES:]:
            old.unlink()


def _path(key: tuple[object, ...]) -> Path:
    return cache_folder() / "results" / f"{hashlib.sha256(repr((_code(), key)).encode()).hexdigest()}.json"


@cache
def _code() -> str:
    """A student who edits the search must not be shown the curve of the old one."""
    paths = sorted(path for pattern in _SOURCES for path in _PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
