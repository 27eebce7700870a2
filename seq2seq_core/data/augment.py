"""Extra training pairs that teach what people type and Tatoeba lacks.

Its people are nearly all Tom or Mary, its numbers are words, its spelling is careful and its sentences are
short. Each function here rewrites a training pair to mend one of those, or gives None if the pair does not
lend itself.
"""

import random
import re
from collections.abc import Callable, Sequence

from seq2seq_core.data import names
from seq2seq_core.data.split import Pair, part_of
from seq2seq_core.text.spelling import missing_stop, recase

Rewrite = Callable[[Pair, random.Random], Pair | None]

_NUMBER_WORDS = {
    "two": "deux", "three": "trois", "four": "quatre", "five": "cinq", "six": "six", "seven": "sept",
    "eight": "huit", "ten": "dix", "twelve": "douze", "fifteen": "quinze", "twenty": "vingt",
    "thirty": "trente", "forty": "quarante", "fifty": "cinquante",
}  # fmt: skip
_NUMBER = re.compile(
    rf"(?<!the )(?<![\w.,:-])(\d+|{'|'.join(_NUMBER_WORDS)})(?![\w'-]|[.,:]\d| of| hundred| thousand)"
)
_COUNT = rf"(?:\d[\d,]*|{'|'.join(_NUMBER_WORDS)})"
_COMPTE = rf"(?:\d+(?:[ .]\d{{3}})*|{'|'.join(_NUMBER_WORDS.values())})"
_PERSON = re.compile(r"\b(Tom|Mary)\b")
_FRENCH_NAME = {"Tom": "Tom", "Mary": "Mar(?:y|ie)"}
_IMPERSONAL = re.compile(r"Il (?:y |n'y |(?:ne )?(?:lui |me |nous )?(?:fau|fall))")
# How two statements join into one sentence, in English and in French.
_LINKS = [(", and ", ", et "), (" and ", " et "), (", but ", ", mais "), (" because ", " parce que ")] * 3 + [
    (", so ", ", alors "), (" when ", " quand "), (", ", ", "), ("; ", " ; "), (": ", " : "), (" - ", " - "),
    (" — ", " — "), (" – ", " – "),
]  # fmt: skip
_ELISION = re.compile(r"\b([Dd]|[Qq]u)e (?=[AEIOUÉaeiouéà])")


def _swap(pair: Pair, english: str, french: str, new: tuple[str, str]) -> Pair | None:
    """Replace a pattern on each side, if each side has it exactly once."""
    source, in_source = re.subn(rf"(?<![\w-]){english}(?![\w-])", new[0], pair.english)
    target, in_target = re.subn(rf"(?<![\w-]){french}(?![\w-])", new[1], pair.french)
    return Pair(source, _ELISION.sub(r"\1'", target)) if in_source == in_target == 1 else None


def _rename(pair: Pair, person: Callable[[bool], tuple[str, str]], city: Callable[[], str]) -> Pair | None:
    renamed = pair
    for name in _PERSON.findall(pair.english):
        renamed = _swap(renamed, name, _FRENCH_NAME[name], person(name == "Mary")) or renamed
    if "Boston" in pair.english:
        renamed = _swap(renamed, "Boston", "Boston", (city(),) * 2) or renamed
    for english, french in (("He ", "Il "), ("She ", "Elle ")):
        if (
            pair.english.startswith(english)
            and pair.french.startswith(french)
            and not _IMPERSONAL.match(pair.french)
        ):
            renamed = (
                _swap(renamed, "^" + english.strip(), "^" + french.strip(), person(english == "She "))
                or renamed
            )
    return None if renamed is pair else renamed


def _renumber(pair: Pair, new: tuple[str, str]) -> Pair | None:
    match = _NUMBER.search(pair.english)
    return match and _swap(pair, match[1], _NUMBER_WORDS.get(match[1], match[1]), new)


def other_names(pair: Pair, rng: random.Random) -> Pair | None:
    return _rename(pair, lambda woman: names.person(rng, woman=woman), lambda: names.city(rng))


def other_numbers(pair: Pair, rng: random.Random) -> Pair | None:
    changed = _renumber(pair, names.number(rng))
    return changed and (other_names(changed, rng) or changed)


def amounts(pair: Pair, rng: random.Random) -> Pair | None:
    """Prices, percentages and times of day, in figures."""
    if not re.search(r"dollars|euros|yen|percent|%|o'clock|\d:\d", pair.english):
        return None
    english, french = names.number(rng)
    hour, minute, percent = rng.randint(1, 12), f"{rng.randrange(60):02}", rng.randint(1, 100)
    price = rng.choice(
        [(f"{sign}{english}", f"{french} {sign}") for sign in "$€£"]
        + [(f"{english} euros", f"{french} euros")] * 3
    )
    changed = (
        _swap(pair, rf"{_COUNT} (?:dollars|euros|yen)", rf"{_COMPTE} (?:dollars|euros|yens?)", price)
        or _swap(
            pair, rf"{_COUNT}(?: percent|%)", rf"{_COMPTE} ?(?:pour ?cent|%)", (f"{percent}%", f"{percent} %")
        )
        or _swap(
            pair,
            rf"(?:{_COUNT} o'clock|\d+:\d\d)",
            rf"(?:{_COMPTE} heures(?! \w*(?:et|trente|moins))|\d+ ?[h:] ?\d\d)",
            (f"{hour}:{minute}", f"{hour} h {minute}"),
        )
    )
    return changed and (other_names(changed, rng) or changed)


