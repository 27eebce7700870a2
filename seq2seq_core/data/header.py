"""Recognising a header row, and which columns it names."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

MOST_TITLE_ROWS = 20
MOST_COLUMNS = 100

# In order of strength: "English translation" names English, and "en français" French.
_ROLES = {
    "french": "french francais francaise fr fra fre",
    "english": "english anglais anglaise en eng",
    "source": "source src input original front question prompt",
    "target": "target tgt trg cible reference references ref translation translations traduction back "
    "answer reponse meaning expected gold alternative alternate alt",
    "text": "text texte sentence sentences phrase phrases word words mot mots term expression segment",
}
_QUALIFIERS = "in us uk gb ca xx language langue lang version column side correct human other a b c d de"
_KNOWN_WORDS = frozenset(" ".join([*_ROLES.values(), _QUALIFIERS]).split())


@dataclass(frozen=True, slots=True)
class Header:
    number: int  # its line or row
    english: tuple[int, ...]  # column indices
    french: tuple[int, ...]


def find_header(rows: Mapping[int, list[str]]) -> Header | None:
    """The first row near the top that names both sides.

    Naming one side is not enough: `English, anglais` is a fair line in a word list.
    """
    for number, cells in islice(rows.items(), MOST_TITLE_ROWS + 1):
        columns: dict[str | None, list[int]] = {role: [] for role in [*_ROLES, None]}
        for index, cell in enumerate(cells[:MOST_COLUMNS]):
            columns[role_of(cell)].append(index)
        english, french = columns["english"], columns["french"]
        source, target, text = columns["source"], columns["target"], columns["text"]
        if english and french:
            french += [index for index in target if index > french[0]]  # as in English, French, Reference 2
        elif english:
            french = target or source or text
        elif french:
            english = source or text or target
        else:
            english, french = source or text, target
        if english and french:
            return Header(number, tuple(english), tuple(sorted(french)))
    return None


def role_of(cell: str) -> str | None:
    """What a cell names, if it is made of header words alone."""
    if len(cell) > 60:
        return None
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", cell))  # without accents
    words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()))
    if not words <= _KNOWN_WORDS or plain.endswith((".", "!", "?")):
        return None
    return next((role for role, names in _ROLES.items() if words & set(names.split())), None)
