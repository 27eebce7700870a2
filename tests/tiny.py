"""Models small enough to build in a test."""

import jax
import numpy as np
from flax import nnx

from seq2seq_core.models import ARCHITECTURES

_ATTENTIVE = {"width": 16, "heads": 2, "hidden": 24, "encoder_layers": 1, "decoder_layers": 2}
TINY = {
    "gru": {"width": 16, "hidden": 24},
    "gru-attention": {"width": 16, "hidden": 24, "attention": 8},
    "ssm": _ATTENTIVE,
    "transformer": _ATTENTIVE,
    "t5": _ATTENTIVE,
}


def tiny_model(name, vocab=40):
    """Every weight is random, also those that start at zero, so that none can hide a fault."""
    architecture, rng = ARCHITECTURES[name], np.random.default_rng(0)
    model = nnx.eval_shape(lambda: architecture.build(architecture.config(**TINY[name]), vocab, nnx.Rngs(0)))
    nnx.update(model, jax.tree.map(lambda x: jax.device_put(rng.normal(0, 0.3, x.shape)), nnx.state(model)))
    return model
