"""One spelling for characters that look alike."""

import unicodedata

import regex

from seq2seq_core.text.spelling import is_word

_LOOKALIKES = str.maketrans(
    {"’": "'", "‘": "'", "ʼ": "'", "´": "'", "“": '"', "”": '"', "„": '"', "‐": "-", "‑": "-"}
)
_COMPATIBLE = regex.compile(
    r"[…\ufb00-\ufb06\uff01-\uff5e]"
)  # ellipsis, ligatures from PDFs, full-width forms
_BACKTICK = regex.compile(r"(?<=\p{L})`(?=(?:[smtd]|re|ve|ll)\b)")
_ZERO_WIDTH_GAP = regex.compile(r"(?<![A-Za-z'])([A-Za-z']++)\u200b++(?=([A-Za-z']+))")
# Joiners carry meaning inside emoji and in several scripts, so they go only where they touch Latin text.
_INVISIBLE = regex.compile(
    r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    r"|(?<![^\p{Latin}\p{ASCII}])[\u200c\u200d]+"
)
_SPACES = regex.compile(r"[\s\p{Cc}]+")
_SURROGATE = regex.compile(r"\p{Cs}")
_FRENCH_MARK = regex.compile(r"(?<=[^\s?!])(?=[?!;:]+(?:[\s.,\"»]|$))|(?<=\S)(?=»)|(?<=«)(?=\S)")
_KEYBOARD_FRENCH = regex.compile(r"[Oo]e(?=u|il)|^Ca(?= )|^A(?= (?!est|et ))|^Et(?=es\b|re\b)")
_PROPER_FRENCH = {"oe": "œ", "Oe": "Œ", "Ca": "Ça", "A": "À", "Et": "Êt"}


def normalize(line: str) -> str:
    """Bring one line to NFC, with straight quotes, single plain spaces and nothing invisible."""
    if not line.isascii():
        line = _COMPATIBLE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), line)
        line = _ZERO_WIDTH_GAP.sub(_close_gap, line.translate(_LOOKALIKES))
        line = unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", line)))
    return _SPACES.sub(" ", _BACKTICK.sub("'", line)).strip()


def _close_gap(match: regex.Match[str]) -> str:
    """A zero-width space is a real one only when it parts two words."""
    left, right = match[1], match[2]
    return left + " " if is_word(left) and is_word(right) and not is_word(left + right) else left


def normalize_french(line: str) -> str:
    """As `normalize`, with the space that French sets before ? ! ; : and inside guillemets."""
    return _FRENCH_MARK.sub(" ", normalize(line))


def respell_french(line: str) -> str:
    """Put back the letters that keyboards lack, as in soeur and Ca va, so a model learns one spelling."""
    return _KEYBOARD_FRENCH.sub(lambda match: _PROPER_FRENCH[match[0]], line)


def normalize_like_book(line: str) -> str:
    """The textbook's preprocessing: lower case, and a space before , . ! ?"""
    return regex.sub(r"(?<=\S)(?=[,.!?])", " ", normalize(line).lower())
