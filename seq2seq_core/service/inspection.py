"""All that the Inspect tab shows about one sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

from seq2seq_core.decoding.methods import Beam
from seq2seq_core.evaluation import ngrams
from seq2seq_core.evaluation.chrf import best_reference
from seq2seq_core.explain import Explanation, Reading, explain_decoding, read_target
from seq2seq_core.results import Alternative
from seq2seq_core.service import inputs
from seq2seq_core.text.document import Sentence
from seq2seq_core.translator import Translator


@dataclass(frozen=True)
class Inspection:
    sentences: Sequence[Sentence]
    sentence: int  # the one that is explained
    explanation: Explanation
    prompt_tokens: int  # how many of the source's labels are T5's instruction
    alternative: int  # the one that `reading` and `chrf` are about
    reading: Reading
    starts: tuple[str, ...]  # the French before each of its tokens, for forcing another token there
    reference_reading: Reading | None
    chrf: ngrams.Explanation | None

    @property
    def shown(self) -> Alternative:
        return self.explanation.alternatives[self.alternative]


def inspect(
    translator: Translator,
    text: str,
    beam: Beam,
    references: Sequence[str] = (),
    *,
    prefix: str = "",
    sentence: object = 0,
    alternative: object = 0,
) -> Inspection:
    sentences = translator.parse(text).sentences
    index = inputs.position(sentence, len(sentences))
    found = explain_decoding(translator, text, beam, references, prefix=prefix, index=index)
    rank = inputs.position(alternative, len(found.alternatives))
    shown = found.alternatives[rank]
    reading = read_target(translator, found.sentence, shown.tokens)
    # The verdict takes the reference that the model likes best, and chrF the one closest to the output.
    reference = best_reference(shown.text, references) if len(sentences) == 1 else found.reference
    labels = [token.label for token in reading.tokens]
    return Inspection(
        sentences,
        index,
        found,
        len(translator.tokenizer.prompt),
        rank,
        reading,
        starts=tuple("".join(labels[:position]) for position in range(len(labels))),
        reference_reading=read_target(translator, found.sentence, found.reference_tokens)
        if found.reference_tokens
        else None,
        chrf=ngrams.explain(shown.text, reference) if reference else None,
    )
