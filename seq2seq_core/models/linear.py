"""The matrix product that nearly all of a model's time goes into."""

from functools import partial

import jax
import jax.numpy as jnp
from flax import nnx
from jax.experimental.layout import Layout, with_layout_constraint
from jax.typing import DTypeLike
from jaxtyping import Array, Float


class Linear(nnx.Linear):
    """Flax's layer, y = x W + b, with the product below."""

    def __call__(self, inputs: Float[Array, "*axes inputs"], out_sharding: None = None) -> Array:
        y = matmul(inputs, self.kernel[...], self.dtype)
        return y if self.bias is None else y + self.bias[...]


def matmul(x: Float[Array, "*axes inputs"], w: Array, dtype: DTypeLike | None = None) -> Array:
    """x W in float32, after rounding both to `dtype` if one is given."""
    return _matmul(dtype or jnp.float32, x.reshape(-1, x.shape[-1]), w).reshape(*x.shape[:-1], -1)


# The gradient is the usual one, written out so that each transpose is done first. Left to itself XLA folds
# the transposes into the products, and on a CPU then picks kernels that take up to twice as long.
@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _matmul(dtype: DTypeLike, x: Array, w: Array) -> Array:
    return jnp.dot(x.astype(dtype), w.astype(dtype), preferred_element_type=jnp.float32)


def _forward(dtype: DTypeLike, x: Array, w: Array) -> tuple[Array, tuple[Array, Array]]:
    x, w = jnp.asarray(x, dtype), jnp.asarray(w, dtype)
    return _product(x, w), (x, w)


def _backward(dtype: DTypeLike, saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    (x, w), gradient = saved, gradient.astype(dtype)
    return _product(gradient, w.T), _product(x.T, gradient)


def _product(a: Array, b: Array) -> Array:
    """Never return a transpose of this from compiled code. JAX 0.10 would leave it in memory by columns,
    and the next compiled function would read it by rows."""
    by_rows = partial(with_layout_constraint, layouts=Layout(major_to_minor=(0, 1)))
    return by_rows(jnp.dot(by_rows(a), by_rows(b), preferred_element_type=jnp.float32))


_matmul.defvjp(_forward, _backward)
