"""The Evaluate tab: several systems over a whole test set."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from seq2seq_core.data.files import MB
from seq2seq_core.data.pairs import UPLOAD_LIMITS
from seq2seq_core.errors import UserError
from seq2seq_core.evaluation.export import write_csv
from seq2seq_core.service import Service, comparison, sets
from seq2seq_core.service.inputs import Settings
from seq2seq_core.service.run import Run
from seq2seq_core.ui import charts, controls, forms
from seq2seq_core.ui.render import render

UPLOAD = "upload"


def build(service: Service) -> None:
    form = forms.Form("evaluate", linked=False)
    with gr.Row():
        choices = [*((label, name) for name, label in sets.LABELS.items()), ("My own file", UPLOAD)]
        choice = form.add("set", gr.Radio(choices, value="builtin", label="Test set", scale=5))
        controls.system_count(form, "Systems", 1, 2)
    with gr.Row(visible=False) as uploading:
        files = gr.File(label="English-French pairs", file_count="multiple", height=150)
        forms.static_view(render("upload", limits=UPLOAD_LIMITS, MB=MB))
    opening = ["gru", service.pool.chosen or "transformer", "gru-attention", "ssm"]
    controls.systems(form, service, [(model, 5) for model in opening])
    with gr.Row(elem_classes="actions"):
        start = gr.Button("Evaluate", variant="primary", size="md", scale=0, min_width=110)
        stop = gr.Button("Stop", size="md", scale=0, min_width=110, interactive=False)
        download = gr.DownloadButton("Download CSV", size="md", scale=0, min_width=160, interactive=False)
    form.place_view(render("evaluate_intro"), live=False)
    stops: dict[str | None, asyncio.Event] = {}  # of the visitors who are evaluating

    async def evaluate(request: str, paths: list[str] | None, visitor: gr.Request) -> AsyncIterator[Any]:
        stopped = stops[visitor.session_hash] = asyncio.Event()
        off, on = partial(gr.update, interactive=False), partial(gr.update, interactive=True)
        yield forms.stamped(render("loading", what="the test set")), off(), on(), off(value=None)
        html, csv = "", None
        try:
            async with aclosing(_progress(service, forms.parse(request), paths or [], stopped)) as views:
                async for html, runs in views:
                    if runs:
                        csv = await service.lanes.files.run(partial(_write_download, download, runs))
                    else:
                        yield html, gr.skip(), gr.skip(), gr.skip()
        except UserError as error:
            html = render("problem", message=str(error), offline=None)
        finally:
            stops.pop(visitor.session_hash, None)
        yield html, on(), off(), on(value=csv) if csv else off()

    async def stop_evaluating(visitor: gr.Request) -> None:
        if stopped := stops.get(visitor.session_hash):
            stopped.set()

    choice.change(None, choice, uploading, js=forms.script("visibleFor", [[UPLOAD]]))
    form.wire([start])
    form.view.submit(
        evaluate, [form.request, files], [form.view, start, stop, download], **form.event_options
    )
    stop.click(stop_evaluating, api_name="stop", api_visibility="private", queue=False)


async def _progress(
    service: Service, settings: Settings, paths: Sequence[str], stopped: asyncio.Event
) -> AsyncGenerator[tuple[str, list[Run] | None], None]:
    """Views of the work as it goes. The last one comes with the runs."""
    systems = list(dict.fromkeys(controls.read_systems(service, settings)))
    if settings.get("set") == UPLOAD:
        test_set = await service.lanes.files.run(partial(sets.load_upload, paths))
    else:
        test_set = await service.sets.get(sets.check(settings.get("set")))
    try:
        while True:
            runs = service.runs.watch(stopped, systems, test_set)
            if problem := next((run.problem for run in runs if run.problem), None):
                raise UserError(problem)
            if (finished := all(run.finished for run in runs)) or stopped.is_set():
                break
            yield _draw(runs), None
            with suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), service.runs.pace)
    finally:  # also when the visitor has closed the page
        service.runs.leave(stopped, test_set)
    results = await service.lanes.files.run(partial(comparison.compare_runs, runs)) if finished else None
    yield _draw(runs, results, stopped=not finished), runs


def _draw(runs: Sequence[Run], results: comparison.Results | None = None, *, stopped: bool = False) -> str:
    curves = [run.curve() for run in runs]
    figure = charts.length_chart([(c.system.model, c.system.method, c.bands) for c in curves if c.bands])
    test_set = runs[0].test_set
    return render(
        "evaluate", test_set=test_set, curves=curves, figure=figure, results=results, stopped=stopped
    )


def _write_download(button: gr.DownloadButton, runs: Sequence[Run]) -> str | None:
    """Gradio keeps the file at an address that cannot be guessed, and deletes it in time."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "evaluation.csv"
        write_csv(path, {str(run.system): run.scored() for run in runs})
        return button.move_resource_to_block_cache(path)
