"""Write files so that a crash leaves the old one or the new one, and read them with clear errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from safetensors import SafetensorError

from seq2seq_core.errors import UserError

T = TypeVar("T")


def write_atomically(path: Path, content: bytes | str) -> None:
    unfinished = path.with_name(f".{path.name}.unfinished")
    try:
        with unfinished.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Turn whatever goes wrong while `path` is read into one line that names it."""
    if not path.is_file():
        raise UserError(f"{path} is missing.")
    try:
        yield path
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except (SafetensorError, ValueError, KeyError) as error:
        raise UserError(f"{path} is truncated or damaged ({str(error).splitlines()[0]}).") from error


def parse(kind: type[T], values: Any, source: object) -> T:
    """Build the dataclass `kind` from JSON or TOML values, or say which setting in `source` is wrong."""
    try:
        return pydantic.TypeAdapter(kind).validate_python(values, extra="forbid")
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        problem = "there is no such setting" if unknown else first["msg"].removeprefix("Value error, ")
        setting = ".".join(map(str, first["loc"]))
        raise UserError(": ".join(filter(None, [str(source), setting, problem])) + ".") from None
