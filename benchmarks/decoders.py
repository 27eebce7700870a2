"""The contenders in decoding. Each turns a list of English texts into French, through the same text layer."""

from collections.abc import Callable
from pathlib import Path

from seq2seq_core import catalog, checkpoint
from seq2seq_core.decoding.hypotheses import ranking_score
from seq2seq_core.decoding.methods import Beam
from seq2seq_core.decoding.plan import length_limit
from seq2seq_core.text.document import Document
from seq2seq_core.text.tokenizer import END

Translate = Callable[[list[str]], list[str]]
Tokens = list[list[int]]


def with_text_layer(model: str, decode: Callable[[Tokens, int], Tokens]) -> Translate:
    """`decode` gets the sources' ids and the length limit of the longest."""
    entry = catalog.find(model)
    tokenizer = checkpoint.read_tokenizer(entry.config, entry.folder)

    def translate(texts: list[str]) -> list[str]:
        documents = [Document.parse(text, tokenizer) for text in texts]
        sources = [tokenizer.encode(s.text) + [END] for document in documents for s in document.sentences]
        outputs = iter(
            decode([[*tokenizer.prompt, *s] for s in sources], length_limit(max(map(len, sources))))
        )
        return [d.fill([s.to_user(tokenizer.decode(next(outputs))) for s in d.sentences]) for d in documents]

    return translate


def ours(model: str, beam: int) -> Translate:
    from seq2seq_core import Translator

    translator = Translator.load(model)
    return lambda texts: [result.text for result in translator.translate(texts, beam)]


def ctranslate2(
    model: str, beam: int, folder: Path, precision: str, workers: int, threads: int, batch: int
) -> Translate:
    import ctranslate2

    engine = ctranslate2.Translator(
        str(folder), compute_type=precision, inter_threads=workers, intra_threads=threads
    )

    def decode(sources: Tokens, limit: int) -> Tokens:
        results = engine.translate_batch(
            [list(map(str, source)) for source in sources],
            beam_size=beam,
            length_penalty=Beam.alpha,
            max_batch_size=batch,
            max_decoding_length=limit,
        )
        return [list(map(int, result.hypotheses[0])) for result in results]

    return with_text_layer(model, decode)


def transformers(model: str, beam: int, threads: int) -> Translate:
    import torch
    import transformers

    torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()
    base = catalog.PRETRAINED[model]
    peer = transformers.T5ForConditionalGeneration.from_pretrained(base.repo, revision=base.revision).eval()

    def decode(sources: Tokens, limit: int) -> Tokens:
        settings = {"num_beams": beam, "max_new_tokens": limit} | (
            {"length_penalty": Beam.alpha} if beam > 1 else {}
        )
        with torch.inference_mode():
            return [peer.generate(torch.tensor([source]), **settings)[0, 1:].tolist() for source in sources]

    return with_text_layer(model, decode)


def textbook(model: str, beam: int) -> Translate:
    """The textbook's way: Python calls the decoder, uncompiled, on each hypothesis's whole prefix."""
    import jax
    import numpy as np

    from seq2seq_core import Translator

    translator = Translator.load(model)
    start = translator.tokenizer.start

    def decode_one(source: list[int], limit: int) -> list[int]:
        state = translator.model.start(np.array([source]), 1, limit)
        live: list[tuple[float, list[int]]] = [(0.0, [])]
        ended: list[tuple[float, list[int]]] = []
        while live and len(ended) < beam and len(live[0][1]) < limit:
            candidates = []
            for log_prob, prefix in live:
                logits, _ = translator.model.decoder(np.array([[[start, *prefix]]]), state)
                log_probs = np.asarray(jax.nn.log_softmax(logits[0, 0, -1]))
                best = np.argpartition(-log_probs, beam)[:beam].tolist()
                candidates += [(log_prob + log_probs[token], [*prefix, token]) for token in best]
            kept = sorted(candidates, reverse=True)[:beam]
            ended += [(log_prob, tokens[:-1]) for log_prob, tokens in kept if tokens[-1] == END]
            live = [(log_prob, tokens) for log_prob, tokens in kept if tokens[-1] != END]
        return max(ended or live, key=lambda h: ranking_score(h[0], len(h[1]), Beam.alpha))[1]

    def decode(sources: Tokens, limit: int) -> Tokens:
        with jax.disable_jit():  # or else the recurrence would be compiled anew in every call, slower still
            return [decode_one(source, limit) for source in sources]

    return with_text_layer(model, decode)
