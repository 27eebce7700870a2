import json
import shutil

import numpy as np
import pytest
import safetensors.numpy

from seq2seq_core import Translator, UserError, catalog, checkpoint


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(catalog.SHIPPED / "gru", tmp_path / "copy")


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | changes))


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
@pytest.mark.parametrize("share", [0, 0.5, None])
def test_a_truncated_or_missing_file_is_named(folder, name, share):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if share is not None:
        (folder / name).write_bytes(content[: int(len(content) * share)])
    with pytest.raises(UserError, match=f"{name} is {'missing' if share is None else 'truncated'}"):
        Translator.load(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 2, "novelty": 1}, "config.json has format version 2, newer"),
        ({"format_version": None}, "not a checkpoint of this package"),
        ({"model": {"hidden": 100}}, "model.safetensors does not fit"),
        ({"architecture": "lstm"}, "no architecture 'lstm'"),
    ],
)
def test_a_config_that_does_not_fit_is_explained(folder, changes, message):
    edit_config(folder, **changes)
    with pytest.raises(UserError, match=message):
        Translator.load(folder)


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(UserError, match="no model 'transfomer'.*transformer"):
        Translator.load("transfomer")


def test_identity_follows_the_weights_and_not_the_folder(folder):
    entry = catalog.find("gru")
    assert checkpoint.identity(entry.config, folder) == checkpoint.identity(entry.config, entry.folder)
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    weights["decoder.output.bias"] = weights["decoder.output.bias"] + np.float16(1)
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    assert checkpoint.identity(entry.config, folder) != checkpoint.identity(entry.config, entry.folder)


def test_the_shipped_models_keep_to_their_sizes():
    sizes = [(catalog.SHIPPED / name / "model.safetensors").stat().st_size for name in catalog.CLASSROOM]
    assert max(sizes) < 10_000_000
    assert max(sizes) < 1.2 * min(sizes)
    assert sum(path.stat().st_size for path in (catalog.SHIPPED / "t5-tuned").iterdir()) < 5_000_000
