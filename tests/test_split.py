"""The split follows its written rule, and no test sentence is trained on."""

import hashlib
from collections import Counter

import pytest

from seq2seq_core.data.corpora import DOWNLOADS, PACKAGED, SETS, data_folder, load_corpus, load_test_set
from seq2seq_core.data.split import Item, Pair, group, key, part_of, select

TATOEBA_2019 = "0bb85dbaa1c896844649094d7eaf2e34bee34e84fe362b26ce7e8f2e12aae104"


def corpus_if_present(name):
    path = SETS / f"{name}.tsv" if name in PACKAGED else data_folder() / DOWNLOADS[name].file_name
    if not path.exists():
        pytest.skip(f"{path.name} is not on this computer")
    return load_corpus(name)


def test_spellings_of_one_sentence_share_a_key():
    assert {key(text) for text in ("I'm fine.", "i’m  FINE", "I'm\u00a0ﬁne!")} == {"imfine"}


@pytest.mark.parametrize("length", [10, 49, 50])
def test_the_part_follows_the_rule(length):
    for number in range(500):
        text = f"{number:x>{length}}"
        h = int(hashlib.sha256(text.encode()).hexdigest()[:8], 16) % 100
        expected = "test" if h < 3 or (length >= 50 and h >= 88) else "validation" if h == 3 else "train"
        assert part_of(text.upper() + " !") == expected


def test_lines_with_one_key_are_one_item():
    pairs = [Pair("Hop!", "Saute !"), Pair("?", "?"), Pair("hop", "Sautez !"), Pair("!", "!")]
    assert group(pairs) == [Item("Hop!", ("Saute !", "Sautez !")), Item("?", ("?",)), Item("!", ("!",))]


def test_tatoeba_has_the_documented_parts():
    corpus = corpus_if_present("tatoeba")
    if corpus.sha256 != TATOEBA_2019:
        pytest.skip("another edition of Tatoeba")
    training = select(corpus.pairs, "train")
    assert (len(corpus.pairs), len(training), len(group(training))) == (167_130, 160_209, 111_751)
    assert len(group(select(corpus.pairs, "validation"))) == 1080
    assert len(load_test_set("tatoeba")) == 3853


def test_the_builtin_set_has_fifty_items_in_each_band():
    items = load_test_set("builtin")
    lengths = [len(item.source.split()) for item in items]
    assert min(lengths) >= 2
    assert Counter((length - 1) // 4 for length in lengths) == dict.fromkeys(range(8), 50)
    assert all(1 <= len(set(item.references)) == len(item.references) <= 3 for item in items)


@pytest.mark.parametrize("name", [*DOWNLOADS, *PACKAGED])
def test_no_builtin_sentence_is_trained_or_tuned_on(name):
    seen = {key(pair.english) for pair in corpus_if_present(name).pairs if part_of(pair.english) != "test"}
    assert [item.source for item in load_test_set("builtin") if key(item.source) in seen] == []
