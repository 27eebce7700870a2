"""A stand-in for the Hugging Face Hub on loopback, with the routes that the real client uses."""

import base64
import hashlib
import json
import os
import re
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from huggingface_hub import constants

TOKEN, USER = "hf_stand_in", "ada"


def git_hash(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def is_large(name):
    return name.endswith(".safetensors")


def etag(name, content):
    return hashlib.sha256(content).hexdigest() if is_large(name) else git_hash(content)


@dataclass
class Repo:
    files: dict[str, bytes] = field(default_factory=lambda: {".gitattributes": b""})
    private: bool = False
    revision: str | None = None
    hardware: str = "cpu-basic"
    sleep: int | None = None
    stages: list[str] = field(default_factory=lambda: ["NO_APP_FILE"])  # one a poll; the last one stays

    @property
    def sha(self):
        return self.revision or git_hash(repr({n: etag(n, c) for n, c in self.files.items()}).encode())


class Refusal(Exception):
    def __init__(self, status, message, code=""):
        self.reply = status, {"error": message}, {"X-Error-Code": code}


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models: dict[str, Repo] = {}
        self.spaces: dict[str, Repo] = {}
        self.blobs: dict[str, bytes] = {}
        self.requests: list[tuple[str, str]] = []
        self.pays = True
        self.outcome = "RUNNING"  # of the next build
        self.logs = {"build": [], "run": []}
        self.card_errors: list[str] = []
        self.spoil = lambda name, content: content  # what a download really sends

    @property
    def writes(self):
        return [path for method, path in self.requests if method in ("POST", "PUT")]

    def rebuild(self, space):
        """As on the Hub, the old stage shows for a moment longer."""
        space.stages = [space.stages[-1]] * 2 + ["BUILDING", "APP_STARTING", self.outcome]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def respond(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append((self.command, path))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.logged_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        try:
            status, content, headers = self.route(path)
        except Refusal as refusal:
            status, content, headers = refusal.reply
        if not isinstance(content, bytes):
            content, headers = json.dumps(content).encode(), {"Content-Type": "application/json"} | headers
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = respond

    def route(self, path):
        repo, space = r"/api/(model|space)s/([^/]+/[^/]+)", r"/api/spaces/([^/]+/[^/]+)"
        routes = {
            "/": dict,
            "/api/whoami-v2": self.whoami,
            "/api/validate-yaml": self.validate,
            "/api/repos/create": self.create,
            "/api/spaces/hardware": self.prices,
            repo + r"(?:/revision/\w+)?": self.info,
            repo + r"/tree/\w+": self.tree,
            repo + "/preupload/main": self.preupload,
            repo + "/commit/main": self.commit,
            space + "/runtime": self.runtime,
            space + "/(hardware|sleeptime|restart)": self.change,
            space + "/logs/(build|run)": self.log,
            r".*\.git/info/lfs/objects/batch": self.batch,
            r"/blobs/(\w+)": self.upload,
            r"/([^/]+/[^/]+)/resolve/(\w+)/(.+)": self.download,
        }
        for pattern, answer in routes.items():
            if match := re.fullmatch(pattern, path):
                reply = answer(*match.groups())
                return reply if isinstance(reply, tuple) else (200, reply, {})
        raise Refusal(404, f"The stand-in has no route {path}")

    def find(self, kind, name):
        repo = getattr(self.server, f"{kind}s").get(name)
        if repo is None or (repo.private and not self.logged_in):
            raise Refusal(404 if self.logged_in else 401, "Repository not found", "RepoNotFound")
        return repo

    def may_write(self, name):
        if not name.startswith(self.whoami()["name"] + "/"):
            raise Refusal(403, "You don't have the rights to this namespace")

    def charge(self):
        if not self.server.pays:
            raise Refusal(402, "A subscription is required")

    def whoami(self):
        if not self.logged_in:
            raise Refusal(401, "Invalid credentials in Authorization header")
        return {"name": USER}

    def validate(self):
        errors = [{"message": message} for message in self.server.card_errors]
        return 400 if errors else 200, {"errors": errors}, {}

    def prices(self):
        offer = {"name": "t4-small", "prettyName": "T4", "cpu": "4 vCPU", "ram": "15 GB"}
        return [offer | {"unitCostMicroUSD": 6667, "unitCostUSD": 0.006667, "unitLabel": "minute"}]

    def create(self):
        asked = json.loads(self.body)
        name, is_space = f"{asked['organization']}/{asked['name']}", asked.get("type") == "space"
        self.may_write(name)
        repos = self.server.spaces if is_space else self.server.models
        url = {"url": f"{self.server.url}/{'spaces/' * is_space}{name}"}
        if name in repos:
            return 409, url | {"error": "You already created this repo"}, {}
        if is_space:
            self.charge()
        repos[name] = Repo(
            private=asked.get("visibility") == "private",
            hardware=asked.get("hardware", "cpu-basic"),
            sleep=asked.get("sleepTimeSeconds"),
        )
        return url

    def info(self, kind, name):
        repo = self.find(kind, name)
        return {"id": name, "sha": repo.sha, "private": repo.private}

    def tree(self, kind, name):
        files = self.find(kind, name).files
        return [{"type": "file", "path": n, "size": len(c), "oid": git_hash(c)} for n, c in files.items()]

    def preupload(self, kind, name):
        self.may_write(name)
        files = self.find(kind, name).files
        return {
            "files": [
                {
                    "path": path,
                    "uploadMode": "lfs" if is_large(path) else "regular",
                    "shouldIgnore": False,
                    "oid": etag(path, files[path]) if path in files else None,
                }
                for path in (file["path"] for file in json.loads(self.body)["files"])
            ]
        }

    def batch(self):
        blobs = json.loads(self.body)["objects"]
        for blob in blobs:
            blob["actions"] = {"upload": {"href": f"{self.server.url}/blobs/{blob['oid']}"}}
        return {"objects": blobs}

    def upload(self, oid):
        self.server.blobs[oid] = self.body
        return {}

    def commit(self, kind, name):
        self.may_write(name)
        repo = self.find(kind, name)
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                repo.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                repo.files[value["path"]] = self.server.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del repo.files[value["path"]]
        if repo.stages != ["PAUSED"]:
            self.server.rebuild(repo)
        return {"commitUrl": f"{self.server.url}/{name}/commit/{repo.sha}", "commitOid": repo.sha}

    def runtime(self, name):
        space = self.find("space", name)
        stage = space.stages.pop(0) if len(space.stages) > 1 else space.stages[0]
        hardware = {"current": space.hardware if stage == "RUNNING" else None, "requested": space.hardware}
        return {"stage": stage, "hardware": hardware, "gcTimeout": space.sleep}

    def change(self, name, what):
        self.may_write(name)
        space, asked = self.find("space", name), json.loads(self.body or "{}")
        if what == "hardware":
            self.charge()
            space.hardware, space.sleep = asked["flavor"], asked.get("sleepTimeSeconds")
        if what == "sleeptime":
            space.sleep = asked["seconds"]
        else:
            self.server.rebuild(space)
        return self.runtime(name)

    def log(self, name, which):
        return "".join(f"data: {json.dumps({'data': line})}\n\n" for line in self.server.logs[which]).encode()

    def download(self, name, revision, path):
        repo = self.find("model", name)
        if revision not in ("main", repo.sha):
            raise Refusal(404, "Revision not found", "RevisionNotFound")
        if path not in repo.files:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        content = repo.files[path]
        sent = content if self.command == "HEAD" else self.server.spoil(path, content)
        return 200, sent, {"X-Repo-Commit": repo.sha, "ETag": f'"{etag(path, content)}"'}


def point_client_at(url, monkeypatch, home):
    """The client reads its settings once, on import. Processes that a test starts read the variables."""
    for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING"))]:
        monkeypatch.delenv(name)
    variables = {"HF_ENDPOINT": url, "HF_HOME": str(home), "HF_HUB_DISABLE_XET": "1", "no_proxy": "127.0.0.1"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings = {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HOME": str(home),
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_TOKEN_PATH": str(home / "token"),
        "HF_STORED_TOKENS_PATH": str(home / "stored_tokens"),
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_OFFLINE": False,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)


@contextmanager
def running(monkeypatch, home):
    with FakeHub() as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        point_client_at(hub.url, monkeypatch, home)
        yield hub
        hub.shutdown()


@contextmanager
def out_of_reach(how, monkeypatch, home):
    """A Hub that is "refused" or "hanging", or a client that is "offline"."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if how == "hanging":
            port.listen()  # connections are made, and never answered
        point_client_at(f"http://127.0.0.1:{port.getsockname()[1]}", monkeypatch, home)
        if how == "offline":
            monkeypatch.setenv("HF_HUB_OFFLINE", "1")
            monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        yield
