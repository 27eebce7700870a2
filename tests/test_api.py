"""The running server, as a program that calls it sees it."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

from seq2seq_core import catalog, chrf
from seq2seq_core.data.pairs import UPLOAD_LIMITS
from tests.browser.harness import Visitor, serving

ENGLISH = "My brother sings in the kitchen."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def server(folder):
    """A student's own model, on a GPU Space that has no GPU. The host keeps it on loopback."""
    shutil.copytree(catalog.SHIPPED / "gru", folder / "my model")
    space = {"SPACE_ID": "someone/app", "ACCELERATOR": "t4-small", "JAX_PLATFORMS": "cpu"}
    arguments = "--model", folder / "my model", "--host", "127.0.0.1"
    with serving(*arguments, GRADIO_TEMP_DIR=str(folder / "files"), **space) as running:
        yield running
    assert running.process.returncode == 0
    assert not [path for path in (folder / "files").rglob("*") if path.is_file()]


@pytest.fixture(scope="module")
def call(server):
    client = Client(server.url, verbose=False, analytics_enabled=False)
    yield lambda name, *arguments: client.predict(*arguments, api_name=name)
    client.close()


def test_translate_gives_the_command_lines_object_and_chrf(call, load):
    expected = load("transformer").translate(ENGLISH, beam_size=3)
    found = call("/translate", ENGLISH, "transformer", 3, "Non.\nMon frère chante.")
    assert found.items() >= expected.to_json().items()
    assert found["chrf"] == chrf(expected.text, ["Non.", "Mon frère chante."])
    assert call("/translate", ENGLISH, "transformer", 3, " ")["chrf"] is None


def test_compare_gives_a_column_for_each_system(call, load):
    columns = [{"model": "transformer", "beam_size": 1}, {"model": "gru", "beam_size": 5}]
    found = call("/compare", ENGLISH, columns, "")["columns"]
    expected = [load(c["model"]).translate(ENGLISH, beam_size=c["beam_size"]).text for c in columns]
    assert [column["text"] for column in found] == expected


def test_explain_gives_a_verdict_that_follows_from_its_scores(call):
    output = call("/translate", ENGLISH, "transformer", 5, "")["text"]
    assert call("/explain", ENGLISH, "transformer", 5, output)["verdict"] == "match"
    found = call("/explain", ENGLISH, "transformer", 5, "Il pleut des cordes.")
    assert found["verdict"] == "model error"
    assert found["reference_score"] < found["output_score"]
    assert all(sum(node["fate"] != "pruned" for node in step) <= 5 for step in found["trace"])


def test_nothing_and_none_are_not_errors(call):
    assert call("/translate", None, None, None, None)["text"] == ""


@pytest.mark.parametrize(
    ("endpoint", "arguments", "message"),
    [
        ("/translate", ["a" * 20_001, "gru", 5, ""], "limit is 20,000"),
        ("/translate", ["word " * 300, "gru", 5, ""], "limit is 256"),
        ("/translate", ["Go.", "gru", 33, ""], "from 1 to 32"),
        ("/translate", ["Go.", "gru", 2.5, ""], "whole number"),
        ("/translate", ["Go.", "gru", 5, "Va !\n" * 21], "limit is 20"),
        ("/translate", [["Go."], "gru", 5, ""], "must be text"),
        ("/translate", ["Go.", str(catalog.SHIPPED / "gru"), 5, ""], "There is no model"),
        ("/translate", ["Go.", "<b>x</b>", 5, ""], "&lt;b&gt;x"),
        ("/compare", ["Go.", [{"model": "gru"}] * 5, ""], "1 to 4"),
        ("/compare", ["Go.", ["gru"], ""], "must be an object"),
        ("/compare", ["Go.", [{"beam": 2}], ""], "not 'beam'"),
        ("/explain", ["???", "gru", 5, ""], "no English"),
    ],
)
def test_a_refusal_names_its_cause(call, endpoint, arguments, message):
    with pytest.raises(AppError, match=message):
        call(endpoint, *arguments)


@pytest.mark.parametrize("form", ["translate", "chart", "compare", "sweep", "finder", "inspect"])
@pytest.mark.parametrize("junk", [None, -1, 1e99, "²:²", "\ud83d", ["x"], {"text": 1}])
def test_the_pages_own_events_survive_any_setting(server, form, junk):
    good = {"text": "Go.", "set": "builtin", "unit": "words", "count": 1, "sweep": True, "kind": None}
    keys = "text reference model method beam_size alpha prefix sentence alternative curves current set unit"
    for key in [*keys.split(), "count", "model1", "method1", "beam_size1", "of", "kind", "number"]:
        assert isinstance(Visitor(server).view(form, **good | {key: junk}), str)
    assert "Traceback" not in server.log


def test_visitors_who_press_together_each_get_their_own_answer(server):
    def ask(number):
        return Visitor(server).view("translate", text=f"Write to pupil{number}@example.org.")

    with ThreadPoolExecutor(20) as threads:
        views = list(threads.map(ask, range(20)))
    for number, view in enumerate(views):
        assert [other for other in range(20) if f"pupil{other}@" in view] == [number]


def test_an_own_model_is_in_every_tab_without_its_path(server, folder, call, load):
    config = server.send("GET", "/config")[1].decode()
    lists = [c["props"] for c in json.loads(config)["components"] if c["props"].get("label") == "Model"]
    assert len(lists) == 10 and all(["my-model", "my-model"] in props["choices"] for props in lists)
    assert "my-model" in Visitor(server).view("models")
    assert str(folder / "my model") not in config
    assert call("/translate", ENGLISH, "my-model", 5, "")["text"] == load("gru").translate(ENGLISH).text


def test_a_gpu_space_on_a_cpu_says_so_and_nothing_is_tracked(server):
    config = json.loads(server.send("GET", "/config")[1])
    assert "found no GPU" in server.log and "found no GPU" in json.dumps(config)
    assert not config["analytics_enabled"] and not config["run_history"]
    visitor = Visitor(server)
    visitor.view("translate", text="A secret.")
    assert server.send("GET", f"/gradio_api/deep_link?session_hash={visitor.session}")[0] == 404
    assert server.send("GET", f"/gradio_api/file={server.url}/config")[0] == 404


def test_uploads_and_requests_have_limits_and_a_server_file_is_not_an_upload(server, folder):
    visitor = Visitor(server)
    with pytest.raises(RuntimeError, match="413"):
        visitor.upload("large.tsv", b"a" * (UPLOAD_LIMITS.bytes + 1))
    assert server.send("POST", "/gradio_api/queue/join", headers={"content-length": "2000000"})[0] == 413
    files = visitor.upload("rows.tsv", b"Go.\tVa !\n" * (UPLOAD_LIMITS.rows + 1))
    assert "limit is 20,000" in visitor.view("evaluate", files, set="upload", count=1)
    (folder / "private.tsv").write_text("Go.\tVa !\n")
    with pytest.raises(RuntimeError, match="failed"):
        visitor.view("evaluate", [files[0] | {"path": str(folder / "private.tsv")}], set="upload", count=1)


def test_a_port_in_use_is_one_line_and_status_2(server):
    command = [
        sys.executable,
        "-m",
        "seq2seq_core",
        "serve",
        "--model",
        "gru",
        "--port",
        str(urlsplit(server.url).port),
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot listen on 127.0.0.1, port")
