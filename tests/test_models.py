import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from seq2seq_core.models import ARCHITECTURES, State, ssm, t5
from seq2seq_core.models.adapters import AdapterConfig, Added, add_adapters, merge_adapters
from seq2seq_core.models.layers import enable_dropout
from seq2seq_core.models.linear import matmul
from seq2seq_core.text.tokenizer import T5_SPARE, T5_UNKNOWN
from tests.tiny import TINY, tiny_model

SOURCE = np.array([[5, 9, 4, 7, 1], [8, 1, 0, 0, 0]])
TARGET = np.array([[2, 6, 11, 3, 12, 5], [2, 4, 4, 9, 8, 7]])
forward = jax.jit(lambda model, source, target: model(source, target)[0])


@pytest.fixture(scope="module", params=list(ARCHITECTURES))
def model(request):
    return tiny_model(request.param)


def test_every_architecture_has_a_tiny_form():
    assert TINY.keys() == ARCHITECTURES.keys()


def test_steps_equal_teacher_forcing_however_the_beams_are_shuffled(model):
    step = jax.jit(lambda model, tokens, state: model.decoder(tokens[..., None], state))
    rng, rows = np.random.default_rng(0), np.arange(2)[:, None]
    state, history = jax.jit(lambda model: model.start(SOURCE, 3, 8))(model), np.zeros((2, 3, 0), int)
    for _ in range(6):
        tokens = rng.integers(2, 20, (2, 3))
        history = np.concatenate([history, tokens[..., None]], axis=-1)
        logits, state = step(model, tokens, state)
        padded = np.pad(history.reshape(6, -1), ((0, 0), (0, 6 - history.shape[-1])))
        whole = forward(model, SOURCE.repeat(3, axis=0), padded)[:, history.shape[-1] - 1]
        np.testing.assert_allclose(logits.reshape(6, -1), whole, atol=1e-4)
        parents = rng.integers(0, 3, (2, 3))
        history = history[rows, parents]
        state = State(jax.tree.map(lambda x, parents=parents: x[rows, parents], state.per_beam), state.shared)


def test_padding_and_neighbours_change_nothing(model):
    short, long = (forward(model, np.pad(SOURCE, ((0, 0), (0, width - 5))), TARGET) for width in (8, 32))
    np.testing.assert_allclose(short, long, atol=1e-4)
    np.testing.assert_allclose(short[1:], forward(model, SOURCE[1:, :2], TARGET[1:]), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "grows"), [("gru", False), ("ssm", False), ("gru-attention", True), ("transformer", True)]
)
def test_only_attention_lets_the_state_grow_with_the_source(name, grows):
    def size(length):
        state = jax.eval_shape(lambda: tiny_model(name).start(jnp.ones((1, length), int), 1, 8))
        return sum(leaf.size for leaf in jax.tree.leaves(state))

    assert (size(30) > size(3)) == grows


def test_the_unrolled_recurrence_is_the_recurrence():
    rng = np.random.default_rng(0)
    q, k, v = rng.normal(size=(3, 2, 7, 4))
    log_decay, start = -rng.random((2, 7)), rng.normal(size=(2, 4, 4))
    y, last = ssm.recur(q, k, v, log_decay, start)
    matrix = start
    for t in range(7):
        matrix = np.exp(log_decay[:, t, None, None]) * matrix + k[:, t, :, None] * v[:, t, None, :]
        np.testing.assert_allclose(y[:, t], (q[:, t, :, None] * matrix).sum(axis=1), atol=1e-4)
    np.testing.assert_allclose(last, matrix, atol=1e-4)


def test_dropout_is_off_until_enabled_and_then_follows_its_key():
    def logits(seed):
        model = tiny_model("transformer")
        if seed is not None:
            enable_dropout(model, jax.random.key(seed))
        return forward(model, SOURCE, TARGET)

    assert np.array_equal(logits(1), logits(1))
    assert not np.allclose(logits(1), logits(2))
    assert not np.allclose(logits(1), logits(None))


def test_the_written_out_gradient_is_the_automatic_one():
    x, w = (np.random.default_rng(0).normal(size=shape) for shape in ((2, 3, 4), (4, 5)))
    ours, automatic = (
        jax.grad(lambda x, w, f=f: jnp.sin(f(x, w)).sum(), (0, 1))(x, w) for f in (matmul, jnp.matmul)
    )
    for found, expected in zip(ours, automatic, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(6, 4, 9), (6, 9, 4)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.15)])
def test_the_written_out_gradient_of_a_product_is_the_usual_one(shape, dtype, tolerance):
    rng, (rows, inputs, outputs) = np.random.default_rng(0), shape
    x, w, g = (
        rng.standard_normal(s, np.float32) for s in ((rows, inputs), (inputs, outputs), (rows, outputs))
    )
    for_x, for_w = jax.jit(jax.grad(lambda x, w: (matmul(x, w, dtype) * g).sum(), (0, 1)))(x, w)
    np.testing.assert_allclose(for_x, g @ w.T, atol=tolerance)
    np.testing.assert_allclose(for_w, x.T @ g, atol=tolerance)


def test_t5_buckets_are_exact_nearby_and_shared_far_off():
    offsets = np.array([-500, -128, -16, -8, -7, 0, 1, 7, 8, 16, 500])
    assert t5.bucket_of(offsets, causal=False).tolist() == [15, 15, 10, 8, 7, 0, 17, 23, 24, 26, 31]
    assert t5.bucket_of(offsets, causal=True).tolist() == [31, 31, 16, 8, 7, 0, 0, 0, 0, 0, 0]


def test_adapters_start_as_the_base_and_merge_without_a_change():
    model, target = tiny_model("t5"), np.where(TARGET == 4, T5_SPARE + 1, TARGET)
    before = forward(model, SOURCE, TARGET)
    add_adapters(model, AdapterConfig(2, "œë"), nnx.Rngs(0))
    fresh = forward(model, SOURCE, TARGET)
    np.testing.assert_allclose(fresh[..., :T5_SPARE], before[..., :T5_SPARE], atol=1e-5)
    np.testing.assert_allclose(fresh[..., T5_SPARE], before[..., T5_UNKNOWN], atol=1e-5)

    rng = np.random.default_rng(0)
    nnx.update(model, jax.tree.map(lambda x: x + 0.05 * rng.normal(size=x.shape), nnx.state(model, Added)))
    adapted = forward(model, SOURCE, target)
    merge_adapters(model)
    assert not jax.tree.leaves(nnx.state(model, Added))
    np.testing.assert_allclose(forward(model, SOURCE, target), adapted, atol=1e-4)
