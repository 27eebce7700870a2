"""The HTTP endpoints. Gradio does not enforce their type hints, so `service.inputs` checks every argument."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import gradio as gr

from seq2seq_core.decoding.methods import Beam
from seq2seq_core.errors import UserError
from seq2seq_core.explain import explain_decoding
from seq2seq_core.service import Service, answers, inputs
from seq2seq_core.translator import Translator
from seq2seq_core.ui.controls import FIELDS
from seq2seq_core.ui.forms import MOST_AT_ONCE

COLUMN_KEYS = ("model", "method", *FIELDS)


def build(service: Service) -> None:
    async def load(model: object) -> Translator:
        return await service.pool.translators.get(service.pool.check(model))

    async def answer(text: object, column: inputs.Settings, reference: object) -> dict[str, Any]:
        english, method = inputs.english(text), inputs.method(column)
        references = inputs.references(reference, english)
        work = partial(answers.answer, await load(column.get("model")), english, method, references)
        return (await service.lanes.for_text(len(english)).run(work)).to_json()

    async def translate(text: str, model: str = "", beam_size: int = Beam.size, reference: str = "") -> dict:
        """Translate English into French. With a reference, or several one a line, also give its chrF."""
        with _refusing():
            return await answer(text, {"model": model, "beam_size": beam_size}, reference)

    async def compare(text: str, columns: list[dict], reference: str = "") -> dict:
        """Translate one text in up to four ways, each such as {"model": "gru", "beam_size": 5}."""
        with _refusing():
            _check_columns(columns)
            return {"columns": [await answer(text, column, reference) for column in columns]}

    async def explain(text: str, model: str = "", beam_size: int = Beam.size, reference: str = "") -> dict:
        """The search's trace for the first sentence, and whether search or model caused a miss."""
        with _refusing():
            english, beam = inputs.english(text), Beam(Beam.size if beam_size is None else beam_size)
            references = inputs.references(reference, english)
            work = partial(explain_decoding, await load(model), english, beam, references)
            return (await service.lanes.for_text(len(english)).run(work)).to_json()

    for endpoint in (translate, compare, explain):
        gr.api(endpoint, api_name=endpoint.__name__, concurrency_limit=MOST_AT_ONCE, concurrency_id="api")


def _check_columns(columns: object) -> None:
    if not isinstance(columns, list) or not 1 <= len(columns) <= inputs.MOST_SYSTEMS:
        raise UserError(f"The columns must be a list of 1 to {inputs.MOST_SYSTEMS} objects.")
    for column in columns:
        if not isinstance(column, dict):
            raise UserError('Each column must be an object such as {"model": "gru", "beam_size": 5}.')
        for key in column:
            inputs.choice(key, COLUMN_KEYS, "A column's key")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except UserError as error:  # Gradio shows an error as HTML, and this one may quote the caller
        raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None
