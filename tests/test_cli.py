import json
import subprocess
import sys

import pytest
from sacrebleu.metrics import CHRF

from seq2seq_core import Sampling, cli

COMMAND = [sys.executable, "-m", "seq2seq_core"]


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*args):
        monkeypatch.setattr(sys, "argv", ["seq2seq", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_translate_agrees_with_the_python_api(run, load):
    status, out, _ = run("translate", "I'm home.", "--model", "transformer", "--beam", 3, "--json")
    assert (status, json.loads(out)) == (0, load("transformer").translate("I'm home.", beam_size=3).to_json())
    expected = load("transformer").translate(
        "I'm home.", method=Sampling(0.8, seed=3, samples=4), prefix="Nous"
    )
    options = "--mbr", 4, "--temperature", 0.8, "--seed", 3, "--prefix", "Nous"
    assert run("translate", "I'm home.", "--model", "transformer", *options) == (0, expected.text + "\n", "")


def test_a_pipe_gives_one_line_for_each_line_even_past_a_bad_one(load):
    lines = ["\ufeffI am tired.".encode(), b"", b"word " * 400, b"caf\xe9", b"Go. Stop."]
    done = subprocess.run(
        [*COMMAND, "translate", "--model", "transformer"], input=b"\r\n".join(lines), capture_output=True
    )
    first, last = (result.text for result in load("transformer").translate(["I am tired.", "Go. Stop."]))
    assert done.stdout.decode().splitlines() == [first, "", "", "", last]
    too_long, not_utf8 = done.stderr.decode().splitlines()
    assert "line 3" in too_long and "limit is 256" in too_long
    assert "line 4" in not_utf8 and "UTF-8" in not_utf8
    assert done.returncode == 2


def test_a_typed_line_is_answered_before_the_next():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*COMMAND, "translate", "--model", "transformer", "--json"], **pipes) as process:
        for line in ("Hello", "Thanks."):
            print(line, file=process.stdin)
            assert json.loads(process.stdout.readline())["source"] == line


def test_evaluate_agrees_with_sacrebleu(run, load, tmp_path):
    english, french = (
        ["I am cold.", "The dog is sleeping in the garden."],
        ["J'ai très froid.", "Le chien dort dehors."],
    )
    for name, lines in (("en.txt", english), ("fr.txt", french)):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    files = (
        "--pairs",
        tmp_path / "en.txt",
        tmp_path / "fr.txt",
        "--html",
        tmp_path / "c.html",
        "--csv",
        tmp_path / "r.csv",
    )
    status, out, _ = run("evaluate", "--model", "transformer", "--json", *files)
    report, outputs = json.loads(out), [result.text for result in load("transformer").translate(english)]
    assert (status, report["sentences"]) == (0, 2)
    assert report["chrf"] == pytest.approx(CHRF().corpus_score(outputs, [french]).score)
    assert [(band["min_words"], band["max_words"], band["count"]) for band in report["by_length"]] == [
        (1, 4, 1),
        (5, 8, 1),
    ]
    assert "transformer" in (tmp_path / "c.html").read_text("utf-8")
    assert outputs[1] in (tmp_path / "r.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("translate Hi --beam 0", "from 1 to 32"),
        ("translate Hi --beam x", "--beam"),
        ("translate Hi --alpha nan", "Alpha"),
        ("translate Hi --top-k 5", "need --sample"),
        ("translate Hi --model nothing", "no model"),
        ("evaluate --set flores", "builtin or tatoeba"),
        ("evaluate --pairs nowhere.tsv", "nowhere.tsv"),
        ("evaluate --pairs a.csv --csv a.csv", "choose a new file"),
        ("train nothing --out x", "no recipe"),
        ("train book", "--out"),
        ("fly", "fly"),
    ],
)
def test_a_mistake_gives_one_line_and_status_2(run, args, message):
    status, out, error = run(*args.split())
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


def test_the_core_does_not_import_the_app_or_a_peer():
    code = (
        "import sys; from seq2seq_core import Translator, chrf; print({'gradio', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
