"""Translate a stream of lines: at once when a person types them, and in batches when they pour in."""

import io
import queue
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from seq2seq_core.decoding.methods import Method
from seq2seq_core.errors import UserError
from seq2seq_core.results import Translation
from seq2seq_core.translator import Translator

LINES_AT_ONCE = 2_000


def translate_lines(
    translator: Translator, stream: BinaryIO, method: Method, prefix: str = ""
) -> Iterator[Translation | UserError]:
    """One result for each line, in order. A line that is refused gives its error and stops no other."""
    for lines in _waiting_lines(stream):
        errors = [_refusal(translator, line) for line in lines]
        accepted = [line for line, error in zip(lines, errors, strict=True) if not error]
        results = iter(translator.translate(accepted, method=method, prefix=prefix))
        yield from (error or next(results) for error in errors)


def _refusal(translator: Translator, line: str) -> UserError | None:
    try:
        if b"\0" in line.encode():
            raise UnicodeError
        translator.check(line)
    except UnicodeError:
        return UserError("it is not UTF-8 text. Save the file as UTF-8.")
    except UserError as error:
        return error
    return None


def _waiting_lines(stream: BinaryIO) -> Iterator[list[str]]:
    """Whatever lines have arrived, without waiting for more."""
    arrived: queue.Queue[str | None] = queue.Queue(LINES_AT_ONCE)

    def read() -> None:
        try:
            for line in io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape"):
                arrived.put(line.removesuffix("\n"))
        finally:
            arrived.put(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        lines = [arrived.get()]
        with suppress(queue.Empty):
            while len(lines) < LINES_AT_ONCE and lines[-1] is not None:
                lines.append(arrived.get(timeout=0.01))
        yield [line for line in lines if line is not None]
        if lines[-1] is None:
            return
