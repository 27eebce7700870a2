"""T5 (Raffel et al., 2020): `transformer`'s layers with RMSNorm, no biases, and relative positions.

    score[i, j] = q[i] · k[j] + bias[bucket(j - i)]

Each head learns one bias for each bucket of distances. The state is the same as `transformer`'s.
"""

from collections.abc import Callable
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, Int

from seq2seq_core.models import transformer
from seq2seq_core.models.interface import EncoderDecoder
from seq2seq_core.models.transformer import Positions, TransformerConfig

VOCAB = 32_128
BUCKETS = 32
FARTHEST = 128  # all greater distances share the last bucket


@dataclass(frozen=True)
class T5Config(TransformerConfig):
    """The defaults are t5-small's."""

    width: int = 512
    heads: int = 8
    hidden: int = 2048
    encoder_layers: int = 6
    decoder_layers: int = 6
    dropout: float = 0.0
    repo: str = "google-t5/t5-small"
    revision: str = "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"

    @property
    def bias(self) -> bool:
        return False

    def norm(self, rngs: nnx.Rngs) -> nnx.RMSNorm:
        return nnx.RMSNorm(self.width, epsilon=1e-6, rngs=rngs)

    def positions(self, rngs: nnx.Rngs, *, causal: bool) -> Positions:
        return RelativePositions(self.heads, causal=causal)


T5_BASE = T5Config(
    768, 12, 3072, 12, 12, 0.0, "google-t5/t5-base", "a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1"
)


def bucket_of(offset: np.ndarray, *, causal: bool) -> np.ndarray:
    """Near distances have a bucket each, and far ones share buckets that widen logarithmically."""
    count = BUCKETS if causal else BUCKETS // 2  # the encoder keeps half for the tokens ahead
    distance = np.maximum(-offset, 0) if causal else np.abs(offset)
    near = count // 2
    far = near + np.log2(np.maximum(distance, near) / near) / np.log2(FARTHEST / near) * (count - near)
    bucket = np.where(distance < near, distance, np.minimum(far.astype(int), count - 1))
    return bucket if causal else bucket + count * (offset > 0)


class RelativePositions(Positions):
    def __init__(self, heads: int, *, causal: bool) -> None:
        self.causal = causal
        self.table = nnx.Param(jnp.zeros((heads, BUCKETS)))

    def add(self, x: Float[Array, "batch tokens width"], times: Int[Array, "tokens"], length: int) -> Array:
        return x

    def bias(
        self, query_times: Int[Array, "queries"], slot_times: Int[Array, "slots"]
    ) -> Float[Array, "heads queries slots"]:
        by_offset = self.table[...][:, bucket_of(np.arange(-FARTHEST, FARTHEST + 1), causal=self.causal)]
        return by_offset[:, jnp.clip(slot_times - query_times[:, None], -FARTHEST, FARTHEST) + FARTHEST]


def build(config: T5Config, vocab: int, rngs: nnx.Rngs) -> EncoderDecoder:
    return transformer.build(config, VOCAB, rngs)


def convert(config: T5Config, read: Callable[[str], np.ndarray]) -> dict[str, np.ndarray]:
    """Our weights by name, from the tensors of the Hub's file.

    T5 leaves out attention's 1/√d and scales its logits where we scale embeddings. Both differences are
    constant factors, so they go into the weights and the layers need no switch.
    """
    weights = {"decoder.embedding.table": read("shared.weight").T * np.float32(config.width**-0.5)}

    def kernel(module: str, *names: str) -> np.ndarray:
        parts = {name: read(f"{module}.{name}.weight") for name in names}
        if "q" in parts:
            parts["q"] = parts["q"] * np.float32((config.width // config.heads) ** 0.5)
        return np.concatenate(list(parts.values())).T

    for side, depth in (("encoder", config.encoder_layers), ("decoder", config.decoder_layers)):
        weights[f"{side}.norm.scale"] = read(f"{side}.final_layer_norm.weight")
        weights[f"{side}.positions.table"] = kernel(
            f"{side}.block.0.layer.0.SelfAttention", "relative_attention_bias"
        )
        for i in range(depth):
            ours, theirs = f"{side}.layers.{i}", f"{side}.block.{i}.layer"
            parts = (
                ["attention", "feed_forward"] if side == "encoder" else ["attention", "cross", "feed_forward"]
            )
            for j, part in enumerate(parts):
                weights[f"{ours}.{part}_norm.scale"] = read(f"{theirs}.{j}.layer_norm.weight")
                module, linears = _SUBLAYERS[part]
                for linear, names in linears.items():
                    weights[f"{ours}.{part}.{linear}.kernel"] = kernel(f"{theirs}.{j}.{module}", *names)
    return weights


# Our sublayer: T5's name for it, and which of T5's matrices make up each of ours.
_SUBLAYERS: dict[str, tuple[str, dict[str, tuple[str, ...]]]] = {
    "attention": ("SelfAttention", {"qkv": ("q", "k", "v"), "output": ("o",)}),
    "cross": ("EncDecAttention", {"q": ("q",), "kv": ("k", "v"), "output": ("o",)}),
    "feed_forward": ("DenseReluDense", {"up": ("wi",), "down": ("wo",)}),
}
