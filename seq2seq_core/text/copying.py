"""Mend a name that the model set out to copy and misspelt."""

from collections.abc import Sequence
from difflib import get_close_matches

from seq2seq_core.text.spelling import WORD


def mend_names(french: str, english: str, names: Sequence[str]) -> str:
    """Give each of `names` its English spelling where the French has a near miss, such as Wojiech.

    A name that the model lost altogether stays lost.
    """
    for name in names:
        written = WORD.findall(french.replace("'", " "))
        misses = [word for word in written if word[0].isupper() and word not in english]
        if name not in written and (nearest := get_close_matches(name, misses, n=1, cutoff=0.65)):
            french = french.replace(nearest[0], name, 1)
    return french
