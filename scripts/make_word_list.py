"""Rebuild `seq2seq_core/text/words.txt`: each English word of the training split, in its usual spelling."""

from collections import Counter, defaultdict
from pathlib import Path

from seq2seq_core.data.corpora import load_corpus
from seq2seq_core.data.split import select
from seq2seq_core.text import spelling

# Real words too, but far more often typed for can't and won't.
MISSPELT = {"cant", "wont"}
# Mostly capitalised in the corpus, as part of a name, but ordinary words too.
ORDINARY = {"barrier", "congress", "eve", "god", "gulf", "march", "states", "united", "year's"}
TITLES = {"mr": "Mr", "dr": "Dr"}


def main() -> None:
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    pairs = select(load_corpus("tatoeba").pairs + load_corpus("gatitos").pairs, "train")
    for english in {pair.english.replace("’", "'") for pair in pairs}:
        for match in spelling.WORD.finditer(english):
            word = match[0]
            opens_sentence = not english[: match.start()].rstrip(' "')[-1:].strip(".?!")
            # A sentence's first capital says nothing about the word, so it only breaks ties.
            spellings[word.lower()][word.lower() if opens_sentence else word] += 0 if opens_sentence else 1
    words = []
    for lower, counts in sorted(spellings.items()):
        usual, count = counts.most_common(1)[0]
        is_name = (
            count >= max(2, 0.9 * counts.total())
            and lower not in ORDINARY
            and (len(lower) > 1 or lower == "i")
        )
        words.append(usual if is_name else TITLES.get(lower, lower))
    text = "".join(f"{word}\n" for word in words if word not in MISSPELT)
    Path(spelling.__file__).with_name("words.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
