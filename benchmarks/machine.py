"""What this machine can do at best, and how much of that a piece of work uses."""

import statistics
import timeit
from collections.abc import Sequence
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from flax import nnx

from seq2seq_core import Translator, checkpoint
from seq2seq_core.data.batches import Batch
from seq2seq_core.data.split import Item


@dataclass(frozen=True)
class Limits:
    flops: float  # of a large float32 matrix product
    bytes_a_second: float  # read from main memory


def measure() -> Limits:
    def fastest(function: jax.stages.Wrapped, x: jax.Array) -> float:
        return min(timeit.repeat(lambda: function(x).block_until_ready(), number=1, repeat=10))

    square, large = jnp.ones((2048, 2048)), jnp.ones((4096, 32_768))
    return Limits(
        2 * 2048**3 / fastest(jax.jit(lambda x: x @ x), square),
        large.nbytes / fastest(jax.jit(jnp.sum), large),
    )


def _weights(translator: Translator) -> tuple[int, int]:
    """How many weights multiply each source token, and how many each target token."""
    variables = checkpoint.named(nnx.state(translator.model, nnx.Param))
    sizes = {name: variable.size for name, variable in variables.items() if variable.ndim == 2}
    source = sum(size for name, size in sizes.items() if name.startswith("encoder") or ".cross.kv" in name)
    return source, sum(sizes.values()) - source


def decoding_share(
    model: str, beam: int, items: Sequence[Item], seconds: float, limits: Limits, *, batched: bool
) -> str:
    """Counts only the float32 work that the output needs: no padding, and no step past its end."""
    translator = Translator.load(model)
    per_source, per_target = _weights(translator)
    results = translator.translate([item.source for item in items[:: max(1, len(items) // 400)]], beam)
    middle = statistics.fmean if batched else statistics.median
    source = middle([result.source_tokens + len(translator.tokenizer.prompt) + 1 for result in results])
    steps = middle([len(result.alternatives[0].tokens) + 1 for result in results])
    share = f"{2 * (source * per_source + steps * beam * per_target) / seconds / limits.flops:.0%} of matmul"
    # One sentence reads every weight at every step. Above 100%, the processor's cache is serving them.
    read = 4 * (per_source + steps * per_target) / seconds / limits.bytes_a_second
    return share if batched else f"{share}, {read:.0%} of bandwidth"


def training_share(batches: Sequence[Batch], seconds: float, limits: Limits) -> str:
    tokens = statistics.fmean(batch.target.size for batch in batches)
    return (
        f"{6 * tokens * sum(_weights(Translator.load('transformer'))) / seconds / limits.flops:.0%} of matmul"
    )
