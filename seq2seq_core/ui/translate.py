"""The Translate tab: English in, French out, and the live chart of chrF by length."""

from dataclasses import asdict
from functools import partial

import gradio as gr

from seq2seq_core import catalog
from seq2seq_core.decoding.methods import Beam
from seq2seq_core.service import Service, answers, findings, inputs, marks, sets
from seq2seq_core.service.inputs import Settings, System
from seq2seq_core.service.run import UNITS
from seq2seq_core.ui import charts, controls, examples
from seq2seq_core.ui.forms import Form, static_view
from seq2seq_core.ui.render import render

MOST_CURVES = 6
LONGEST_DOT = 64  # words; a whole page of text would squeeze the curves into a corner


def build(service: Service) -> None:
    form = Form("translate")
    chart = Form("chart", "translate", extras={"curves": True, "current": True})
    with gr.Row(elem_id="first-screen"):
        with gr.Column(min_width=340):
            with gr.Group():
                controls.texts(form, **asdict(examples.TRANSLATE["Everyday"]))
                with gr.Row():
                    form.add("model", controls.model(service, service.pool.default))
                    kinds = [("Greedy", "greedy"), ("Beam", "beam")]
                    kind = form.add("method", gr.Radio(kinds, value="beam", label="Decoding", min_width=215))
                    slider = form.add("beam_size", controls.beam_slider(2, "Beam size k"))
            with gr.Row(elem_classes="actions"):
                button = gr.Button("Translate", variant="primary", size="md", scale=0, min_width=110)
                static_view(
                    render("examples", examples={k: asdict(e) for k, e in examples.TRANSLATE.items()})
                )
            form.place_view(render("loading", what=service.pool.default))
        with gr.Column(min_width=340):
            with gr.Row(elem_classes="switches"):
                labels = [(label, name) for name, label in sets.LABELS.items()]
                chart.add(
                    "set", gr.Radio(labels, value="builtin", label="Test set", container=False, scale=2)
                )
                chart.add("unit", gr.Radio(UNITS, value="words", label="Length in", container=False))
            chart.place_view()
    kind.change(None, kind, slider, js='(kind) => ({ __type__: "update", interactive: kind === "beam" })')
    form.connect(service, draw, [button])
    chart.connect(service, draw_chart)


async def draw(service: Service, settings: Settings, visitor: str) -> str:
    text, references = controls.read_texts(settings)
    method, pool = inputs.method(settings), service.pool
    translator = await pool.ready(pool.check(settings.get("model")))
    work = partial(answers.answer, translator, text, method, references)
    answer = await service.lanes.for_text(len(text)).run(work)
    return render(
        "translate",
        answer=answer,
        source=marks.mark_words(text, answer.new_words),
        curve=_name(answer.system),
        dot=charts.dot(answer) if answer.chrf is not None and 0 < answer.words <= LONGEST_DOT else None,
        general=catalog.DEFAULT,
        missing=pool.default if pool.default in pool.unreachable else None,
        inspect={"text": text, "reference": settings.get("reference") or "", "model": translator.name}
        | {"beam_size": method.size, "alpha": method.alpha, "prefix": "", "sentence": 0},
    )


async def draw_chart(service: Service, settings: Settings, visitor: str) -> str:
    """The curves as they stand. While any is unfinished, the view asks to be drawn again."""
    names = inputs.text(settings.get("curves"), "The list of curves", 1000).split(",")
    systems = list(dict.fromkeys(_system(service, name) for name in names[-MOST_CURVES:] if name))
    unit = inputs.choice(settings.get("unit"), UNITS, "The unit of length")
    test_set = await service.sets.get(sets.check(settings.get("set")))
    runs = service.runs.watch(("chart", visitor), systems, test_set)
    finished = all(run.finished for run in runs)  # read first, so that the last results are never missed
    curves = [run.curve(unit) for run in runs]
    lines = [(curve.system.model, curve.system.method, curve.bands) for curve in curves if curve.bands]
    current = inputs.text(settings.get("current"), "The current curve", 200)
    method = _system(service, current).method if current else Beam()
    return render(
        "chart",
        figure=charts.length_chart(lines, unit, dots=True),
        curves=curves,
        sentences=len(test_set.items),
        reading=findings.read_classroom([run.curve() for run in runs]),
        four=",".join(_name(System(model, method)) for model in catalog.CLASSROOM),
        again=None if finished else service.runs.pace,
    )


def _name(system: System) -> str:
    return f"{system.model}:{system.method.size}"


def _system(service: Service, name: str) -> System:
    model, _, size = name.rpartition(":")
    return System(
        service.pool.check(model), inputs.method({"beam_size": int(size) if size.isdecimal() else size})
    )
