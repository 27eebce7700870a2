"""The Compare tab: one sentence under several models and ways of decoding."""

from dataclasses import asdict
from functools import partial

import gradio as gr

from seq2seq_core import catalog
from seq2seq_core.decoding.methods import Beam, Sampling
from seq2seq_core.errors import UserError
from seq2seq_core.service import Service, answers, findings, inputs, marks
from seq2seq_core.service.inputs import Settings
from seq2seq_core.service.lanes import SHORT_CHARACTERS
from seq2seq_core.ui import charts, controls, examples
from seq2seq_core.ui.forms import Form
from seq2seq_core.ui.render import render


def build(service: Service) -> None:
    form = Form("compare")
    finder = Form("finder", "compare", extras={"kind": True, "number": True, "model": True}, linked=False)
    sweep = Form("sweep", "compare", extras={"of": True})
    model = service.pool.chosen or catalog.OFFLINE_DEFAULT
    with gr.Row():
        controls.texts(form, **asdict(examples.COMPARE))
        controls.system_count(form, "Columns", 2, 3)
    with gr.Row(elem_classes="actions"):
        button = gr.Button("Compare", variant="primary", size="md", scale=0, min_width=110)
        finder.place_view()
    controls.systems(form, service, [(model, size) for size in (1, 2, 5, 10)])
    form.place_view(render("loading", what=model))
    with gr.Column():
        label = f"Sweep k from 1 to {answers.WIDEST_BEAM} with the first column's model"
        sweep.add("sweep", gr.Checkbox(True, label=label, container=False, elem_classes="heading"))
        sweep.place_view(render("loading", what="the sweep"))
    form.connect(service, draw, [button])
    finder.connect(service, draw_finder)
    sweep.connect(service, draw_sweep)


async def draw(service: Service, settings: Settings, visitor: str) -> str:
    text, references = controls.read_texts(settings)
    systems = controls.read_systems(service, settings)
    jobs = [(await service.pool.ready(system.model), system.method) for system in systems]

    def work() -> str:
        found = [answers.answer(translator, text, method, references) for translator, method in jobs]
        outputs = [answer.translation.text for answer in found]
        # Greedy decoding has no alpha of its own, so the sweep takes that of the model's first real beam.
        beams = [s.method for s in systems if s.model == systems[0].model and s.method.size > 1]
        alpha = beams[0].alpha if beams else Beam.alpha
        return render(
            "compare",
            columns=list(zip(found, marks.differences(outputs), strict=True)),
            distinct=len(set(outputs)),
            several_models=len({system.model for system in systems}) > 1,
            mbr=any(isinstance(s.method, Sampling) and s.method.samples > 1 for s in systems),
            sweep={"text": text, "reference": references, "model": systems[0].model, "alpha": alpha},
        )

    return await service.lanes.for_text(len(text)).run(work)


async def draw_sweep(service: Service, settings: Settings, visitor: str) -> str:
    subject = settings.get("of")
    if not settings.get("sweep"):
        return ""
    if not isinstance(subject, dict):  # the columns have not been drawn yet
        return render("loading", what="the sweep")
    text, references = controls.read_texts(subject)
    if not text.strip():
        return ""
    if len(text) > SHORT_CHARACTERS:
        raise UserError(
            f"The sweep decodes the text many times, so its limit is {SHORT_CHARACTERS} characters."
        )
    translator = await service.pool.ready(service.pool.check(subject.get("model")))
    alpha = inputs.method({"alpha": subject.get("alpha")}).alpha
    found = await service.lanes.sweeps.run(partial(answers.sweep, translator, text, alpha, references))
    return render("sweep", figure=charts.sweep_chart(found), groups=answers.by_output(found))


async def draw_finder(service: Service, settings: Settings, visitor: str) -> str:
    """Three buttons, and what the last one pressed has found. Pressing it again gives the next example."""
    model = service.pool.check(settings.get("model"))
    view = partial(render, "finder", kinds=findings.KINDS, kind=None, number=0, search=None, example=None)
    if settings.get("kind") is None:
        return view()
    kind = inputs.choice(settings["kind"], findings.KINDS, "The kind of example")
    better, worse = findings.rivals(kind, model)
    test_set = await service.sets.get("builtin")
    runs = service.runs.watch(("finder", visitor), [better, worse], test_set)
    search = findings.examples(*runs)
    view = partial(
        view, kind=kind, search=search, runs=runs, total=len(test_set.items), again=service.runs.pace
    )
    if search.ready:
        service.runs.leave(("finder", visitor), test_set)
    if not (search.ready and search.found):
        return view()
    number = inputs.position(settings.get("number"), len(search.found))
    item = search.found[number].a.item
    columns = sorted([worse, better], key=lambda system: system.method.size)
    example = {"text": item.source, "reference": "\n".join(item.references)} | controls.settings_of(columns)
    return view(number=number, example=example)
