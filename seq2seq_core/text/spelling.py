"""Restore the capitals, apostrophes and full stop that hurried typing leaves out.

Corpora are tidy, so a model has hardly seen `i am tired` or `WHERE IS IT`. Bringing every spelling of a
sentence to the tidy one gives them all the same translation, whatever the model.
"""

from functools import cache
from importlib.resources import files

import regex

WORD = regex.compile(r"(?<![\p{L}\d])\p{L}++(?:'\p{L}++)*+(?!\d)")

_FIRST_LETTER = regex.compile(r"^(\W*)(\p{Ll})(?!\p{L}*\p{Lu})")  # but not that of iPhone
_SPACE_BEFORE_MARK = regex.compile(r" (?=[,.?!;:]+(?: |$))")
_ENDED = regex.compile(r"[.?!:;,][\"')\]»]*$")
_AUXILIARY = r"(?:am|is|are|was|were|do|does|did|have|has|can|could|will|would|shall|should|may|must)"
_SUBJECT = r"(?:i|you|he|she|it|we|they|there|this|that|these|those|my|your|his|her|our|their|the|any\w+)"
_QUESTION = regex.compile(
    rf"""^(?:
        (?:what|where|when|why|who|how)(?:'s|'re|\ {_AUXILIARY}|\ \w+n't|\ not|\ about|$)
      | (?:who|whose|which|why)\ | what\ (?!an?\ |i\ |you\ |he\ |she\ |we\ |they\ )
      | how\ (?:much|many|long|old|far|often|come)
      | (?:am|is|are|was|were|does|did|has|can|could|would|shall|should|will(?=\ {_SUBJECT}\b))(?:n?'t)?\ \w+
      | (?:do|don't|have|haven't|won't|may)\ (?:i|you|we|they)
    )\b""",
    regex.IGNORECASE | regex.VERBOSE,
)


@cache
def _usual_spellings() -> dict[str, str]:
    """Lower-case word -> how English usually writes it: tom -> Tom, dont -> don't, cat -> cat."""
    words = files(__package__).joinpath("words.txt").read_text(encoding="utf-8").split()
    without_apostrophe = {word.lower().replace("'", ""): word for word in words if _is_contraction(word)}
    return without_apostrophe | {word.lower(): word for word in words}


def _is_contraction(word: str) -> bool:
    # "dogs" is no misspelt "dog's", so of the words in 's only a few count.
    return "'" in word and (
        not word.endswith("'s") or word[:-2] in ("what", "that", "there", "he", "she", "where")
    )


def is_word(word: str) -> bool:
    return word.lower() in _usual_spellings()


def recase(sentence: str) -> str:
    """Give each word its usual capitals, and the sentence its first."""
    usual = _usual_spellings()
    words = WORD.findall(sentence)
    shouted = all(word.isupper() for word in words)
    headline = len(words) > 2 and all(word[0].isupper() for word in words) and all(map(is_word, words))

    def respell(match: regex.Match[str]) -> str:
        word = match[0]
        if shouted:
            return usual.get(word.lower(), word.lower())
        if sentence.startswith("i.e.", match.start()):
            return word
        # Among ordinary words, a short one in capitals is more often an acronym (US, WHO) than emphasis.
        if headline or word.islower() or (word.isupper() and len(word) > 3):
            return usual.get(word.lower(), word)
        return word

    return capitalize(WORD.sub(respell, _SPACE_BEFORE_MARK.sub("", sentence)))


def capitalize(sentence: str) -> str:
    return _FIRST_LETTER.sub(lambda match: match[1] + match[2].upper(), sentence)


def missing_stop(sentence: str) -> str:
    """The mark that a sentence lacks at its end: "", "." or "?"."""
    if _ENDED.search(sentence):
        return ""
    return "?" if _QUESTION.match(sentence) else "."
