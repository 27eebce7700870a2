"""A real server on loopback, and two kinds of visitor. The tests and the benchmarks share them."""

import http.client
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen
    log_file: Path

    @property
    def log(self):
        return self.log_file.read_text("utf-8")

    def send(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=TIMEOUT_SECONDS)
        try:
            connection.request(method, path, body, headers or {"content-type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    @cached_property
    def events(self):
        """The index of each of the page's events, by name."""
        config = json.loads(self.send("GET", "/config")[1])
        return {event["api_name"]: event["id"] for event in config["dependencies"]}


@contextmanager
def serving(*arguments, **environment):
    """`seq2seq serve` in a process of its own, on the first free port."""
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "log").open("w") as log:
        command = [sys.executable, "-m", "seq2seq_core", "serve", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | environment)
        try:
            path, deadline = Path(log.name), time.monotonic() + TIMEOUT_SECONDS
            while not (ready := re.search(r"The app is at (\S+)/\n", path.read_text("utf-8"))):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"The server did not start:\n{path.read_text('utf-8')}")
                time.sleep(0.05)
            yield Server(ready[1], process, path)
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        # With none on PATH, Playwright uses its own, or says how to install one.
        browser = playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])
        try:
            yield browser
        finally:
            browser.close()


class Visitor:
    """Sends what the page sends, over plain HTTP."""

    def __init__(self, server):
        self.server, self.session = server, uuid.uuid4().hex

    def messages(self, event, *data):
        body = {"data": data, "fn_index": self.server.events[event], "session_hash": self.session}
        status, reply = self.server.send("POST", "/gradio_api/queue/join", json.dumps(body))
        if status != 200:
            raise RuntimeError(f"{event} was refused with {status}: {reply[:200]}")
        _, stream = self.server.send("GET", f"/gradio_api/queue/data?session_hash={self.session}")
        return [json.loads(line[5:]) for line in stream.splitlines() if line.startswith(b"data:")]

    def view(self, form, *more, **settings):
        """A form's HTML, once its event has ended."""
        messages = self.messages(f"{form}_view", json.dumps(settings), *more)
        [last] = [message for message in messages if message["msg"] == "process_completed"]
        if not last["success"]:
            raise RuntimeError(f"{form} failed: {last['output']}")
        return last["output"]["data"][0]

    def upload(self, name, content):
        """The value that the page's file box would then hold."""
        start = f'--cut\r\nContent-Disposition: form-data; name="files"; filename="{name}"\r\n\r\n'
        body = start.encode() + content + b"\r\n--cut--\r\n"
        kind = {"content-type": "multipart/form-data; boundary=cut"}
        status, reply = self.server.send("POST", "/gradio_api/upload", body, kind)
        if status != 200:
            raise RuntimeError(f"The upload was refused with {status}: {reply[:200]}")
        return [{"path": path, "meta": {"_type": "gradio.FileData"}} for path in json.loads(reply)]

    def stop(self):
        body = {"data": [], "session_hash": self.session}
        return self.server.send("POST", "/gradio_api/run/stop", json.dumps(body))[0]


def asks_again(html):
    """The seconds after which an unfinished view wants to be drawn again, or None."""
    found = re.search(r'data-again="([\d.]+)"', html)
    return float(found[1]) if found else None
