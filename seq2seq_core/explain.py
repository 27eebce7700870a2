"""Why the decoder chose what it chose: its tree, its confidence, and whether search or model is at fault."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from jaxtyping import Float

from seq2seq_core.decoding.hypotheses import ranking_score
from seq2seq_core.decoding.methods import Beam
from seq2seq_core.decoding.tree import Tree, build_tree
from seq2seq_core.errors import UserError
from seq2seq_core.evaluation.chrf import usable
from seq2seq_core.results import Alternative
from seq2seq_core.text.document import Sentence, peel, split_sentences
from seq2seq_core.text.normalize import normalize
from seq2seq_core.text.tokenizer import END
from seq2seq_core.translator import Translator

Verdict = Literal["match", "search error", "model error"]


@dataclass(frozen=True, slots=True)
class TokenView:
    label: str
    probability: float
    runners_up: tuple[tuple[str, float], ...]  # the likeliest other tokens in its place


@dataclass(frozen=True, slots=True)
class Reading:
    """The model's view of one French sentence, token by token, with the end token last."""

    tokens: tuple[TokenView, ...]
    log_prob: float
    attention: Float[np.ndarray, "target source"] | None  # None for a model whose state is of fixed size


@dataclass(frozen=True, slots=True)
class Explanation:
    sentence: Sentence  # as the model read it
    sentence_count: int  # in the whole text
    source_labels: tuple[str, ...]  # the attention map's columns, with any prompt and the end token
    alternatives: tuple[Alternative, ...]  # the first is the output
    tree: Tree
    reference: str | None = None  # of several, the one that matches or else the one that scores highest
    reference_tokens: tuple[int, ...] = ()
    reference_score: float | None = None
    verdict: Verdict | None = None  # None without a reference

    def to_json(self) -> dict[str, Any]:
        return {
            "source": self.sentence.text,
            "sentences": self.sentence_count,
            "text": self.alternatives[0].text,
            "verdict": self.verdict,
            "output_score": self.alternatives[0].score,
            "reference": self.reference,
            "reference_score": self.reference_score,
            "fell_out": self.tree.fell_out,
            "trace": [[asdict(node) for node in step] for step in self.tree.steps],
        }


def explain_decoding(
    translator: Translator,
    text: str,
    beam: Beam = Beam(),  # noqa: B008 (it is immutable)
    references: Sequence[str] | str = (),
    *,
    prefix: str = "",
    index: int = 0,
) -> Explanation:
    """Explain the search for sentence number `index` of a text. Each reference translates the whole text."""
    sentences = translator.parse(text).sentences
    if not sentences:
        raise UserError("There is no English here for the model to translate, so there is no search to show.")
    if not 0 <= index < len(sentences):
        raise UserError(f"The text has {len(sentences)} sentence(s), so there is no sentence {index + 1}.")
    sentence, tokenizer = sentences[index], translator.tokenizer
    job = translator.job(sentence, beam, prefix)
    [(_, trace)] = translator.engine.run([job])
    alternatives = translator.read(sentence, job, trace).alternatives
    output = alternatives[0]
    labels = tuple(tokenizer.labels([*tokenizer.prompt, *job.source, END]))
    explanation = partial(Explanation, sentence, len(sentences), labels, alternatives)

    candidates = []
    for whole in usable(references):
        reference = _part(whole, translator, index, len(sentences))
        target = sentence.to_model(reference)
        if target == sentence.to_model(output.text):
            candidates.append((True, output.score, reference, output.tokens))
        elif tokens := tuple(translator.encode(target)):
            log_prob = float(translator.engine.score(job.source, tokens).log_prob.sum())
            candidates.append((False, ranking_score(log_prob, len(tokens), beam.alpha), reference, tokens))
    if not candidates:
        return explanation(build_tree(trace, tokenizer, output.tokens, None))
    matches, score, reference, tokens = max(candidates)
    return explanation(
        tree=build_tree(trace, tokenizer, output.tokens, tokens),
        reference=reference,
        reference_tokens=tokens,
        reference_score=score,
        # If the model ranks the reference above the output, a perfect search would not have given it.
        verdict="match"
        if matches or tokens == output.tokens
        else "search error"
        if score > output.score
        else "model error",
    )


def read_target(translator: Translator, sentence: Sentence, tokens: Sequence[int]) -> Reading:
    """Confidence, runners-up and attention for an alternative's tokens, or for the reference's."""
    tokenizer = translator.tokenizer
    source = translator.encode(sentence.text)
    scores = translator.engine.score(source, tokens)
    views = []
    for position, token in enumerate([*tokens, END]):
        before = tokens[:position]
        favourites = zip(
            scores.top_tokens[position].tolist(), np.exp(scores.top_log_probs[position]).tolist(), strict=True
        )
        others = tuple((tokenizer.label(other, before), p) for other, p in favourites if other != token)
        views.append(
            TokenView(tokenizer.label(token, before), float(np.exp(scores.log_prob[position])), others)
        )
    columns = len(tokenizer.prompt) + len(source) + 1
    attention = None if scores.attention is None else np.asarray(scores.attention)[:, :columns]
    return Reading(tuple(views), float(scores.log_prob.sum()), attention)


def _part(reference: str, translator: Translator, index: int, count: int) -> str:
    """The part of a reference that answers one sentence, without the layout that the model never sees."""
    if count == 1:
        return peel(normalize(reference))[1]
    parts = split_sentences(normalize(reference), translator.tokenizer.alphabet)
    if len(parts) != count:
        raise UserError(
            f"The English has {count} sentences and the reference has {len(parts)}, so they do not pair up. "
            "Give one sentence at a time."
        )
    return peel(parts[index])[1]
