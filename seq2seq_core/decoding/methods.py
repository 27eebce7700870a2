"""The ways to decode, and their settings."""

from dataclasses import dataclass
from numbers import Integral, Real

from seq2seq_core import limits
from seq2seq_core.errors import UserError


@dataclass(frozen=True)
class Beam:
    """Keep the `size` likeliest hypotheses at each step. A size of 1 is greedy decoding."""

    size: int = 5
    alpha: float = 0.75  # hypotheses rank by log P / length ** alpha

    def __post_init__(self) -> None:
        _check(self, "size", "The beam size", 1, limits.BEAM_SIZE, whole=True)
        _check(self, "alpha", "Alpha", 0, 3)

    def __str__(self) -> str:
        if self.size == 1:
            return "greedy"
        return f"beam {self.size}" + (f", α {self.alpha:g}" if self.alpha != Beam.alpha else "")


@dataclass(frozen=True)
class Sampling:
    """Draw each token at random. With several `samples`, keep the one closest to the rest by chrF (MBR)."""

    temperature: float = 1.0
    top_k: int = 0  # draw from this many of the likeliest tokens; 0 means all
    top_p: float = 1.0  # and from the fewest of those that together have this probability
    seed: int = 0
    samples: int = 1
    alpha: float = Beam.alpha  # only for the reported score

    def __post_init__(self) -> None:
        _check(self, "temperature", "The temperature", 0.01, 5)
        _check(self, "top_k", "Top-k", 0, 100_000, whole=True)
        _check(self, "top_p", "Top-p", 0.01, 1)
        _check(self, "seed", "The seed", 0, 2**31 - 1, whole=True)
        _check(self, "samples", "The number of samples", 1, limits.SAMPLES, whole=True)
        _check(self, "alpha", "Alpha", 0, 3)

    @property
    def size(self) -> int:
        return self.samples

    def __str__(self) -> str:
        name = "sampling" if self.samples == 1 else f"MBR of {self.samples}"
        cuts = f", top-k {self.top_k}" * (self.top_k > 0) + f", top-p {self.top_p:g}" * (self.top_p < 1)
        return f"{name}, T {self.temperature:g}{cuts}, seed {self.seed}"


Method = Beam | Sampling


def _check(method: object, field: str, name: str, low: float, high: float, *, whole: bool = False) -> None:
    value = getattr(method, field)
    in_range = isinstance(value, Real) and not isinstance(value, bool) and low <= float(value) <= high
    if not in_range or (whole and not (isinstance(value, Integral) or float(value).is_integer())):
        kind = "a whole number" if whole else "a number"
        raise UserError(f"{name} must be {kind} from {low:,} to {high:,}, not {value!r:.20}.")
    object.__setattr__(method, field, int(value) if whole else float(value))  # JSON may send 5 as 5.0
