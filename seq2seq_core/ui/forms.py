"""How controls, the server and the HTML that it draws are wired together. `static/page.js` is the other half.

A form is some controls and one view. The browser gathers the controls into one JSON object, the form's
settings, and a handler turns settings into the view's HTML. The server remembers nothing about a visitor, so
none can see another's text, an idle page costs nothing, and a link is only the settings in a query string.
"""

import itertools
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

import gradio as gr
from gradio.components import Component

from seq2seq_core import catalog
from seq2seq_core.errors import UserError
from seq2seq_core.pretrained import Unreachable
from seq2seq_core.service import Service, inputs
from seq2seq_core.service.inputs import Settings
from seq2seq_core.service.pool import Downloading
from seq2seq_core.ui.render import render

C = TypeVar("C", bound=Component)
Handler = Callable[[Service, Settings, str], Awaitable[str]]  # the last argument identifies the visitor

MOST_AT_ONCE = 64  # of one form's requests; more wait in Gradio's queue
_SERIAL = itertools.count()
_MODULE = 'import(new URL("ui/page.js", document.baseURI))'


def script(function: str, *arguments: object) -> str:
    """JavaScript that calls a function of page.js with `arguments`, and then the event's input values."""
    fixed = "".join(f"{json.dumps(argument)}, " for argument in arguments)
    return f"async (...values) => (await {_MODULE}).{function}({fixed}values)"


def _on_load(function: str, spec: object = None) -> str:
    view = "{ element, trigger, props, watch }"  # what Gradio gives a gr.HTML's script
    return f"{_MODULE}.then((page) => page.{function}({view}, {json.dumps(spec)}));"


def static_view(html: str, on_load: str | None = None) -> gr.HTML:
    start = _on_load(on_load) if on_load else None
    return gr.HTML(html, js_on_load=start, apply_default_css=False, elem_classes="view")


def stamped(html: str) -> str:
    """Gradio ignores a value that equals the last, but the same view may have to ask again."""
    return f"{html}<!--{next(_SERIAL)}-->"


def parse(request: object) -> Settings:
    try:
        settings = json.loads(inputs.text(request, "The request", 10 * inputs.REFERENCE_CHARACTERS))
    except (json.JSONDecodeError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise UserError("The settings must be one JSON object.")
    return settings


class Form:
    def __init__(
        self, name: str, tab: str | None = None, *, extras: dict[str, bool] | None = None, linked: bool = True
    ) -> None:
        """`extras` are settings that no control holds, each with whether it outlasts an edit.

        The settings of a `linked` form are part of its tab's link.
        """
        self.name = name
        self.spec = {"name": name, "tab": tab or name, "extras": extras or {}, "linked": linked}
        self.controls: dict[str, Any] = {}

    def add(self, name: str, control: C) -> C:
        self.controls[name] = control
        return control

    def place_view(self, html: str = "", *, live: bool = True) -> None:
        """Put the view here, after all the controls. A `live` one is redrawn whenever a choice changes."""
        self.live = live
        defaults = {name: control.value for name, control in self.controls.items()}
        spec = self.spec | {"defaults": defaults, "live": live}
        self.view = gr.HTML(
            html,
            html_template='<div class="drawn"></div>',  # page.js fills it, so that plots survive an update
            js_on_load=_on_load("mount", spec),
            apply_default_css=False,
            elem_id=f"{self.name}-view",
            elem_classes="view",
        )
        self.request = gr.Textbox(visible=False)  # the slot in which the settings travel

    def wire(self, buttons: Sequence[gr.Button] = ()) -> None:
        """The events that stay in the browser."""
        controls = list(self.controls.values())
        texts = [control for control in controls if isinstance(control, gr.Textbox)]
        numbers = [control for control in controls if isinstance(control, gr.Slider | gr.Number)]
        choices = [control for control in controls if control not in texts + numbers]
        for triggers, delay, always in (
            ([text.submit for text in texts] + [button.click for button in buttons], 0, True),
            ([choice.change for choice in choices if self.live], 10, False),
            ([number.change for number in numbers if self.live], 200, False),  # let a drag come to rest
        ):
            if triggers:
                js = script("edited", self.name, delay, always)
                gr.on(triggers, None, controls, js=js, trigger_mode="multiple")
        if controls:
            self.view.select(None, controls, controls, js=script("fill", self.name), trigger_mode="multiple")

    def connect(self, service: Service, handler: Handler, buttons: Sequence[gr.Button] = ()) -> None:
        async def draw(request: str, visitor: gr.Request) -> str:
            settings: Settings = {}
            try:
                settings = parse(request)
                return stamped(await handler(service, settings, visitor.session_hash or ""))
            except (UserError, Downloading) as error:
                return stamped(await self._excuse(service, settings, error))

        self.wire(buttons)
        self.view.submit(
            draw,
            self.request,
            self.view,
            preprocess=False,
            postprocess=False,
            trigger_mode="always_last",
            **self.event_options,
        )

    @property
    def event_options(self) -> dict[str, Any]:
        return {
            "js": script("request", self.name),
            "api_name": f"{self.name}_view",
            "api_visibility": "private",
            "show_progress": "minimal",
            "show_progress_on": self.view,
            "concurrency_limit": MOST_AT_ONCE,
            "concurrency_id": self.name,
        }

    async def _excuse(self, service: Service, settings: Settings, error: Exception) -> str:
        """Shown in place of the view, which unlike a toast stays, and is escaped."""
        offline = {"model": catalog.OFFLINE_DEFAULT} if "model" in self.controls else None
        if isinstance(error, Downloading):
            total = (await service.facts.get(error.model)).download_bytes
            return render("downloading", form=self.name, download=error, total=total, offline=offline)
        return render(
            "problem",
            form=self.name,
            message=str(error),
            offline=offline if isinstance(error, Unreachable) else None,
            automatic=settings.get("model") == service.pool.default,
        )
