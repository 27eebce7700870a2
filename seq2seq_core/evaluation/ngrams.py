"""chrF explained: which character n-grams an output shares with a reference, and where they are."""

from collections import defaultdict
from dataclasses import dataclass

from sacrebleu.metrics.helpers import extract_all_char_ngrams

from seq2seq_core.evaluation.chrf import ORDERS, from_statistics, normalize, statistics


@dataclass(frozen=True, slots=True)
class Order:
    """The counts for n-grams of one length. Precision and recall run from 0 to 100, like chrF.

    They are None when either side is shorter than `n`: chrF leaves such an order out of its means.
    """

    n: int
    in_output: int
    in_reference: int
    matches: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True, slots=True)
class Marked:
    """A normalised string and, for each character, the longest matching n-gram that covers it.

    That is 0 for a character in no match, and for a space, which chrF never sees.
    """

    text: str
    longest: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Explanation:
    chrf: float
    orders: tuple[Order, ...]
    output: Marked
    reference: Marked


def explain(output: str, reference: str) -> Explanation | None:
    """None if the reference is blank, as for `chrf`."""
    counts = statistics(output, reference)
    if counts is None:
        return None
    output, reference = normalize(output), normalize(reference)
    output_ngrams = extract_all_char_ngrams(output, ORDERS)
    reference_ngrams = extract_all_char_ngrams(reference, ORDERS)
    orders = []
    for n, (ours, theirs) in enumerate(zip(output_ngrams, reference_ngrams, strict=True), 1):
        matches = (ours & theirs).total()
        precision = 100 * matches / ours.total() if ours and theirs else None
        recall = 100 * matches / theirs.total() if ours and theirs else None
        orders.append(Order(n, ours.total(), theirs.total(), matches, precision, recall))
    return Explanation(
        from_statistics(counts), tuple(orders), _mark(output, reference), _mark(reference, output)
    )


def _mark(text: str, other: str) -> Marked:
    letters = "".join(text.split())
    available = extract_all_char_ngrams(other, ORDERS)
    longest = [0] * len(letters)
    for n in range(ORDERS, 0, -1):
        places = defaultdict(list)
        for start in range(len(letters) - n + 1):
            places[letters[start : start + n]].append(start)
        inside = [min(longest[start : start + n]) for start in range(len(letters))]
        for ngram, starts in places.items():
            # Clipping: an n-gram matches only as often as the other side has it. The counts do not say
            # which occurrences those are, so take the ones that lie inside longer matches.
            starts.sort(key=inside.__getitem__, reverse=True)
            for start in starts[: available[n - 1][ngram]]:
                longest[start : start + n] = [max(n, order) for order in longest[start : start + n]]
    marks = iter(longest)
    return Marked(text, tuple(0 if character.isspace() else next(marks) for character in text))
