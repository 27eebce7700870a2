"""The architectures. A new one is a file in this folder and a line in `ARCHITECTURES`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from flax import nnx

from seq2seq_core.models import gru, gru_attention, ssm, t5, transformer
from seq2seq_core.models.interface import Decoder, Encoded, Encoder, EncoderDecoder, State


class Architecture(NamedTuple):
    config: type  # a frozen dataclass of settings
    build: Callable[[Any, int, nnx.Rngs], EncoderDecoder]  # from the settings and the vocabulary's size


ARCHITECTURES = {
    "gru": Architecture(gru.GRUConfig, gru.build),
    "ssm": Architecture(ssm.SSMConfig, ssm.build),
    "gru-attention": Architecture(gru_attention.GRUAttentionConfig, gru_attention.build),
    "transformer": Architecture(transformer.TransformerConfig, transformer.build),
    "t5": Architecture(t5.T5Config, t5.build),
}

__all__ = ["ARCHITECTURES", "Decoder", "Encoded", "Encoder", "EncoderDecoder", "State"]
