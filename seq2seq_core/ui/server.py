"""Start and stop the web server, with the settings that make it safe for a class or for strangers."""

import atexit
import gc
import logging
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import gradio as gr
from starlette.middleware import Middleware

from seq2seq_core import runtime
from seq2seq_core.data.pairs import UPLOAD_LIMITS
from seq2seq_core.errors import UserError
from seq2seq_core.service import Service, warmup
from seq2seq_core.ui import page
from seq2seq_core.ui.middleware import STATIC, CompressedAssets, Guard

MOST_QUEUED = 500  # past this, Gradio tells a visitor that the app is busy
MOST_RUNNING = 400  # the handlers are coroutines, so these are not threads
MOST_SESSIONS = 300  # Gradio keeps each one's last outputs; nothing is lost when it drops one


def run(service: Service, host: str | None, port: int | None) -> None:
    log = logging.getLogger("seq2seq_core")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    log.info(page.missing_gpu() or f"Running on {runtime.device_name()}.")
    # Gradio would otherwise summarise its last 10,000 events with pandas after every event.
    os.environ["GRADIO_ANALYTICS_CACHE_FREQUENCY"] = str(2**62)
    with _private_files():
        app = page.build(service).queue(max_size=MOST_QUEUED)
        _launch(app, host or ("0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1"), port)
        _tune_for_a_class(app)
        warmup.start(service)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the files are removed
        app.block_thread()
    # A background thread may be inside XLA, which aborts the process if Python shuts down around it.
    sys.stdout.flush()
    atexit.register(os._exit, 0)


def _tune_for_a_class(app: gr.Blocks) -> None:
    # For each new visitor Gradio inspects every component's signature again, which takes longer than a
    # translation. The components never change, so each can answer with a copy.
    for block in app.blocks.values():
        block.get_config = block.get_config().copy  # type: ignore[method-assign, assignment]
    gc.freeze()  # or each full collection pauses to walk through all of JAX and Gradio
    sys.setswitchinterval(0.001)  # a request changes threads often, and waits this long behind busy ones


@contextmanager
def _private_files() -> Iterator[None]:
    """Uploads and downloads go in a folder that only this user can read, and that ends with the server."""
    parent = os.environ.get("GRADIO_TEMP_DIR")
    if parent:
        os.makedirs(parent, exist_ok=True)  # noqa: PTH103 (it is a string on both sides)
    with tempfile.TemporaryDirectory(prefix="seq2seq-", dir=parent, ignore_cleanup_errors=True) as folder:
        os.environ["GRADIO_TEMP_DIR"] = folder
        yield


def _launch(app: gr.Blocks, host: str, port: int | None) -> None:
    try:
        _, url, _ = app.launch(
            server_name=host,
            server_port=port,
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            theme=page.THEME,
            css_paths=sorted(STATIC.glob("*.css")),
            favicon_path=STATIC / "icon.svg",
            footer_links=["api", "settings"],
            ssr_mode=False,
            run_history=False,
            enable_monitoring=False,
            mcp_server=False,
            max_threads=MOST_RUNNING,
            state_session_capacity=MOST_SESSIONS,
            max_file_size=UPLOAD_LIMITS.bytes,
            app_kwargs={"middleware": [Middleware(Guard), Middleware(CompressedAssets)]},
        )
    except OSError as error:
        where = f"{host}, port {port}" if port else host
        raise UserError(
            f"Cannot listen on {where}: it is in use, or is not this computer's address."
        ) from error
    print(f"The app is at {url}", flush=True)
