import html
import io
import re
import zipfile

import docx
import numpy as np
import openpyxl
import polib
import pptx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from openpyxl.worksheet.table import Table

from desktop_mt.documents import files
from desktop_mt.errors import UserError
from desktop_mt.monitor import Monitor
from desktop_mt.results import Alignment, Placed, Sentence, Translation
from desktop_mt.text.words import word_spans
from tests.helpers import DE_EN


def word_by_word(change):
    def translate(texts, monitor, record):
        def one(text):
            new = change(text)
            old_words, words = word_spans(text), word_spans(new)
            weights = np.eye(len(words), len(old_words), dtype=np.float32)
            sentence = Sentence(text, new, alignment=Alignment(old_words, words, weights, None))
            return Translation(text, new, [Placed(sentence, 0, 0)])

        return [*map(one, texts)]

    return translate


def convert(suffix, data, translate):
    document = files.READERS[suffix](data if isinstance(data, bytes) else data.encode(), "a")
    return files.translate_document(document, translate, DE_EN, Monitor())


def saved(document):
    data = io.BytesIO()
    document.save(data)
    return data.getvalue()


# For each format: make a file from paragraphs of (word, bold), and read them back independently.


def make_docx(paragraphs):
    document = docx.Document()
    for words in paragraphs:
        paragraph = document.add_paragraph()
        for word, bold in words:
            paragraph.add_run(word).bold = bold or None
            paragraph.add_run(" ")
    return saved(document)


def from_runs(paragraphs):
    return [
        [(word, bool(run.font.bold)) for run in p.runs for word in run.text.split()]
        for p in paragraphs
    ]


def make_pptx(paragraphs):
    deck = pptx.Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text_frame
    for words in paragraphs:
        paragraph = frame.add_paragraph()
        for word, bold in words:
            run = paragraph.add_run()
            run.text, run.font.bold = word + " ", bold or None
    return saved(deck)


def make_xlsx(paragraphs):
    book = openpyxl.Workbook()
    for words in paragraphs:
        book.active.append([" ".join(word for word, _ in words), 7, "=B1*2"])
    return saved(book)


def tagged(words, opening="<b>", closing="</b>", escape=html.escape):
    return " ".join(opening * bold + escape(word) + closing * bold for word, bold in words)


def from_html(text):
    return re.findall(r"</?\w+>|&\w+;|\w+", text)


def make_cues(paragraphs, mark):
    escape = html.escape if mark == "." else str
    return "".join(
        f"{n + 1}\n00:00:0{n}{mark}000 --> 00:00:0{n}{mark}900\n{tagged(words, escape=escape)}.\n\n"
        for n, words in enumerate(paragraphs)
    )


def make_po(paragraphs):
    return "".join(
        f'#: a.c:{n}\nmsgctxt "{n}"\nmsgid "{" ".join(w for w, _ in words)}"\nmsgstr ""\n\n'
        for n, words in enumerate(paragraphs)
    )


def make_xliff(paragraphs):
    units = "".join(
        f"<trans-unit><source>{tagged(words, '<g>', '</g>')}</source></trans-unit>"
        for words in paragraphs
    )
    return f"<xliff><file><body>{units}</body></file></xliff>"


def read_xliff(data):
    units = etree.fromstring(data).iter("trans-unit")
    return [
        from_html(etree.tostring(unit[-1], encoding="unicode").partition(">")[2])[:-1]
        for unit in units
    ]


