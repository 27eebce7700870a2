"""One training step, against the same step with JAX's own product and gradient."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from seq2seq_core.data.batches import Batch
from seq2seq_core.models import linear
from seq2seq_core.models.adapters import AdapterConfig, Added, add_adapters
from seq2seq_core.text.tokenizer import T5_SPARE
from seq2seq_core.training.recipe import Recipe
from seq2seq_core.training.step import Learner
from tests.tiny import TINY, tiny_model


def moves(name):
    """How far one step moves each matrix."""
    model, rng, recipe = tiny_model(name), np.random.default_rng(0), Recipe("gru")
    batch = Batch(*rng.integers(3, 40, (2, 16, 6), np.int32))
    if name == "t5":
        add_adapters(model, AdapterConfig(2, "œë"), nnx.Rngs(0))
        nnx.update(model, jax.tree.map(lambda x: rng.normal(0, 0.3, x.shape), nnx.state(model, Added)))
        batch.target[:2, 0] = T5_SPARE, T5_SPARE + 1
    learner = Learner(model, recipe, 2, Added if name == "t5" else nnx.Param)
    before = jax.tree.map(np.array, learner.state["weights"])
    learner.step(batch, 0, 1.0)
    return {key: np.array(w) - before[key] for key, w in learner.state["weights"].items() if w.ndim == 2}


@pytest.mark.parametrize("name", TINY)
def test_a_step_moves_every_matrix_as_automatic_differentiation_would(name, monkeypatch):
    """A gradient can be right, and still reach the optimizer scrambled by its layout in memory."""
    ours = moves(name)
    monkeypatch.setattr(linear, "_matmul", lambda dtype, x, w: jnp.dot(x, w))
    for key, expected in moves(name).items():
        assert np.linalg.norm(ours[key] - expected) < 0.02 * np.linalg.norm(expected), key
