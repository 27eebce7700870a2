import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2seq_core import catalog, checkpoint
from seq2seq_core.text.copying import mend_names
from seq2seq_core.text.document import Document
from seq2seq_core.text.normalize import normalize, normalize_french, normalize_like_book, respell_french
from seq2seq_core.text.protect import restore
from seq2seq_core.text.tokenizer import END, PAD, Tokenizer

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
TOKENIZER = Tokenizer.train(["I am here.", "Je suis là, à côté."] * 3, 300)


def parse(text):
    return Document.parse(text, TOKENIZER)


def read(text):
    return [sentence.text for sentence in parse(text).sentences]


def echo(text):
    """What comes back from a model that copies its input."""
    document = parse(text)
    return document.fill([sentence.to_user(sentence.text) for sentence in document.sentences])


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("i am tired", "I am tired."),
        ("WHERE IS THE STATION?", "Where is the station?"),
        ("Where Is The Station", "Where is the station?"),
        ("does tom speak french", "Does Tom speak French?"),
        ("what a day", "What a day."),
        ("have a seat", "Have a seat."),
        ("im sure you dont know", "I'm sure you don't know."),
        ("It is VERY far from the US.", "It is very far from the US."),
        ("iPhones cost a lot, i.e. too much.", "iPhones cost a lot, i.e. too much."),
        ("I’m cold.", "I'm cold."),
        (" I'm \u00a0\tcold .", "I'm cold."),
        ("\ufeffI'm \u200bco\u200bld.\u200d", "I'm cold."),
        ("I'm\u200bcold.", "I'm cold."),
        ("The cafe\u0301 is ﬁne.", "The café is fine."),
    ],
)
def test_every_spelling_reads_as_the_tidy_one(typed, tidy):
    assert read(typed) == [tidy]


@pytest.mark.parametrize(
    "span",
    [
        *[
            "ana@example.org",
            "https://example.org/a1?b=c.d",
            "www.example.org/A_(b)",
            "example.org",
            "notes.txt",
        ],
        *[
            "🎉",
            "👨‍👩‍👧",
            "👍🏽",
            "🇫🇷",
            "1️⃣",
            ":)",
            "你好",
            "Привет мир",
            "Muñoz",
            "#tag",
            "C++",
            "snake_case",
        ],
        *[
            "40712",
            "3.14159",
            "+33 6 12 34 56 78",
            "C:\\me\\a.doc",
            "555-123-4567",
            "X1",
            "<eos>",
            "<img src=x onerror=alert(1)>",
            "**a**",
        ],
    ],
)
def test_a_span_passes_the_model_untouched(span):
    [sentence] = parse(f"I saw {span} there.").sentences
    assert (sentence.text, sentence.spans) == ("I saw X1 there.", (span,))
    assert sentence.to_model(f"j'y ai vu {span}.") == "J'y ai vu X1."


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("X2 puis X1.", "b puis a."),
        ("Vois X2 !", "Vois b a !"),
        ("X1 X1 et X7 X2", "a et b"),
        ("Rien.", "Rien a b."),
    ],
)
def test_each_span_comes_back_once_whatever_the_model_does(output, expected):
    assert restore(output, ("a", "b")) == expected


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Mr. Lee left. I stayed.\nWhy?", 3),
        ("  Go.\r\n\r\n\tStop!\n", 2),
        ('"I am tired. Go home."', 2),
        ("No. I am tired.I want No. 5.", 3),
        ("1. Buy milk\n- Call Ana 👍", 2),
        ("🎉 I won. 🎉 See example.org. It is 3.5 km away.", 3),
    ],
)
def test_sentences_are_found_and_the_layout_is_kept(text, count):
    assert len(read(text)) == count
    assert echo(text) == text


@pytest.mark.parametrize("text", ["???", "12345", "你好！", "🎉", "1.  2…", "https://example.org"])
def test_text_without_english_is_returned_as_typed(text):
    assert (read(text), echo(text)) == ([], text)


def test_blank_text_gives_nothing():
    assert echo(" \u200b\n ") == ""


def test_a_stop_that_was_not_typed_is_not_given_back():
    [statement], [question] = parse("hello").sentences, parse("why").sentences
    assert [statement.to_user("Salut !"), question.to_user("Pourquoi ?")] == ["Salut", "Pourquoi ?"]


def test_a_misspelt_name_is_mended_and_a_lost_one_is_not_guessed():
    english, names = "Ana met Wojciech and Itziar.", ["Wojciech", "Itziar"]
    assert (
        mend_names("Ana parle de Wojiech et d'Itzar.", english, names) == "Ana parle de Wojciech et d'Itziar."
    )
    assert mend_names("Ana a vu Marie.", english, names) == "Ana a vu Marie."


def test_french_and_textbook_conventions():
    assert normalize_french("«Oui!» Et\u202ftoi? À 10:30.") == "« Oui ! » Et toi ? À 10:30."
    assert respell_french("Ca va, ma soeur coexiste ?") == "Ça va, ma sœur coexiste ?"
    assert normalize_like_book("Va\u202f! I'm home, Tom.") == "va ! i'm home , tom ."


WORDS = [
    "Go",
    "the",
    "cat",
    "Mr.",
    ".",
    "?",
    '"',
    "(",
    ")",
    " ",
    " ",
    " ",
    "\n",
    "🎉",
    "a@b.org",
    "你",
    "X1",
    "12",
    "é",
    "*",
]


@quick
@given(st.lists(st.sampled_from(WORDS), max_size=25).map("".join) | st.text(max_size=40))
def test_the_text_layer_loses_nothing_but_spacing_case_and_marks(text):
    def substance(text):
        return [letter for letter in normalize(text).upper().casefold() if letter.isalnum() or letter == "🎉"]

    assert substance(echo(text)) == substance(text)
    assert echo(text).count("\n") == (text.count("\n") if normalize(text) else 0)


@quick
@given(st.text(max_size=40).map(normalize))
def test_the_tokenizer_round_trip(text):
    assert TOKENIZER.decode(TOKENIZER.encode(text)) == text


@pytest.mark.parametrize("model", ["transformer", "t5-tuned"])
def test_typed_special_tokens_are_plain_text(model):
    entry = catalog.find(model)
    tokenizer = checkpoint.read_tokenizer(entry.config, entry.folder)
    assert not {PAD, END, tokenizer.start} & set(tokenizer.encode("Type <eos> <pad> <bos> </s> here."))


def test_labels_are_readable_even_when_a_letter_spans_tokens():
    labels = TOKENIZER.labels([*TOKENIZER.encode("Je suis ñ"), END])
    assert labels[:2] == [" Je", " suis"]
    assert labels[-3:] == ["…", "ñ", "⟨end⟩"]
