"""Every form of a file gives the pairs that were written into it, or an error that says where and why."""

import csv
import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2seq_core.data.pairs import UPLOAD_LIMITS, FileLimits, read_pairs
from seq2seq_core.data.split import Pair
from seq2seq_core.errors import UserError

ROWS = [
    ("Run along now.", "File, maintenant !"),
    ("Yes, I'm nearly ready.", "Oui, je suis presque prêt."),
    ('"Listen," the baker said.', "« Écoute », dit le boulanger."),
    ("It costs 5 euros; that is a lot.", "Ça coûte 5 € ; c'est beaucoup."),
    ("My sister paints boats.", "Ma sœur peint des bateaux."),
    ("None", "Aucun"),
    ("NA", "N/A"),
    ("1.10", "1,10"),
]
PAIRS = [Pair(*row) for row in ROWS]
HEADER = ("English", "French")
SWAPPED = [row[::-1] for row in ROWS]


def tsv(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def excel(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def xlsx(*sheets, hidden=()):
    workbook, data = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for index, rows in enumerate(sheets):
        sheet = workbook.create_sheet(f"Week {index + 1}")
        sheet.sheet_state = "hidden" if index in hidden else "visible"
        for row in rows:
            sheet.append(row)
    workbook.save(data)
    return data.getvalue()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")

    def read(*contents, **options):
        paths = [folder / name for name in ("mine.txt", "french.txt")[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pairs(*paths, **options)

    return read


def refusal(read, *contents, **options):
    with pytest.raises(UserError) as caught:
        read(*contents, **options)
    message = str(caught.value)
    assert "\n" not in message
    assert "mine.txt" in message
    return message


FORMS = {
    "tsv": tsv(ROWS),
    "no final line end": tsv(ROWS).rstrip(),
    "commas": excel(ROWS),
    "semicolons": excel(ROWS, ";"),
    "bars": excel(ROWS, "|"),
    "every cell quoted": excel(ROWS, quoting=csv.QUOTE_ALL),
    "space after the comma": excel(ROWS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "sep line": "sep=;\r\n" + excel(ROWS, ";"),
    "byte-order mark": excel([HEADER, *ROWS]).encode("utf-8-sig"),
    "crlf": tsv(ROWS).replace("\n", "\r\n"),
    "mac line ends": excel(ROWS, lineterminator="\r"),
    "ctrl-z": excel(ROWS) + "\x1a",
    "cp1252": excel(ROWS, ";").encode("cp1252"),
    "unicode text": excel([HEADER, *ROWS], "\t").encode("utf-16"),
    "big-endian utf-16": ("\ufeff" + tsv(ROWS)).encode("utf-16-be"),
    "tabs, every cell quoted": excel(ROWS, "\t", quoting=csv.QUOTE_ALL),
    "empty rows": "\n;;\n" + excel(ROWS[:2], ";") + " \n;\n" + excel(ROWS[2:], ";") + ";;\n\n",
    "empty columns": excel([("", english, "", french, "", "") for english, french in ROWS]),
    "title": excel([("Week 3, unit 2", ""), ("Teacher:", "Ms Roy"), (), HEADER, *ROWS]),
    "EN;FR": excel([("EN", "FR"), *ROWS], ";"),
    "source,reference": excel([("source", "reference"), *ROWS]),
    "header of phrases": tsv([("English sentence", "Traduction en français"), *ROWS]),
    "french first": excel([("Français", "Anglais"), *SWAPPED]),
    "reference first": tsv([("target_text", "sourceText"), *SWAPPED]),
    "joined files": "\ufeff" + tsv([HEADER, *ROWS[:3]]) + "\ufeff" + tsv([HEADER, *ROWS[3:]]),
    "index column": excel([("", *HEADER), *[(n, *row) for n, row in enumerate(ROWS)]]),
    "index column, no header": excel([(n, *row) for n, row in enumerate(ROWS)]),
    "named columns": excel([("Ref", *HEADER, "Notes"), *[(n, *row, "easy") for n, row in enumerate(ROWS)]]),
    "manythings": tsv([(*row, "CC-BY 2.0 (France) Attribution: tatoeba.org #1 (a)") for row in ROWS]),
    "tatoeba export": tsv([(n, english, n + 900, french) for n, (english, french) in enumerate(ROWS)]),
    "anki export": "#separator:tab\n#html:false\n" + tsv(ROWS),
    "xlsx": xlsx(ROWS),
    "xlsx with a title": xlsx([("Unit 2",), (), (None, "fr", "en"), *[(None, *row) for row in SWAPPED]]),
    "sheets": xlsx([("Read me",), ("Two weeks.",)], [HEADER, *ROWS[:3]], [], [HEADER, *ROWS[3:]]),
    "hidden sheet": xlsx(ROWS, [("old", "vieux")], hidden=[1]),
    "zip": zipped({"_about.txt": "About", "fra.txt": tsv(ROWS)}),
    "the book's zip": zipped({"fra-eng/": "", "fra-eng/_about.txt": "About", "fra-eng/fra.txt": tsv(ROWS)}),
    "zip from a mac": zipped({"a.csv": excel(ROWS), "__MACOSX/._a.csv": "\0", ".DS_Store": "\0"}),
    "zipped xlsx": zipped({"a.xlsx": xlsx(ROWS)}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pairs(read, form):
    assert read(FORMS[form]) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [
        [('"Hush."', '"Chut."')],
        [('"Hush."', '"Chut."'), ("Sit.", "Assis.")],
        [('"Hush, Ana."', '"Chut, Ana."'), ("Sit, Rex.", "Assis, Rex.")],
        [('"It opens here.', "Ici."), ('It closes there."', "Là.")],
        [("It opens here.", '"Ici.'), ('It closes there."', "Là.")],
        [("English", "anglais"), ("French", "français"), ("source", "source")],
        [("One\u2028line", "Une\x85ligne")],
        [("0", "0€")],
        [("12", "12"), ("#1", "no 1")],
    ],
)
def test_a_plain_tsv_is_taken_literally(read, rows):
    assert read(tsv(rows)) == [Pair(*row) for row in rows]


def test_excel_quotes_the_commas_in_tab_delimited_text(read):
    text = '"No, Ana."\t"Non, Ana."\r\nSit.\tAssis.\r\n'
    assert read(text) == [Pair("No, Ana.", "Non, Ana."), Pair("Sit.", "Assis.")]


@pytest.mark.parametrize("write", [excel, lambda rows: excel(rows, "\t"), xlsx])
def test_a_line_break_in_a_cell_is_a_space(read, write):
    assert read(write([("Two\nlines", "Deux \nlignes")])) == [Pair("Two lines", "Deux lignes")]


def test_commas_in_every_sentence_do_not_hide_the_semicolons(read):
    assert read("No, Ana.;Non Ana.\nSit, Rex.;Assis Rex.\n")[0] == Pair("No, Ana.", "Non Ana.")


def test_each_reference_column_gives_a_pair(read):
    text = "English,French,Reference 2\nHi,Salut,Coucou\nBye,,Adieu\nYes,Oui\n"
    assert read(text) == [Pair("Hi", "Salut"), Pair("Hi", "Coucou"), Pair("Bye", "Adieu"), Pair("Yes", "Oui")]


def test_numbers_in_a_workbook_read_as_shown(read):
    rows = [(42, "quarante-deux"), (2.5, "deux et demi"), (True, "vrai")]
    assert [pair.english for pair in read(xlsx(rows))] == ["42", "2.5", "TRUE"]


def test_two_aligned_files(read):
    english, french = ("\r\n".join(side) for side in zip(*ROWS[:3], ("", ""), *ROWS[3:], strict=True))
    assert read(english + "\r\n\r\n", french.encode("utf-16")) == PAIRS
    assert read("English\nA, b\tc\n", "French\nD; e\n") == [Pair("A, b\tc", "D; e")]


REFUSALS = {
    "empty": ([""], "no pairs"),
    "header alone": (["English,French\n"], "no pairs"),
    "one column": (["Hello\nGoodbye\n"], "line 1: 'Hello' has no French"),
    "no french": (["a\tb\n\nlonely\nc\td\n"], "line 3: 'lonely' has no French"),
    "no english": (["a,b\n,seul\n"], "line 2: 'seul' has no English"),
    "after a cell of two lines": (['sep=,\n"a\nb",c\nlonely\n'], "line 4: 'lonely'"),
    "numbered sentences": (["1\tHello\n2\tGoodbye\n3\tThanks\n"], "line 1: '1' starts a column of numbers"),
    "unquoted comma": (["a,b\nc,d\nYes, sir,Oui\n"], "line 3: 'Oui' is in a column with no name"),
    "unquoted comma, header": (["en,fr\nYes, sir,Oui\n"], "line 2: 'Oui' is in a column with no name"),
    "unquoted number": (["a,b\nIt is,Ça fait 1,5\n"], "line 2: '5' is in a column with no name"),
    "unquoted number, header": (["en,fr\na,b\nIt is,Ça fait 1,5\n"], "line 3: '5' is in a column"),
    "open quote": (['a,b\n"c,d\ne,f\n'], "line 2: a cell that opens with a quote"),
    "open quote at once": (['"a,b\nc,d\n'], "line 1: a cell that opens with a quote"),
    "two delimiters": (["a,b;c\n"], "line 1: the columns could be parted by semicolons or by commas"),
    "pair above the header": (["a,b\nEnglish,French\nc,d\n"], "line 1: this could be a pair or a title"),
    "two english columns": (["English,English 2,French\na,b,c\n"], "line 1: both"),
    "french first, unannounced": ([tsv(SWAPPED)], "French where English should be"),
    "utf-16 without a mark": ([tsv(ROWS).encode("utf-16-le")], "Save it as CSV UTF-8"),
    "old mac code page": ([tsv(ROWS).encode("mac_roman")], "Save it as CSV UTF-8"),
    "binary": ([bytes(range(256))], "not text"),
    "two files in a zip": ([zipped({"a.tsv": "a\tb", "b.tsv": "a\tb"})], "2 files ('a.tsv', 'b.tsv')"),
    "empty zip": ([zipped({})], "no file of pairs"),
    "zip in a zip": ([zipped({"a.zip": FORMS["zip"]})], "zip inside a zip"),
    "truncated zip": ([FORMS["zip"][:100]], "damaged"),
    "broken workbook": ([zipped({"xl/workbook.xml": "<"})], "damaged"),
    "word document": ([zipped({"[Content_Types].xml": "", "word/document.xml": ""})], "another kind"),
    "date": ([xlsx([("a", "b"), (datetime.date(2024, 5, 1), "1er mai")])], "row 2: the spreadsheet turned"),
    "formula error": ([xlsx([("Yes", "#NAME?")])], "row 1: the spreadsheet turned a cell into #NAME?"),
    "sheet without a header": ([xlsx([HEADER, *ROWS], [("Author", "Ms Roy")])], "sheet 'Week 2', row 1"),
    "sheet without french": ([xlsx(ROWS, [HEADER[:1], ("Hi",)])], "sheet 'Week 2', row 1"),
    "unequal files": (["a\nb\nc\n", "x\ny\n"], "mine.txt has 3 lines but french.txt has 2"),
    "gap in one file": (["a\nb\nc\n", "x\n\nz\n"], "french.txt, line 2"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_doubtful_file_is_refused_with_its_cause(read, case):
    contents, expected = REFUSALS[case]
    assert expected in refusal(read, *contents)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent.tsv", tmp_path):
        with pytest.raises(UserError, match=path.name):
            read_pairs(path)


def test_each_limit_is_named(read):
    megabyte = "a" * 999_998 + "\tb"
    assert read(megabyte, limits=FileLimits(bytes=1_000_000))
    assert "limit of 1 MB" in refusal(read, megabyte + "c", limits=FileLimits(bytes=1_000_000))
    small = FileLimits(unzipped_bytes=1000)
    assert "unzips to more" in refusal(read, zipped({"a.tsv": megabyte}), limits=small)
    assert "unzips to more" in refusal(read, xlsx(ROWS), limits=small)
    for content in (tsv(ROWS), xlsx(ROWS), xlsx(ROWS[:4], ROWS[4:])):
        assert read(content, limits=FileLimits(rows=8)) == PAIRS
        assert "limit is 7" in refusal(read, content, limits=FileLimits(rows=7))
    assert "limit is 20,000" in refusal(read, "a\n" * 20_001, "b\n" * 20_001, limits=UPLOAD_LIMITS)


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_is_loaded(read):
    workbook, data = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"] = workbook.active["XFD2000"] = "x"
    workbook.save(data)
    assert "2,000 rows by 16,384 columns" in refusal(read, data.getvalue())


sentences = st.text("abcdeéàœ ABC,;|\"'.?!=-#01«»’€你🎉", min_size=1, max_size=30).map(str.strip).filter(bool)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(st.tuples(sentences, sentences), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_the_csv_module_writes_is_read_back(read, rows, delimiter, encoding, line_end):
    data = excel([HEADER, *rows], delimiter, lineterminator=line_end).encode(encoding)
    assert read(data) == [Pair(*row) for row in rows]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*'ab1é#,;\t"\n\r \0', "en", "fr", "sep="]), max_size=25).map("".join))
def test_any_text_gives_whole_pairs_or_one_line_of_error(read, text):
    try:
        pairs = read(text)
    except UserError as error:
        assert "\n" not in str(error)
    else:
        assert pairs
        assert all(pair.english.strip() and pair.french.strip() for pair in pairs)