FORMATS = {
    ".txt": (lambda ps: "\r\n\r\n".join("  " + tagged(p, "", "", str) for p in ps), bytes.decode),
    ".md": (
        lambda ps: "\n\n".join("> - " + tagged(p, "**", "**") for p in ps),
        lambda data: MarkdownIt().render(data.decode()),
    ),
    ".html": (
        lambda ps: "<meta charset=utf-8>" + "\n".join(f"<P CLASS=a>{tagged(p)}</P>" for p in ps),
        bytes.decode,
    ),
    ".docx": (make_docx, lambda data: from_runs(docx.Document(io.BytesIO(data)).paragraphs)),
    ".pptx": (
        make_pptx,
        lambda data: from_runs(
            pptx.Presentation(io.BytesIO(data)).slides[0].shapes[0].text_frame.paragraphs
        ),
    ),
    ".xlsx": (make_xlsx, lambda data: [*openpyxl.load_workbook(io.BytesIO(data)).active.values]),
    ".srt": (lambda ps: make_cues(ps, ","), bytes.decode),
    ".vtt": (lambda ps: "WEBVTT\n\nNOTE hi\n\n" + make_cues(ps, "."), bytes.decode),
    ".po": (
        make_po,
        lambda data: [(e.occurrences, e.msgstr or e.msgid) for e in polib.pofile(data.decode())],
    ),
    ".xlf": (make_xliff, read_xliff),
}
WORDS = st.tuples(st.sampled_from(["Haus", "grün", "ist", "R&D", "42", "x2"]), st.booleans())
PARAGRAPHS = st.lists(st.lists(WORDS, min_size=1, max_size=6), min_size=1, max_size=3)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("change", [str, str.upper], ids=["identity", "capitals"])
@settings(max_examples=15)
@given(PARAGRAPHS)
def test_text_and_structure_survive(suffix, change, paragraphs):
    make, read = FORMATS[suffix]
    wanted = make([[(change(word), bold) for word, bold in words] for words in paragraphs])
    result = convert(suffix, make(paragraphs), word_by_word(change))
    assert read(result) == read(wanted if isinstance(wanted, bytes) else wanted.encode())


def test_formatting_moves_with_its_words(to_english):
    page = '<p>Ich habe den <a href="b?x=1&amp;y">Brief</a> <i>gestern</i> <b>gelesen</b>.</p>'
    assert (
        convert(".html", page, to_english.translate).decode()
        == '<p>I <b>read</b> the <a href="b?x=1&amp;y">letter</a> <i>yesterday</i>.</p>'
    )


def test_html_keeps_what_is_not_text():
    page = '<!doctype html><title>a</title><script>a<b</script><!-- a --><p translate=no>a</p><pre>a</pre><p>a <code>a</code><br/>a<img alt="a" src=a>'
    wanted = '<!doctype html><title>A</title><script>a<b</script><!-- a --><p translate=no>a</p><pre>a</pre><p>A <code>a</code><br/>A<img alt="A" src=a>'
    assert convert(".html", page, word_by_word(str.upper)).decode() == wanted


def test_markdown_keeps_what_is_not_text():
    text = "---\nt: a\n---\n# {a} #\n\n- [ ] {a} `a` [{a}](a_b 'a') [{a}][r] <http://a.de>[^n]\n\n```\na\n```\n\n| {a} | {a} |\n|---|---|\n| {a} \\| {a} | 1 |\n\n[r]: a\n".replace(
        "'", '"'
    )
    assert convert(".md", text.format(a="a"), word_by_word(str.upper)).decode() == text.format(
        a="A"
    )


def test_translated_text_stays_text():
    hostile = word_by_word(lambda _: "=1. <b>*x*</b> [a](b)")
    assert "<b>" not in convert(".html", "<p>a</p>", hostile).decode()
    assert not re.search("<(b|em|a)", MarkdownIt().render(convert(".md", "a", hostile).decode()))
    assert "<ol" not in MarkdownIt().render(
        convert(".md", "a", word_by_word(lambda _: "4. Mai")).decode()
    )
    assert (
        openpyxl.load_workbook(io.BytesIO(convert(".xlsx", make_xlsx([[("a", 0)]]), hostile)))
        .active["A1"]
        .data_type
        == "s"
    )


def test_a_sentence_that_spans_cues_is_translated_whole(to_english):
    times = ["1\n00:00:01,000 --> 00:00:02,000\n", "\n\n2\n00:00:02,100 --> 00:00:03,000\n"]
    result = convert(
        ".srt",
        f"{times[0]}<i>Ich habe den Brief</i>{times[1]}gestern gelesen.\n",
        to_english.translate,
    )
    assert result.decode() == f"{times[0]}<i>I read the letter</i>{times[1]}yesterday.\n"


