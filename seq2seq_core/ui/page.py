"""The page as a whole: its header, its tabs and its look."""

import os

import gradio as gr
from gradio.themes import Font, LocalFont

from seq2seq_core import runtime
from seq2seq_core.service import Service
from seq2seq_core.ui import api, compare, evaluate, inspect, models, translate
from seq2seq_core.ui.forms import script, static_view
from seq2seq_core.ui.render import render

TITLE = "seq2seq: see how neural translation works"
TABS = {
    "translate": translate.build,
    "compare": compare.build,
    "inspect": inspect.build,
    "evaluate": evaluate.build,
    "models": models.build,
}
KEEP_FILES_SECONDS = 3600

FONTS: list[Font | str] = [LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"]
THEME = gr.themes.Default(primary_hue="blue", neutral_hue="slate", font=FONTS).set(
    button_primary_background_fill="#0b63a5",
    button_primary_background_fill_hover="#095187",
    button_primary_background_fill_dark="#1d74b8",
    button_primary_background_fill_hover_dark="#2a86cd",
    block_shadow="none",
    block_padding="8px 10px",
    layout_gap="10px",
)


def missing_gpu() -> str | None:
    """A GPU Space is billed whether or not JAX finds the GPU."""
    hardware = os.environ.get("ACCELERATOR", "none")
    wants_gpu = os.environ.get("SPACE_ID") and hardware.lower() not in ("", "none") and "cpu" not in hardware
    if wants_gpu and runtime.device_name() == "CPU":
        return (
            f"This Space has GPU hardware ({hardware}), but JAX found no GPU and is running on the CPU. "
            "Deploy it again with --hardware, so that it installs CUDA JAX."
        )
    return None


def build(service: Service) -> gr.Blocks:
    with gr.Blocks(
        title=TITLE, analytics_enabled=False, fill_width=True, delete_cache=(300, KEEP_FILES_SECONDS)
    ) as app:
        header = static_view(render("header", device=runtime.device_name(), warning=missing_gpu()), "start")
        with gr.Tabs() as tabs:
            for name, build_tab in TABS.items():
                with gr.Tab(name.capitalize(), id=name):
                    build_tab(service)
        header.select(None, outputs=tabs, js=script("selectedTab", list(TABS)))
        api.build(service)
    return app
