"""The controls that several tabs share, and the reading of their settings."""

from dataclasses import dataclass
from typing import Any

import gradio as gr

from seq2seq_core import limits
from seq2seq_core.decoding.methods import Beam, Sampling
from seq2seq_core.errors import UserError
from seq2seq_core.service import Service, inputs
from seq2seq_core.service.answers import WIDEST_BEAM
from seq2seq_core.service.inputs import MOST_SYSTEMS, Settings, System
from seq2seq_core.ui.forms import Form, script


@dataclass(frozen=True)
class Field:
    label: str
    default: float
    least: float
    most: float
    step: float
    methods: tuple[str, ...]  # the ones that use it


_DRAWN = ("sampling", "mbr")
FIELDS = {
    "beam_size": Field("Beam size k", Beam.size, 1, limits.BEAM_SIZE, 1, ("beam",)),
    "alpha": Field("Length alpha", Beam.alpha, 0, 3, 0.25, ("beam",)),
    "temperature": Field("Temp.", Sampling.temperature, 0.1, 5, 0.1, _DRAWN),
    "top_k": Field("Top-k", Sampling.top_k, 0, 100_000, 1, _DRAWN),
    "top_p": Field("Top-p", Sampling.top_p, 0.05, 1, 0.05, _DRAWN),
    "seed": Field("Seed", Sampling.seed, 0, 2**31 - 1, 1, _DRAWN),
    "samples": Field("Samples", inputs.MBR_SAMPLES, 1, limits.SAMPLES, 1, ("mbr",)),
}


def texts(form: Form, text: str, reference: str) -> None:
    """With one line, Enter submits and Shift+Enter starts another."""
    size: dict[str, Any] = {"scale": 5, "min_width": 280}
    box = gr.Textbox(text, label="English", placeholder="Type English and press Enter", max_lines=6, **size)
    form.add("text", box).elem_classes = ["english"]
    hint = "For chrF. Shift+Enter adds another, one a line"
    label = "Reference French (optional)"
    form.add("reference", gr.Textbox(reference, label=label, placeholder=hint, max_lines=4, **size))


def read_texts(settings: Settings) -> tuple[str, list[str]]:
    text = inputs.english(settings.get("text"))
    return text, inputs.references(settings.get("reference"), text)


def model(service: Service, value: str) -> gr.Dropdown:
    return gr.Dropdown(
        list(service.pool.entries), value=value, label="Model", filterable=False, min_width=140
    )


def beam_slider(least: int, label: str) -> gr.Slider:
    return gr.Slider(least, WIDEST_BEAM, Beam.size, step=1, label=label, buttons=[], min_width=190)


def number(name: str, value: float | None = None, *, visible: bool = True) -> gr.Number:
    field = FIELDS[name]
    return gr.Number(
        field.default if value is None else value,
        label=field.label,
        minimum=field.least,
        maximum=field.most,
        step=field.step,
        min_width=76,
        visible=visible,
    )


def system_count(form: Form, label: str, least: int, value: int) -> None:
    choices = list(range(least, MOST_SYSTEMS + 1))
    form.add("count", gr.Radio(choices, value=value, label=label, scale=1, min_width=66 * len(choices) + 24))


def systems(form: Form, service: Service, opening: list[tuple[str, int]]) -> None:
    """A column for each system, opening on these models and beam sizes. Its settings end in its number."""
    count, columns = form.controls["count"], []
    methods = [(label, name) for name, label in inputs.METHODS.items()]
    with gr.Row(elem_classes="systems"):
        for n, (name, size) in enumerate(opening, 1):
            kind = "greedy" if size == 1 else "beam"
            with gr.Column(min_width=290, visible=n <= count.value) as column, gr.Group():
                with gr.Row():
                    form.add(f"model{n}", model(service, name))
                    method = gr.Dropdown(
                        methods, value=kind, label="Decoding", filterable=False, min_width=140
                    )
                with gr.Row():
                    values = {"beam_size": size} if size > 1 else {}
                    fields = [
                        form.add(f"{key}{n}", number(key, values.get(key), visible=kind in field.methods))
                        for key, field in FIELDS.items()
                    ]
            form.add(f"method{n}", method)
            method.change(None, method, fields, js=script("visibleFor", [f.methods for f in FIELDS.values()]))
            columns.append(column)
    shown_at = [list(range(n, MOST_SYSTEMS + 1)) for n in range(1, MOST_SYSTEMS + 1)]
    count.change(None, count, columns, js=script("visibleFor", shown_at))


def read_systems(service: Service, settings: Settings) -> list[System]:
    count = settings.get("count", 0)
    if count not in range(1, MOST_SYSTEMS + 1):
        raise UserError(f"Choose from 1 to {MOST_SYSTEMS} systems.")
    return [
        System(
            service.pool.check(settings.get(f"model{n}")),
            inputs.method({key: settings.get(f"{key}{n}") for key in ("method", *FIELDS)}),
        )
        for n in range(1, int(count) + 1)
    ]


def settings_of(chosen: list[System]) -> dict[str, object]:
    """The settings that put beam searches into the columns."""
    settings: dict[str, object] = {"count": len(chosen)}
    for n, system in enumerate(chosen, 1):
        greedy = system.method.size == 1
        settings |= {f"model{n}": system.model, f"method{n}": "greedy" if greedy else "beam"}
        if not greedy:
            settings |= {f"beam_size{n}": system.method.size, f"alpha{n}": system.method.alpha}
    return settings