def test_docx_headers_tables_links_and_fields():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "kopf"
    document.add_table(1, 1).cell(0, 0).text = "zelle\tzwei"
    paragraph = document.add_paragraph("siehe ")
    for child in docx.oxml.parse_xml(
        f'<w:p {docx.oxml.ns.nsdecls("w")}><w:bookmarkStart w:id="1"/><w:hyperlink w:anchor="x"><w:r><w:t>hier</w:t></w:r></w:hyperlink>'
        '<w:bookmarkEnd w:id="1"/><w:r><w:footnoteReference w:id="2"/></w:r><w:r><w:t xml:space="preserve"> auf </w:t></w:r>'
        '<w:r><w:fldChar w:fldCharType="begin"/></w:r><w:r><w:instrText>PAGE</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r></w:p>'
    ):
        paragraph._p.append(child)
    result = docx.Document(io.BytesIO(convert(".docx", saved(document), word_by_word(str.upper))))
    assert result.sections[0].header.paragraphs[0].text == "KOPF"
    assert result.tables[0].cell(0, 0).text == "ZELLE\tZWEI"
    assert (result.paragraphs[0].text, result.paragraphs[0].hyperlinks[0].text) == (
        "SIEHE HIER AUF ",
        "HIER",
    )
    tags = [
        sorted(e.tag for e in p._p.iter() if not e.tag.endswith(("}r", "}t")))
        for p in (paragraph, result.paragraphs[0])
    ]
    assert tags[0] == tags[1]


def test_xlsx_tables_and_formulas_keep_working():
    book = openpyxl.Workbook()
    for row in ["name", "stand", "zahl"], ["haus", "offen", '=COUNTIF(B:B,"offen")']:
        book.active.append(row)
    book.active.add_table(Table(displayName="T", ref="A1:C2"))
    sheet = openpyxl.load_workbook(
        io.BytesIO(convert(".xlsx", saved(book), word_by_word(lambda text: text + "s")))
    ).active
    assert [*sheet.values] == [
        ("names", "stands", "zahls"),
        ("hauss", "offen", '=COUNTIF(B:B,"offen")'),
    ]
    assert sheet.tables["T"].column_names == ["names", "stands", "zahls"]


def test_only_empty_targets_are_filled_and_they_are_marked():
    po = 'msgid "a"\nmsgstr "mine"\n\nmsgid "b\\n"\nmsgid_plural "c\\n"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    done, filled = polib.pofile(convert(".po", po, word_by_word(str.upper)).decode())
    assert (done.msgstr, done.fuzzy, filled.msgstr_plural, filled.fuzzy) == (
        "mine",
        False,
        {0: "B\n", 1: "C\n"},
        True,
    )
    units = '<trans-unit><source>a</source><target>mine</target></trans-unit><trans-unit translate="no"><source>b</source></trans-unit><trans-unit><source>c <x id="1"/></source><target/></trans-unit>'
    result = convert(
        ".xlf", f"<xliff><file><body>{units}</body></file></xliff>", word_by_word(str.upper)
    ).decode()
    assert (
        units.replace(
            "<target/>", '<target state="needs-review-translation">C <x id="1"/></target>'
        )
        in result
    )


def pdf(text):
    figure, data = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    figure.savefig(data, format="pdf")
    return data.getvalue()


def test_the_text_of_a_pdf():
    assert convert(".pdf", pdf("Guten Tag"), word_by_word(str.upper)) == b"GUTEN TAG\n"


def claims_to_be_huge():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("word/document.xml", "<a/>")
        archive.filelist[0].file_size = 2_000_000_000
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf(""), "scanned"),
        ("a.pdf", b"%PDF-1.4 oops", "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0 and so on", "encrypted"),
        ("a.docx", make_docx([])[:2000], "damaged"),
        ("a.docx", claims_to_be_huge(), "unpacks to more than"),
        ("a.srt", b"hello", "no subtitles"),
        ("a.txt", b"\x89PNG\0\0\0\x01\x81\x8d\0", "not text"),
        ("a.odt", b"", "not a kind of document"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_documents_name_their_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=cause):
        files.open_document(tmp_path / name)


def test_a_long_document_is_translated_in_parts_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(files, "CHARACTERS_AT_ONCE", 30)
    text, calls = "".join(f"Absatz **{word}** hier\n\n" for word in "zyxabczyx"), []

    def translate(texts, monitor, record):
        calls.append(texts)
        return word_by_word(str.upper)(texts, monitor, record)

    assert convert(".md", text, translate).decode() == text.upper()
    assert max(map(len, calls)) <= 3
