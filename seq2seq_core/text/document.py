"""Cut typed text into the sentences that a model translates and the layout that stays as it is."""

from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Literal

import regex
import sentencex

from seq2seq_core.text.normalize import normalize, normalize_french, normalize_like_book
from seq2seq_core.text.protect import EMOJI, protect, protect_same, restore, spans_to_protect
from seq2seq_core.text.spelling import WORD, capitalize, is_word, missing_stop, recase
from seq2seq_core.text.tokenizer import Tokenizer

Style = Literal["natural", "book"]
Encode = Callable[[str], Sized]

_LINE_BREAK = regex.compile(r"(\r\n|[\n\r\v\f\x85\u2028\u2029])")
_DECORATION = rf"(?:{EMOJI}| )"
_LEAD = regex.compile(rf"(?:{_DECORATION}|(?:[-*•–—>]|#+|\d{{1,2}}[.)]) )*")  # emoji, bullets, numbering
_TRAIL = regex.compile(rf"(?r){_DECORATION}*$")
_ENCLOSED = regex.compile(r'(")([^"]+)(")|(\()([^()]+)(\))|(\[)([^\[\]]+)(\])')
_NO = regex.compile(r"\bNo(?=\. \p{L})")  # the splitter would take it for the No. of No. 5
_SENTENCE_GAP = regex.compile(r"(?<= )|(?= )|(?<=\p{Ll}{2}[.?!])(?:I\b|\p{Lu}\p{Ll})")  # or a forgotten space
_ADDED_STOP = regex.compile(r"(?<![.])(?:\.| ?!)$")


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence in the form that the model reads."""

    text: str
    spans: tuple[str, ...] = ()  # what X1, X2, ... stand for
    added_stop: str = ""  # the final mark, if the user typed none
    style: Style = "natural"

    def to_user(self, french: str) -> str:
        """The model's output as the user should get it."""
        if self.added_stop == ".":
            french = capitalize(_ADDED_STOP.sub("", french) or french)
        return restore(french, self.spans)

    def to_model(self, french: str, *, whole: bool = True) -> str:
        """A translation, or the start of one, as the model would have to write it."""
        if self.style == "book":
            return normalize_like_book(french)
        french = protect_same(normalize(french), self.spans)
        french = french[:1].lower() + french[1:] if self.text[:1].islower() else capitalize(french)
        if whole and self.added_stop and missing_stop(french):
            french += self.added_stop
        return normalize_french(french)


def prepare(sentence: str, alphabet: str, style: Style = "natural", encode: Encode = list) -> Sentence:
    """Tidy one normalised sentence. Training and translation both come through here.

    A word typed alone takes the spelling that `encode` cuts into fewer pieces.
    """
    text, spans = protect(sentence, alphabet)
    if style == "book":
        return Sentence(normalize_like_book(text), spans, style=style)
    text = recase(text)
    stop = missing_stop(text)
    if stop == "." and text.isalpha() and is_word(text):
        # A model knows `dog` as one token from thousands of sentences, and would copy `D` `og` as a name.
        text = min(text, text.lower(), key=lambda spelling: len(encode(spelling)))
    return Sentence(text + stop, spans, stop)


@dataclass(frozen=True, slots=True)
class Document:
    pieces: tuple[str | Sentence, ...]  # a plain string is passed through

    @classmethod
    def parse(cls, text: str, tokenizer: Tokenizer, style: Style = "natural") -> "Document":
        pieces: list[str | Sentence] = []
        for typed in _LINE_BREAK.split(text) if normalize(text) else ():
            line = list(_parse_line(normalize(typed), tokenizer, style))
            indent = typed[: len(typed) - len(typed.lstrip(" \t"))]
            pieces += [indent, *line] if any(isinstance(piece, Sentence) for piece in line) else [typed]
        return cls(tuple(pieces))

    @property
    def sentences(self) -> list[Sentence]:
        return [piece for piece in self.pieces if isinstance(piece, Sentence)]

    def fill(self, translations: Sequence[str]) -> str:
        """The same layout around one translation a sentence."""
        remaining = iter(translations)
        return "".join(next(remaining) if isinstance(piece, Sentence) else piece for piece in self.pieces)


def split_sentences(line: str, alphabet: str) -> list[str]:
    """The sentences of a normalised line, each with the space that follows it."""
    if not regex.search(r"[.?!].", line):
        return [line]
    # A dot inside an address ends nothing, so the splitter sees a mask of the same length.
    masked = spans_to_protect(alphabet).sub(lambda match: "X".ljust(len(match[0]), "x"), line)
    masked = _NO.sub("Go", masked)
    starts = [0]
    for boundary in sentencex.get_sentence_boundaries("en", masked):
        start = boundary["start_index"]
        if 0 < start < len(line) and _SENTENCE_GAP.match(masked, start):
            starts.append(start)
    return [line[start:end] for start, end in zip(starts, [*starts[1:], len(line)], strict=True)]


def peel(segment: str) -> tuple[str, str, str]:
    """Part a sentence from the bullet or emoji before it, and the emoji after it."""
    lead, trail = _LEAD.match(segment), _TRAIL.search(segment)
    assert lead and trail  # both match the empty string
    start, end = lead.end(), max(lead.end(), trail.start())
    return segment[:start], segment[start:end], segment[end:]


def _parse_line(line: str, tokenizer: Tokenizer, style: Style) -> Iterator[str | Sentence]:
    for segment in split_sentences(line, tokenizer.alphabet):
        before, core, after = peel(segment)
        yield before
        if enclosed := _ENCLOSED.fullmatch(core):
            # The splitter keeps a quotation whole, however many sentences it holds.
            opening, inside, closing = filter(None, enclosed.groups())
            yield from (opening, *_parse_line(inside, tokenizer, style), closing)
        else:
            has_english = WORD.search(spans_to_protect(tokenizer.alphabet).sub(" ", core))
            yield prepare(core, tokenizer.alphabet, style, tokenizer.encode) if has_english else core
        yield after
