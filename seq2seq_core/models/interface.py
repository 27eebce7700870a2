"""The encoder-decoder interface. Search, training and the app know a model through this file alone.

Axis names, here and everywhere: `batch` (sentences), `beam` (hypotheses of one sentence), `source` and
`target` (token positions), `width` (features), `vocab`.
"""

from typing import Any

from flax import nnx, struct
from jaxtyping import Array, Bool, Float, Int


@struct.dataclass
class Encoded:
    """What an encoder offers. Each decoder takes only the part that its architecture lets across."""

    states: Float[Array, "batch source width"]
    mask: Bool[Array, "batch source"]  # False over padding
    final: Any = None  # a summary whose size does not depend on the source's length


@struct.dataclass
class State:
    """The only channel from encoder to decoder, and the decoder's memory between steps.

    When beam search picks new parents, it reorders the arrays in `per_beam` and leaves `shared` alone.
    """

    per_beam: Any  # arrays of shape [batch, beam, ...]
    shared: Any = None  # held once for all the beams of a sentence
    attention: Float[Array, "batch beam target source"] | None = None  # where the last call looked


class Encoder(nnx.Module):
    def __call__(self, source: Any) -> Encoded:
        raise NotImplementedError


class Decoder(nnx.Module):
    def init_state(self, encoded: Encoded, beams: int = 1, steps: int = 64) -> State:
        """The state before the first token, with room for `beams` hypotheses of `steps` tokens."""
        raise NotImplementedError

    def __call__(
        self, tokens: Int[Array, "batch beam target"], state: State
    ) -> tuple[Float[Array, "batch beam target vocab"], State]:
        """Logits for the token after each of `tokens`, and the state once they are read.

        Teacher forcing passes a whole target and one beam; search passes one token for each beam.
        """
        raise NotImplementedError


class EncoderDecoder(nnx.Module):
    def __init__(self, encoder: Encoder, decoder: Decoder) -> None:
        self.encoder = encoder
        self.decoder = decoder

    def start(self, source: Any, beams: int, steps: int) -> State:
        return self.decoder.init_state(self.encoder(source), beams, steps)

    def __call__(
        self, source: Any, tokens: Int[Array, "batch target"]
    ) -> tuple[Float[Array, "batch target vocab"], State]:
        """Teacher forcing: the decoder reads the true previous tokens, all at once."""
        logits, state = self.decoder(tokens[:, None], self.start(source, 1, tokens.shape[1]))
        return logits[:, 0], state
