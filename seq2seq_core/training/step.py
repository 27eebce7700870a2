"""One training step: the masked loss, its gradient, and the update, on every device there is."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax.sharding import NamedSharding, PartitionSpec
from jaxtyping import Array, Float, Int

from seq2seq_core.checkpoint import named
from seq2seq_core.data.batches import Batch
from seq2seq_core.decoding.scoring import shift_right
from seq2seq_core.models.interface import EncoderDecoder
from seq2seq_core.models.layers import Embedding, enable_dropout
from seq2seq_core.models.linear import Linear
from seq2seq_core.text.tokenizer import PAD
from seq2seq_core.training.recipe import Recipe

WARM_UP = 0.03  # of the run


class Loss(NamedTuple):
    total: Float[Array, ""]  # cross-entropy summed over the real tokens, without smoothing
    tokens: Int[Array, ""]


def masked_loss(
    logits: Float[Array, "batch target vocab"], target: Int[Array, "batch target"], smoothing: float = 0.0
) -> tuple[Float[Array, ""], Loss]:
    """Cross-entropy averaged over the tokens that are not padding, and the plain sum for reporting.

    Label smoothing moves a share of each target's probability to the whole vocabulary.
    """
    real = target != PAD
    normalizer = jax.nn.logsumexp(logits, axis=-1)
    # Comparing with every id picks the right logit with no scatter in the gradient.
    right = jnp.where(target[..., None] == jnp.arange(logits.shape[-1]), logits, 0).sum(axis=-1)
    smoothed = normalizer - (1 - smoothing) * right - smoothing * logits.mean(axis=-1)
    return (smoothed * real).sum() / real.sum(), Loss(((normalizer - right) * real).sum(), real.sum())


def make_optimizer(recipe: Recipe) -> optax.GradientTransformation:
    """Its updates are for a learning rate of 1; the step scales them."""
    if recipe.optimizer == "adam":
        rule = optax.adamw(1.0, weight_decay=recipe.weight_decay)
    else:
        # Muon evens out the directions of a matrix's update. Embeddings and vectors are left to Adam.
        def layer_matrices(params: Any) -> Any:
            return jax.tree.map_with_path(
                lambda path, _: optax.contrib.MuonDimensionNumbers() if "kernel" in str(path) else None,
                params,
            )

        rule = optax.contrib.muon(
            1.0,
            weight_decay=recipe.weight_decay,
            consistent_rms=0.2,
            muon_weight_dimension_numbers=layer_matrices,
        )
    return optax.chain(optax.clip_by_global_norm(recipe.clip_norm), rule)


def learning_rate(recipe: Recipe, progress: float) -> float:
    """`progress` runs from 0 to 1 over the whole run."""
    if recipe.schedule == "constant":
        return recipe.learning_rate
    return recipe.learning_rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


class Learner:
    """A model's trainable weights and its optimizer's state.

    Every device holds all of both and takes a share of each batch's rows. The compiler adds the sums across
    devices, so nothing here changes between one device, several, and several hosts.
    """

    def __init__(self, model: EncoderDecoder, recipe: Recipe, start: int, trained: type = nnx.Param) -> None:
        self._recipe, self._start = recipe, start
        mesh = jax.sharding.Mesh(np.array(jax.devices()), ("batch",))
        self._everywhere, self._by_rows = (
            NamedSharding(mesh, PartitionSpec()),
            NamedSharding(mesh, PartitionSpec("batch")),
        )
        parts: Any = nnx.split(model, trained, ...)
        self._graph, params, frozen = parts
        self._trees: Any = jax.tree.structure(params), jax.tree.structure(frozen)
        self._frozen = self._place(jax.tree.leaves(frozen), self._everywhere)
        self._optimizer = make_optimizer(recipe)

        # Flat dictionaries of arrays are quick to pass to compiled code, and their names outlast any library.
        self._names = list(named(params))
        weights = dict(zip(self._names, jax.tree.leaves(params), strict=True))
        self.state = self._place(
            {"weights": weights, "optimizer": jax.jit(self._optimizer.init)(weights)}, self._everywhere
        )
        # The update is compiled once, and only the gradient once for each shape of batch.
        self._gradient = jax.jit(jax.grad(self._loss, has_aux=True), out_shardings=self._everywhere)
        self._measure = jax.jit(lambda *args: self._loss(*args)[1], out_shardings=self._everywhere)
        self._apply = jax.jit(self._update, donate_argnums=0, out_shardings=self._everywhere)

    def step(self, batch: Batch, number: int, rate: float) -> Loss:
        gradient, loss = self._gradient(
            self.state["weights"], self._frozen, self._share(batch), np.int32(number)
        )
        self.state = self._apply(self.state, gradient, np.float32(rate))
        return loss

    def measure(self, batch: Batch) -> Loss:
        """The loss without dropout, and without learning."""
        return self._measure(self.state["weights"], self._frozen, self._share(batch), None)

    def compile_for(self, batches: Iterable[Batch]) -> None:
        """Compile for every shape side by side, in place of one by one as they turn up."""
        shapes = {batch.target.shape: self._share(batch) for batch in batches}
        weights = self.state["weights"]
        with ThreadPoolExecutor() as pool:
            compiling = [pool.submit(self._apply.lower(self.state, weights, np.float32(0)).compile)]
            for batch in shapes.values():
                compiling.append(
                    pool.submit(self._gradient.lower(weights, self._frozen, batch, np.int32(0)).compile)
                )
                compiling.append(pool.submit(self._measure.lower(weights, self._frozen, batch, None).compile))
            for compiled in compiling:
                compiled.result()

    def model(self) -> EncoderDecoder:
        """The model as it is now, on this host's first device, until the next step."""
        weights, frozen = jax.tree.map(lambda x: x.addressable_data(0), (self.state["weights"], self._frozen))
        return self._assemble(weights, frozen)

    def restore(self, state: Any) -> None:
        self.state = self._place(state, self._everywhere)

    def _assemble(self, weights: dict[str, Array], frozen: list[Array]) -> EncoderDecoder:
        params = self._trees[0].unflatten([weights[name] for name in self._names])
        return nnx.merge(self._graph, params, self._trees[1].unflatten(frozen))

    def _loss(
        self, weights: dict[str, Array], frozen: list[Array], batch: Batch, step: Array | None
    ) -> tuple[Array, Loss]:
        model = self._assemble(weights, frozen)
        if step is not None:
            enable_dropout(model, jax.random.fold_in(jax.random.key(self._recipe.seed), step))
            for _, module in nnx.iter_modules(model):
                if isinstance(module, Linear | Embedding):
                    module.dtype = self._recipe.precision
        target = jnp.asarray(batch.target)
        logits, _ = model(batch.source, shift_right(target, self._start))
        return masked_loss(logits, target, self._recipe.label_smoothing)

    def _update(self, state: dict[str, Any], gradient: dict[str, Array], rate: Array) -> dict[str, Any]:
        updates, optimizer = self._optimizer.update(gradient, state["optimizer"], state["weights"])
        weights = jax.tree.map(lambda weight, update: weight + rate * update, state["weights"], updates)
        return {"weights": weights, "optimizer": optimizer}

    def _share(self, batch: Batch) -> Batch:
        spare = -len(batch.target) % jax.device_count()
        padded = jax.tree.map(lambda x: np.concatenate([x, np.zeros((spare, *x.shape[1:]), x.dtype)]), batch)
        return self._place(padded, self._by_rows)

    @staticmethod
    def _place(tree: Any, sharding: NamedSharding) -> Any:
        """Every host computes the same arrays, so each just takes the parts that its devices hold."""
        return jax.tree.map(
            lambda x: jax.make_array_from_callback(x.shape, sharding, np.array(x).__getitem__), tree
        )
