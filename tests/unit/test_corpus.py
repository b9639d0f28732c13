import csv
import gzip
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from desktop_mt.corpus.reading import read_corpus
from desktop_mt.corpus.writing import write_csv, write_tmx
from desktop_mt.errors import Cancelled, UserError
from desktop_mt.monitor import Monitor
from desktop_mt.text.tidying import tidy
from tests.helpers import DE_EN, toy_pairs, write_tsv

PAIRS = [
    ("Die Tür ist grün, nicht blau.", "The door is green, not blue."),
    ('"Nein", sagte er; dann ging er.', '"No," he said; then he left.'),
    ("Wir müssen früh aufstehen.", "We have to get up early."),
]
SWAPPED = [pair[::-1] for pair in PAIRS]


def delimited(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def plain(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def workbook(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(data)
    return data.getvalue()


TMX = '<?xml version="1.0" encoding="UTF-16"?><tmx><header srclang="EN-gb"/><body>{}</body></tmx>'.format(
    "".join(
        f'<tu><tuv xml:lang="fr"><seg>Non</seg></tuv><tuv xml:lang="EN-gb"><seg><hi>{en}</hi></seg></tuv>'
        f'<tuv xml:lang="de-DE"><seg><bpt i="1">&lt;b></bpt>{de}<ept i="1">&lt;/b></ept></seg></tuv></tu>'
        for de, en in PAIRS
    )
)
FILES = {
    "a.tsv": plain(PAIRS).encode(),
    "swapped.tsv": plain(SWAPPED).encode("utf-16"),
    "wrongly-named.de-en.txt": plain(SWAPPED).encode(),
    "excel.txt": delimited(PAIRS, "\t").encode("cp1252"),
    "deu.txt": plain(
        (*pair, "CC-BY 2.0 (France) Attribution: tatoeba.org") for pair in SWAPPED
    ).encode(),
    "numbered.tsv": plain(
        (str(n), de, str(n + 7), en) for n, (de, en) in enumerate(PAIRS)
    ).encode(),
    "a.CSV": delimited(PAIRS, ",").encode("utf-8-sig"),
    "titled.csv": delimited(
        [
            ["My terms", "", ""],
            [],
            ["ID", "Englisch", "German text"],
            *([1, *p] for p in SWAPPED),
            [],
        ],
        ";",
    ).encode("cp1252"),
    "roles.csv": delimited([["Source", "Target"], *PAIRS], ",").encode(),
    "a.tsv.gz": gzip.compress(plain(PAIRS).encode()),
    "a.xlsx": workbook([["Title"], [], [None, "EN", "DE"], *([None, *p] for p in SWAPPED)]),
    "a.tmx": TMX.encode("utf-16"),
    "a.tmx.gz": gzip.compress(TMX.encode("utf-16")),
    "a.xlf": '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en" target-language="de"><body>{}</body></file></xliff>'.format(
        "".join(
            f'<trans-unit><source><g id="1">{en}</g></source><target>{de}<x id="2"/></target></trans-unit>'
            for de, en in PAIRS
        )
    ).encode(),
    "two.xliff": '<xliff srcLang="de" trgLang="en"><file>{}</file></xliff>'.format(
        "".join(
            f"<unit><segment><source>{de}</source><target>{en}</target></segment></unit>"
            for de, en in PAIRS
        )
    ).encode(),
    "a.tbx": "<martif><text><body>{}</body></text></martif>".format(
        "".join(
            f'<termEntry><langSet xml:lang="en"><tig><term>{en}</term></tig></langSet><langSet xml:lang="de"><tig><term>{de}</term></tig></langSet></termEntry>'
            for de, en in PAIRS
        )
    ).encode(),
    "a.po": (
        'msgid ""\nmsgstr "Language: de\\n"\n\n'
        + "".join(
            'msgid "{1}"\nmsgstr "{0}"\n\n'.format(*(text.replace('"', '\\"') for text in pair))
            for pair in PAIRS
        )
    ).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving_gives_the_same_pairs(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert read_corpus([tmp_path / name], "de", "en").pairs == PAIRS
    assert read_corpus([tmp_path / name], "en", "de").pairs == SWAPPED


def test_languages_are_worked_out(tmp_path):
    assert read_corpus([write_tsv(tmp_path / "a.tsv", SWAPPED)]).direction == DE_EN.reversed
    with pytest.raises(UserError, match="looks like German, not French"):
        read_corpus([write_tsv(tmp_path / "b.tsv", toy_pairs())], "fr", "en")
    (tmp_path / "a.tmx").write_bytes(FILES["a.tmx"])
    with pytest.raises(UserError, match="several languages"):
        read_corpus([tmp_path / "a.tmx"])


def test_skipped_pairs_have_a_reason_and_a_line(tmp_path):
    rows = [
        *PAIRS,
        PAIRS[0],
        ("Hallo", ""),
        ("Berlin", "Berlin"),
        ("Wort " * 300, "word " * 300),
        ("Ja", "Yes " * 20),
    ]
    skipped = read_corpus([write_tsv(tmp_path / "a.de-en.tsv", rows)]).skipped
    assert [skip[:2] for skip in skipped] == [
        (4, "duplicate"),
        (5, "empty"),
        (6, "untranslated"),
        (7, "too long"),
        (8, "lengths far apart"),
    ]


def test_two_files_must_line_up(tmp_path):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for side, file in enumerate(files):
        file.write_text("\n".join(pair[side] for pair in PAIRS) + "\n\n" * side, "utf-8")
    assert read_corpus(files, "de", "en").pairs == PAIRS
    files[1].write_text("One\nTwo\n")
    with pytest.raises(UserError, match=r"3 lines and b\.txt has 2"):
        read_corpus(files)


def test_external_entities_are_never_loaded(tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    (tmp_path / "a.tmx").write_text(
        f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]><tmx><body><tu>'
        '<tuv lang="de"><seg>&x;</seg></tuv><tuv lang="en"><seg>b</seg></tuv></tu></body></tmx>'
    )
    with pytest.raises(UserError, match="external entities"):
        read_corpus([tmp_path / "a.tmx"])


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.tsv", b"", "no pairs"),
        ("a.txt", b"Eins\nZwei\n", "one column"),
        ("a.tsv.gz", FILES["a.tsv.gz"][:40], "damaged"),
        ("a.xlsx", b"PK nothing", "damaged"),
        ("a.tmx", b"<tmx><body>", "damaged"),
    ],
)
def test_bad_files_name_their_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=cause):
        read_corpus([tmp_path / name])


def test_an_unclosed_quotation_mark_swallows_no_rows(tmp_path):
    (tmp_path / "a.csv").write_text('de,en\n"Hund,dog\n"Katze,\nalt",cat\n')
    assert read_corpus([tmp_path / "a.csv"]).pairs == [('"Hund', "dog"), ("Katze, alt", "cat")]


def test_reading_can_be_cancelled(tmp_path):
    write_tmx(tmp_path / "a.tmx", PAIRS * 1000, DE_EN)
    monitor = Monitor(lambda _: monitor.cancel())
    with pytest.raises(Cancelled):
        read_corpus([tmp_path / "a.tmx"], monitor=monitor)


TEXTS = (
    (st.text("a ä,;|\"'=+<&", min_size=1) | st.text(st.characters(codec="utf-8")))
    .map(tidy)
    .filter(bool)
)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4, unique=True))
def test_exports_are_read_back_whole(tmp_path, pairs):
    write_tmx(tmp_path / "a.tmx", pairs, DE_EN)
    write_csv(tmp_path / "a.csv", [DE_EN, *pairs])
    for name in "a.tmx", "a.csv":
        assert read_corpus([tmp_path / name], *DE_EN, objection=None).pairs == pairs
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
