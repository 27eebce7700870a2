"""Carry past the model what it must not change: addresses, emoji, long numbers and other scripts.

Each such span is swapped for a stand-in (X1, X2, ...) that models copy like a name, and swapped back
afterwards. The model still decides where it goes in the French.
"""

from functools import cache

import regex

# A keycap, or a run of pictographs with their joiners, skin tones, flags and variation selectors.
EMOJI = (
    r"(?:[#*0-9]\ufe0f?\u20e3|[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]"
    r"[\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]*+|(?<!\S)(?:[:;]-?[()DP]|<3)(?!\S))"
)
STAND_IN = regex.compile(r"X(\d+)")

_OTHER_SCRIPT = r"[^\p{Latin}\p{Common}\p{Inherited}]"
_ALWAYS = (
    r"(?i:\b(?:https?://|ftp://|www\.))(?:[^\s<>\"()]|\([^\s()]*+\))*(?<![.,;:!?'\]])",  # web address
    r"(?<![\w.+'-])\w[\w.+'-]*+@[\w-]+(?:\.[\w-]+)+",  # e-mail address
    r"(?<![\w.-])(?:[\w-]+\.){1,8}(?:com|org|net|edu|gov|io|fr|uk|ca|de|eu|co|ai|txt|pdf|csv|py|html|docx?|xlsx?"
    r"|png|jpg)\b(?:/\S*(?<![.,;:!?')\"]))?",  # bare domain, or file name
    r"</?[A-Za-z][^<>]{0,200}>",  # markup
    r"(?<!\w)[@#]\w+",  # handle or hashtag
    rf"(?:{EMOJI})+",
    rf"{_OTHER_SCRIPT}(?:{_OTHER_SCRIPT}|[\p{{Inherited}}\u3001-\u303f\u30fc])*",
    r"(?<![\w.,])\+?\d{1,4}(?:[-/.]\d{2,4}){2,}\b",  # telephone number, or date in figures
    r"(?<!\w)(?:\+\d{1,4}(?: \d{1,4}){2,}|\d+\.\d{5,})\b",  # international number, or long decimal
    r"(?<!\S)(?:[A-Za-z]:\\|~?/(?=\w+/))\S*(?<![.,;:!?')\"])",  # path
    r"(?<!\w)(?=\w*?(?:\d{5}|X\d))\w+(?:[.,]\d+)?",  # long number, or typed text that looks like a stand-in
)
_LAST_MARKS = regex.compile(r"(?r)[ .?!]*$")


@cache
def spans_to_protect(alphabet: str) -> regex.Pattern[str]:
    """Matches what a model that knows only `alphabet` has to leave alone."""
    unknown = rf"(?!{EMOJI}|{_OTHER_SCRIPT})[^ {regex.escape(alphabet)}]"
    inner = rf"(?:(?!{EMOJI}|{_OTHER_SCRIPT})[^ \"(),.;:!?'])"
    unwritable_word = rf"(?<!{inner})(?={inner}*?{unknown}){inner}+"
    span = "|".join((*_ALWAYS, unwritable_word))
    return regex.compile(rf"(?:{span})(?: ?(?:{span}))*")


def protect(sentence: str, alphabet: str) -> tuple[str, tuple[str, ...]]:
    """The sentence with stand-ins, and the spans that they stand for."""
    spans: list[str] = []

    def swap(match: regex.Match[str]) -> str:
        spans.append(match[0])
        before, after = sentence[match.start() - 1 : match.start()], sentence[match.end() : match.end() + 1]
        return " " * before.isalnum() + f"X{len(spans)}" + " " * after.isalnum()

    return spans_to_protect(alphabet).sub(swap, sentence), tuple(spans)


def protect_same(french: str, spans: tuple[str, ...]) -> str:
    """Give French that a user wrote the stand-ins of its source."""
    if not spans:
        return french
    pattern = regex.compile(r"\L<spans>", spans=spans)
    return pattern.sub(lambda match: f"X{spans.index(match[0]) + 1}", french)


def restore(french: str, spans: tuple[str, ...]) -> str:
    """Put each span back exactly once. One whose stand-in the model dropped goes at the end."""
    if not spans:
        return french
    waiting = {str(number): span for number, span in enumerate(spans, 1)}
    french = " ".join(STAND_IN.sub(lambda match: waiting.pop(match[1], ""), french).split())
    if not waiting:
        return french
    marks = _LAST_MARKS.search(french)
    end = marks.start() if marks else len(french)
    return " ".join([french[:end], *waiting.values()]).lstrip() + french[end:]
