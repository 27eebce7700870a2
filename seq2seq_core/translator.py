"""Text in, translations out: the one path that the app, the command line and the Python API all take."""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import cached_property
from typing import overload

from seq2seq_core import catalog, checkpoint, limits
from seq2seq_core.data.seen import Seen
from seq2seq_core.decoding.engine import Engine
from seq2seq_core.decoding.hypotheses import Trace
from seq2seq_core.decoding.methods import Beam, Method, Sampling
from seq2seq_core.decoding.plan import Job
from seq2seq_core.errors import UserError
from seq2seq_core.results import Alternative, SentenceResult, Translation, combine
from seq2seq_core.runtime import cache_compilations
from seq2seq_core.text.copying import mend_names
from seq2seq_core.text.document import Document, Sentence
from seq2seq_core.text.spelling import WORD, is_word
from seq2seq_core.text.tokenizer import UNKNOWN_MARK

SURELY_SHORT = 100  # bytes: no text of this size has too many tokens


class Translator:
    """One loaded model. It is safe to share between threads."""

    def __init__(self, entry: catalog.Entry, loaded: checkpoint.Checkpoint) -> None:
        self.name, self.folder = entry.name, entry.folder
        self.config, self.tokenizer, self.model = loaded.config, loaded.tokenizer, loaded.model
        self.engine = Engine(loaded.model, loaded.tokenizer)

    @classmethod
    def load(cls, model: str | os.PathLike[str] | None = None) -> "Translator":
        """Load a model by its name, its checkpoint folder or its Hub repo id. The default is t5-tuned."""
        cache_compilations()
        entry = catalog.find(catalog.DEFAULT if model is None else model)
        return cls(entry, checkpoint.load(entry.config, entry.folder))

    @cached_property
    def seen(self) -> Seen | None:
        """What this package trained the model on, if anything."""
        return Seen.read(self.folder / checkpoint.SEEN) if self.folder else None

    @overload
    def translate(
        self,
        text: str,
        beam_size: int = ...,
        alpha: float = ...,
        *,
        method: Method | None = ...,
        prefix: str = ...,
    ) -> Translation: ...

    @overload
    def translate(
        self,
        text: list[str],
        beam_size: int = ...,
        alpha: float = ...,
        *,
        method: Method | None = ...,
        prefix: str = ...,
    ) -> list[Translation]: ...

    def translate(
        self,
        text: str | Iterable[str],
        beam_size: int = Beam.size,
        alpha: float = Beam.alpha,
        *,
        method: Method | None = None,
        prefix: str = "",
    ) -> Translation | list[Translation]:
        """Translate a text, or each of a list of texts.

        `method` replaces beam search by any `Beam` or `Sampling`. `prefix` forces how the French starts.
        """
        texts = list(text) if isinstance(text, Iterable) and not isinstance(text, str | bytes) else [text]
        found = dict(self.stream(texts, method or Beam(beam_size, alpha), prefix=prefix))
        return found[0] if isinstance(text, str) else [found[index] for index in range(len(texts))]

    def stream(
        self, texts: Sequence[str], method: Method, *, prefix: str = "", one_core: bool = False
    ) -> Generator[tuple[int, Translation], None, None]:
        """Each text's index and translation as soon as it is ready. Closing the generator stops the work."""
        documents = [self.parse(text) for text in texts]
        # A sentence that occurs twice is decoded once. Only a text's first sentence takes the prefix.
        wanted = [
            [(s, "" if i else prefix) for i, s in enumerate(document.sentences)] for document in documents
        ]
        users: dict[tuple[Sentence, str], list[int]] = {}
        for index, keys in enumerate(wanted):
            for key in keys:
                users.setdefault(key, []).append(index)
        distinct = list(users)
        jobs = [self.job(sentence, method, start) for sentence, start in distinct]

        done: dict[tuple[Sentence, str], SentenceResult] = {}
        missing = [len(keys) for keys in wanted]

        def finish(index: int) -> tuple[int, Translation]:
            results = tuple(done[key] for key in wanted[index])
            alternatives = combine(documents[index], results, method.size)
            return index, Translation(texts[index], alternatives, results, self._warnings(results))

        yield from (finish(index) for index, count in enumerate(missing) if not count)
        with closing(self.engine.run(jobs, one_core=one_core)) as traces:
            for position, trace in traces:
                key = distinct[position]
                done[key] = self.read(key[0], jobs[position], trace)
                for index in users[key]:
                    missing[index] -= 1
                    if not missing[index]:
                        yield finish(index)

    def parse(self, text: str) -> Document:
        if not isinstance(text, str):
            raise UserError(f"The English must be text, not {type(text).__name__}.")
        return Document.parse(text, self.tokenizer, self.config.text)

    def check(self, text: str) -> None:
        """Raise now the error that translating this text would raise."""
        if len(text.encode(errors="replace")) > SURELY_SHORT:
            for sentence in self.parse(text).sentences:
                self.encode(sentence.text)

    def job(self, sentence: Sentence, method: Method, prefix: str = "") -> Job:
        forced = self.encode(sentence.to_model(prefix, whole=False)) if prefix.strip() else ()
        return Job(self.encode(sentence.text), method, forced)

    def encode(self, sentence: str) -> list[int]:
        tokens = self.tokenizer.encode(sentence)
        if len(tokens) >= limits.SENTENCE_TOKENS:
            raise UserError(
                f"The sentence “{sentence[:40]}…” has {len(tokens) + 1:,} tokens, and the limit is "
                f"{limits.SENTENCE_TOKENS} (about 180 words). Break it up with full stops."
            )
        return tokens

    def read(self, sentence: Sentence, job: Job, trace: Trace) -> SentenceResult:
        """Turn a search's hypotheses into ranked French."""
        names = self._new_names(sentence.text)
        found = []
        for h in trace.hypotheses():
            french = sentence.to_user(mend_names(self.tokenizer.decode(h.tokens), sentence.text, names))
            found.append(Alternative(french, h.score, h.log_prob, h.tokens, h.cut_off))
        if not found:
            raise UserError(f"{self.name} gives no output any probability. Its weights must be damaged.")
        if isinstance(job.method, Sampling) and len(found) > 1:
            from seq2seq_core.evaluation.consensus import expected_chrf  # sacreBLEU is slow to import

            texts = [alternative.text for alternative in found]
            agreement = dict(zip(texts, expected_chrf(texts), strict=True))
            found.sort(key=lambda alternative: -agreement[alternative.text])
        distinct: dict[str, Alternative] = {}
        for alternative in found:  # two token sequences can spell the same text
            distinct.setdefault(alternative.text, alternative)
        return SentenceResult(sentence, len(job.source), tuple(distinct.values())[: job.method.size])

    def _new_names(self, english: str) -> list[str]:
        """Capitalised words that training never showed. The model can only copy those."""
        words = [word.removesuffix("'s") for word in WORD.findall(english) if word[0].isupper()]
        unusual = " ".join(word for word in words if not is_word(word))
        return self.seen.new_words(unusual) if unusual and self.seen else []

    def _warnings(self, results: Sequence[SentenceResult]) -> tuple[str, ...]:
        warnings, longest = [], self.config.longest_source
        for result in results:
            best = result.alternatives[0]
            if best.truncated:
                warnings.append("The French reached its length limit and was cut off.")
            if UNKNOWN_MARK in best.text and UNKNOWN_MARK not in "".join(result.sentence.spans):
                warnings.append(f"{UNKNOWN_MARK} marks a character that this model cannot write.")
            if longest and result.source_tokens > longest:
                warnings.append(
                    "A sentence is longer than any that this model trained on, so parts may be missing."
                )
        return tuple(dict.fromkeys(warnings))
