"""The Inspect tab: why the decoder chose what it chose."""

from dataclasses import asdict

import gradio as gr

from seq2seq_core.decoding.methods import Beam
from seq2seq_core.service import Service, inputs, inspection, marks
from seq2seq_core.service.inputs import Settings
from seq2seq_core.ui import controls, drawings, examples
from seq2seq_core.ui.forms import Form
from seq2seq_core.ui.render import render

PREFIX_CHARACTERS = 2000


def build(service: Service) -> None:
    form = Form("inspect", extras={"sentence": True, "alternative": False})
    with gr.Row():
        controls.texts(form, **asdict(examples.INSPECT))
    with gr.Row(elem_classes="beside"):
        form.add("model", controls.model(service, service.pool.default))
        form.add("beam_size", controls.beam_slider(1, "Beam size k (1 is greedy)"))
        form.add("alpha", controls.number("alpha"))
        label = "Force the French to start with"
        form.add("prefix", gr.Textbox("", label=label, placeholder="Such as: Vous", max_lines=1))
        button = gr.Button("Inspect", variant="primary", size="md", scale=0, min_width=110)
    form.place_view(render("loading", what=service.pool.default))
    form.connect(service, draw, [button])


async def draw(service: Service, settings: Settings, visitor: str) -> str:
    text, references = controls.read_texts(settings)
    method = inputs.method(settings)
    beam = Beam(method.size, method.alpha)
    prefix = inputs.text(settings.get("prefix"), "The forced start", PREFIX_CHARACTERS)
    translator = await service.pool.ready(service.pool.check(settings.get("model")))

    def work() -> str:
        chosen = {name: settings.get(name) for name in ("sentence", "alternative")}
        found = inspection.inspect(translator, text, beam, references, prefix=prefix, **chosen)
        sides = (found.chrf.output, found.chrf.reference) if found.chrf else ()
        return render(
            "inspect",
            found=found,
            model=translator.name,
            beam=beam,
            prefix=prefix.strip(),
            tree=drawings.lay_out_tree(found.explanation.tree, beam.size, found.reference_reading),
            attention=drawings.lay_out_attention(
                found.explanation.source_labels, found.reading, found.prompt_tokens
            ),
            matches=[marks.stretches(side.text, side.longest) for side in sides],
        )

    return await service.lanes.for_text(len(text)).run(work)
