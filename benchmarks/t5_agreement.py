"""Does our T5 compute what Transformers computes? Compares logits, and greedy output on 500 sentences.

python -m benchmarks.t5_agreement [t5-small|t5-base] [SENTENCES]
"""

import sys

import jax
import numpy as np
import torch
import transformers

from seq2seq_core import Beam, Translator
from seq2seq_core.data.corpora import load_test_set
from seq2seq_core.decoding.plan import Job, length_limit
from seq2seq_core.text.tokenizer import END, PAD, T5_PROMPT


def main(name: str = "t5-small", count: str = "500") -> None:
    ours, test = Translator.load(name), load_test_set("tatoeba")
    base = ours.config.settings()
    peer = transformers.T5ForConditionalGeneration.from_pretrained(base.repo, revision=base.revision).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(base.repo, revision=base.revision)
    texts = [item.source for item in test[:: len(test) // int(count)][: int(count)]]
    traces = dict(ours.engine.run([Job(ours.encode(text), Beam(1)) for text in texts]))
    forward = jax.jit(lambda model, source, target: model(source, target)[0])

    same, gap = 0, 0.0
    for first in range(0, len(texts), 50):
        inputs = tokenizer(
            [f"{T5_PROMPT} {text}" for text in texts[first : first + 50]], padding=True, return_tensors="pt"
        )
        with torch.inference_mode():
            outputs = peer.generate(**inputs, max_new_tokens=length_limit(inputs.input_ids.shape[1]))
            if first + 50 >= len(texts):  # the longest sentences, which reach the most position buckets
                expected = peer(**inputs, decoder_input_ids=outputs).logits.numpy()
                gap = np.abs(forward(ours.model, inputs.input_ids.numpy(), outputs.numpy()) - expected).max()
        for index, output in enumerate(outputs.tolist(), first):
            same += traces[index].hypotheses()[0].tokens == tuple(t for t in output if t not in (PAD, END))
    print(f"{name}: logits within {gap:.1e}; the same greedy output on {same} of {len(texts)} sentences")


if __name__ == "__main__":
    main(*sys.argv[1:])
