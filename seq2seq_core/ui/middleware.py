"""What the server does with a request before Gradio sees it."""

import asyncio
import gzip
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from gradio.routes import BUILD_PATH_LIB
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seq2seq_core.data.files import MB
from seq2seq_core.data.pairs import UPLOAD_LIMITS
from seq2seq_core.service.once import Once
from seq2seq_core.ui.charts import PLOTLY_JS

STATIC = Path(__file__).parent / "static"
REQUEST_BYTES = 1 * MB

# Gradio's routes that write a visitor's text to disk, fetch another site for a visitor, or count visits.
_UNUSED = re.compile(r"/gradio_api/(deep_link|proxy=|file[=/]\w+://|process_recording)|/monitoring", re.I)


@dataclass(frozen=True)
class Guard:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if _UNUSED.match(_path(scope)):
            return await PlainTextResponse("This app does not use that route.", 404)(scope, receive, send)
        # Gradio checks each uploaded file by itself, and reads any other body whole.
        limit = REQUEST_BYTES + (2 * UPLOAD_LIMITS.bytes if _path(scope) == "/gradio_api/upload" else 0)
        announced, received = int(Headers(scope=scope).get("content-length", 0)), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if max(announced, received) > limit:
                raise HTTPException(413, f"The request is larger than the limit of {limit / MB:g} MB.")
            message = await receive()
            received += len(message.get("body", b""))
            return message

        return await self.app(scope, receive_within_limit, send)


class CompressedAssets:
    """Serve scripts and styles, each compressed once.

    Gradio compresses them again for every visitor, which stops the server while a class opens the page.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._files = {f"/ui/{path.name}": path for path in (*STATIC.glob("*.js"), PLOTLY_JS)}
        for path in Path(BUILD_PATH_LIB).iterdir():
            if path.suffix in (".js", ".css"):
                self._files[f"/assets/{path.name}"] = path
        self._compressed: Once[tuple[bytes, str]] = Once(self._compress)
        self._compressed.start(f"/ui/{PLOTLY_JS.name}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (path := _path(scope)) not in self._files:
            return await self.app(scope, receive, send)
        request = Headers(scope=scope)
        body, tag = await self._compressed.get(path)
        # Gradio's file names hold a hash of their content. Ours do not, so a browser has to ask again.
        keep = "max-age=31536000, immutable" if path.startswith("/assets/") else "no-cache"
        headers = {"etag": tag, "cache-control": keep, "vary": "accept-encoding"}
        if request.get("if-none-match") == tag:
            return await Response(status_code=304, headers=headers)(scope, receive, send)
        if "gzip" in request.get("accept-encoding", ""):
            headers["content-encoding"] = "gzip"
        else:
            body = await asyncio.to_thread(gzip.decompress, body)
        kind = "text/css" if path.endswith(".css") else "text/javascript"
        return await Response(body, headers=headers, media_type=kind)(scope, receive, send)

    def _compress(self, path: str) -> tuple[bytes, str]:
        content = self._files[path].read_bytes()
        return gzip.compress(content, 4), f'"{hashlib.sha256(content).hexdigest()[:16]}"'


def _path(scope: Scope) -> str:
    return scope["path"].removeprefix(scope.get("root_path", ""))
