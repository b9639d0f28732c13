import pytest
from hypothesis import given
from hypothesis import strategies as st

from desktop_mt.errors import UserError
from desktop_mt.text import numbers
from desktop_mt.text.decoding import decode_text
from desktop_mt.text.detection import detect_language
from desktop_mt.text.languages import language_code
from desktop_mt.text.protected import protected_spans
from desktop_mt.text.rewriting import Edit, Rewritten
from desktop_mt.text.sentences import LONGEST, blocks, sentence_spans
from tests.helpers import DE_EN


def split(text, language="de"):
    return [text[a:b][c:d] for a, b in blocks(text) for c, d in sentence_spans(text[a:b], language)]


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("de", "Prof. Lang kommt am 3. Oktober, d. h. bald.|Er bleibt."),
        ("de", "„Kommst du mit?“ – „Gern.“|Sie gingen los."),
        ("de", "Sie wurde im 19. Jahrhundert geboren.|Das war 1871.|Dann zog sie um."),
        ("de", "Er wurde 40.|Alle kamen."),
        ("de", "Es spielte Maier (87. Klein).|Alle kamen."),
        ("de", "„Kommst du?“ fragte sie.|„Nein.“|Er ging."),
        ("de", "4. Mai ist ein guter Tag."),
        ("en", "Mr. J. Smith left the U.S. in May.|He is back!|Is he?"),
        ("en", "See example.org/a?b.|It costs 3.50 dollars."),
    ],
)
def test_sentence_borders(language, marked):
    assert split(marked.replace("|", " "), language) == marked.split("|")


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "Liebe Frau Roth,\nvielen Dank für den Brief.",
            ["Liebe Frau Roth,", "vielen Dank für den Brief."],
        ),
        ("1. Milch\n2) Brot\n  * Eier", ["Milch", "Brot", "Eier"]),
        (
            "Das ist ein Satz, der\r\nweitergeht.\r\n\r\nEnde",
            ["Das ist ein Satz, der\r\nweitergeht.", "Ende"],
        ),
        ("Name\tPreis    Menge", ["Name", "Preis", "Menge"]),
        ("Anna Roth\nHauptstraße 4\nBerlin", ["Anna Roth", "Hauptstraße 4", "Berlin"]),
        ("你好。再见！", ["你好。", "再见！"]),
    ],
)
def test_layout_is_not_part_of_a_sentence(text, sentences):
    assert split(text) == sentences


FRAGMENTS = [
    "Wort",
    "und",
    "z. B.",
    "4.",
    ".",
    ",",
    "?",
    " ",
    " ",
    "\n",
    "\r\n",
    "\t",
    "- ",
    "„",
    "😀",
    "{x}",
    "http://a.de/b",
    "x" * 300,
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=80).map("".join))
def test_sentences_are_in_order_and_lose_no_word(text):
    spans = [(a + c, a + d) for a, b in blocks(text) for c, d in sentence_spans(text[a:b], "de")]
    borders = [offset for span in spans for offset in span]
    assert borders == sorted(borders)
    assert all(start < end for start, end in spans)
    assert sum(text[start:end].count("x") for start, end in spans) >= 300 * text.count("x" * 300)


def test_an_overlong_sentence_is_split_at_clause_borders():
    text = ", ".join(["der Hund schläft heute im Garten"] * 40)
    parts = split(text)
    assert " ".join(parts) == text
    assert all(len(part) <= LONGEST and part.endswith(("Garten,", "Garten")) for part in parts)


@pytest.mark.parametrize(
    "span",
    [
        "https://example.org/a_(b)?c=1", "www.example.de/ä", "a.b@example.org", r"C:\Program Files\x\y.txt", "/usr/bin/env",
        "bericht.pdf", "`ls -l`", "{0}", "{{name}}", "%(count)d", "%1$s", "<br/>", "max_size", "run()", "--force", "@anna",
        "AB-20471", "👩🏽‍🔬", "🇩🇪", ":-)", "Москва", "東京",
    ],
)  # fmt: skip
def test_protected_spans(span):
    text = f"Siehe {span}, bitte."
    assert [text[a:b] for a, b in protected_spans(text, "de", lambda _: True)] == [span]


def test_ordinary_text_is_not_protected():
    assert not protected_spans(
        "Er/sie zahlt 5% der Kosten (z.B. 20 km/h), 3 < 4 und 5 > 2.", "de", lambda _: True
    )


@given(st.integers(0, 10**12), st.sampled_from(["", ".5", ".075"]))
def test_quantities_change_separators_and_keep_digits(whole, fraction):
    english = f"{whole:,}{fraction}"
    german = english.translate(str.maketrans(",.", ".,"))
    for source, wanted, direction in (german, english, DE_EN), (english, german, DE_EN.reversed):
        assert Rewritten(source, numbers.separator_edits(source, source, direction)).text == wanted
        assert not numbers.lost_numbers(source, wanted)


def test_dates_and_versions_are_no_quantities():
    assert not [*numbers.separator_edits("am 04.05.2018", "on 04.05.2018", DE_EN)]
    assert [
        e.text for e in numbers.separator_edits("Version 2.5", "Version 2,5", DE_EN.reversed)
    ] == ["2.5"]
    assert [match[0] for match in numbers.lost_numbers("17:45 und 12", "5:45 and 12")] == ["17"]


@given(st.lists(st.tuples(st.text("ab", min_size=1), st.text("cd", min_size=1), st.text("ef"))))
def test_offsets_survive_edits_both_ways(parts):
    text, edits, kept = "", [], []
    for keep, old, new in parts:
        kept.append((len(text), len(text) + len(keep)))
        edits.append(Edit(kept[-1][1], kept[-1][1] + len(old), new))
        text += keep + old
    rewritten = Rewritten(text, edits)
    assert rewritten.text == "".join(keep + new for keep, _, new in parts)
    for span in kept:
        assert rewritten.text[slice(*rewritten.from_original(span))] == text[slice(*span)]
        assert rewritten.to_original(rewritten.from_original(span)) == span


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["Tür", "Tür\n", "Größe: 5 €", "„Schöne Grüße“\r\n", "ok"])
def test_encodings(text, encoding):
    assert decode_text(text.encode(encoding), "a") == text


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="▁")).map(
        lambda text: " ".join(text.split())
    )
)
def test_the_bundled_tokenizer_represents_any_text(engine, text):
    assert engine.tokenizer.decode(engine.tokenizer.encode_target(text))[0] == text


def test_languages():
    assert {*map(language_code, ["de", "DE-at", "German", "deu", "de_DE"])} == {"de"}
    with pytest.raises(UserError, match="Unknown language"):
        language_code("Klingon")
    texts = ["Gurke und Brot", "Thank you", "Je voudrais réserver une chambre pour deux nuits."]
    assert [detect_language(text, {"de", "en"}) for text in texts] == ["de", "en", "fr"]


@pytest.mark.parametrize("text", ["Wut", "Spur", "Marke", "Mine", "Tom redet gerne."])
def test_short_text_is_taken_to_be_in_the_source_language(text):
    assert detect_language(text, {"de", "en"}, target="en") == "de"


def test_text_without_a_clue_is_in_an_expected_language():
    assert {detect_language(text, {"de"}) for text in ("", "q", "Hi.", "101")} == {"de"}


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert decode_text(text.encode(), "a") == decode_text(text.encode("utf-8-sig"), "a") == text