def stand_ins(pair: Pair, rng: random.Random) -> Pair | None:
    """X1, X2, ... where the text layer will put them: for a name, for a number, or as an emoji."""

    def label() -> str:
        return f"X{rng.randint(1, rng.choice([1, 2, 2, 4, 12]))}"

    first = label()
    if numbered := _renumber(pair, (first, first)):
        return other_names(numbered, rng) or numbered
    if renamed := _rename(pair, lambda _: (label(),) * 2, label):
        return renamed
    for english, french in ((" and ", " et "), (" but ", " mais "), (", ", ", ")):
        if pair.english.count(english) == pair.french.count(french) == 1:
            return Pair(
                pair.english.replace(english, f" {first}{english}"),
                pair.french.replace(french, f" {first}{french}"),
            )
    if pair.english[-1] == pair.french[-1] == "." and rng.random() < 0.1:
        return Pair(f"{pair.english[:-1]} {first}.", f"{pair.french[:-1]} {first}.")
    return None


def hurried(pair: Pair, rng: random.Random) -> Pair | None:
    """Typed without capitals, commas or a final mark, and then tidied as far as the text layer can."""
    pair = (rng.random() < 0.5 and other_names(pair, rng)) or pair
    typed = recase(re.sub("[,']" if rng.random() < 0.3 else ",", "", pair.english.lower()).rstrip(".?!"))
    english = typed + missing_stop(typed)
    # A question that reads as a statement without its mark would teach the model to guess.
    if english == pair.english or english.endswith("?") != pair.english.endswith("?"):
        return None
    return Pair(english, pair.french)


def repeated(pair: Pair, rng: random.Random) -> Pair | None:
    """A word said several times is said as many times in French, and then the sentence ends."""
    english, french = pair.english.rstrip(".!"), pair.french.rstrip(". !")
    if not (english.isalpha() and french.isalpha()):
        return None
    more, gap = rng.randint(1, 6), rng.choice([" ", " ", ", "])
    return Pair(english + (gap + english.lower()) * more + ".", french + (gap + french.lower()) * more + ".")


def _continues(sentence: str, other_language: str) -> str:
    """Lower the first capital, unless it belongs to I or to a name, which the other language has too."""
    first = re.split(r"[ ',]", sentence, maxsplit=1)[0]
    keeps = first in ("I", "Mr.", "Mrs.", "M.", "Mme", "Mary", "Marie") or (
        len(first) > 1 and re.search(rf"\b{re.escape(first)}\b", other_language)
    )
    return sentence if keeps else sentence[0].lower() + sentence[1:]


def joined(parts: Sequence[Pair], rng: random.Random) -> Pair:
    """Several statements as one long sentence, so that length itself is nothing new."""
    english, french = parts[0].english[:-1], parts[0].french[:-1]
    for part in parts[1:]:
        source, target = (
            _continues(part.english, part.french)[:-1],
            _continues(part.french, part.english)[:-1],
        )
        if rng.random() < 0.03:
            english, french = f"{english} ({source})", f"{french} ({target})"
        else:
            link = rng.choice(_LINKS)
            english, french = english + link[0] + source, french + _ELISION.sub(r"\1'", link[1] + target)
    return Pair(english + ".", french + ".")


# Each kind's extra pairs, as a share of the corpus.
SHARES: dict[Rewrite, float] = {
    other_names: 0.12,
    other_numbers: 0.04,
    amounts: 0.01,
    stand_ins: 0.04,
    hurried: 0.03,
    repeated: 0.004,
}
JOINED_SHARE = 0.12


class Augmenter:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.count = len(pairs)
        probe = random.Random(0)
        self.suitable = {rewrite: [pair for pair in pairs if rewrite(pair, probe)] for rewrite in SHARES}
        statement = re.compile(r"[^.?!\"]+ [^.?!\"]+\.")
        self.statements = [
            p for p in pairs if statement.fullmatch(p.english) and statement.fullmatch(p.french)
        ]

    def sample(self, amount: float, rng: random.Random) -> list[Pair]:
        """Fresh extra pairs for one pass. An `amount` of 1 gives the shares above."""
        extra: list[Pair | None] = []
        for rewrite, pairs in self.suitable.items():
            count = min(round(amount * SHARES[rewrite] * self.count), 6 * len(pairs))
            extra += [rewrite(pair, rng) for pair in rng.choices(pairs, k=count)]
        for _ in range(min(round(amount * JOINED_SHARE * self.count), len(self.statements))):
            parts = rng.choices(self.statements, k=rng.choice([2, 2, 2, 3, 3, 4, 5]))
            rewrites = rng.choices([other_names, other_numbers, stand_ins, None], [3, 2, 1, 6], k=len(parts))
            parts = [
                (rewrite and rewrite(part, rng)) or part
                for rewrite, part in zip(rewrites, parts, strict=True)
            ]
            extra.append(joined(parts, rng))
        # A rewritten sentence may happen to be one of the held-out ones, so the split's rule applies again.
        return [pair for pair in extra if pair and part_of(pair.english) == "train"]
