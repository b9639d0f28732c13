"""Time and memory for long documents, a large TMX and a large memory."""

import itertools
import statistics
import time
from pathlib import Path

import docx

from desktop_mt import paths
from desktop_mt.corpus.writing import write_tmx
from desktop_mt.translation.memory import Memory
from training_tools.benchmarks.common import DE_EN, product
from training_tools.bundled.corpora import read_raw

WORDS_A_PAGE = 300


def write_docx(path: Path, sentences: list[str]) -> None:
    """Paragraphs of four sentences, each paragraph with one word in bold."""
    document = docx.Document()
    for first in range(0, len(sentences), 4):
        words, paragraph = " ".join(sentences[first : first + 4]).split(), document.add_paragraph()
        paragraph.add_run(" ".join(words[:3]) + " ")
        paragraph.add_run(" ".join(words[3:4])).bold = True
        paragraph.add_run(" " + " ".join(words[4:]))
    document.save(str(path))


def run(corpus: Path, *, quick: bool) -> None:
    """`quick` compares 10 pages with 100, and not 100 with 1,000."""
    folder, languages = paths.data_folder(), ("--from", "de", "--to", "en")
    files = sorted([*corpus.glob("train/*.gz"), *corpus.glob("synthetic/*.gz")], reverse=True)
    pairs = [(pair["de"], pair["en"]) for file in files for pair in read_raw(file)]
    news = [pair["de"] for pair in read_raw(corpus / "train/wmt-news.de-en.tsv.gz")]
    totals = list(itertools.accumulate(len(sentence.split()) for sentence in news))
    for pages in (10, 100) if quick else (100, 1000):
        sentences = news[: sum(total <= pages * WORDS_A_PAGE for total in totals)]
        write_docx(folder / "a.docx", sentences)
        ran = product("translate", folder / "a.docx", "-o", folder / "b.docx", *languages)
        print(f"A docx of {pages} pages: {ran.seconds:.1f} s, {ran.megabytes:.0f} MB", flush=True)
        if pages == 100:
            (folder / "a.txt").write_text("\n".join(sentences), encoding="utf-8")
            print(
                f"Its bare sentences: "
                f"{product('translate', folder / 'a.txt', '--lines', *languages).seconds:.1f} s"
            )

    write_tmx(folder / "a.tmx", pairs[:400_000], DE_EN)
    ran = product("corpus", folder / "a.tmx")
    print(f"A TMX of 400,000 units: {ran.seconds:.1f} s, {ran.megabytes:.0f} MB")

    memory, times = Memory(pairs[:200_000]), []
    for pair in read_raw(corpus / "dev/flores.de-en.tsv.gz")[:100]:
        began = time.perf_counter()
        memory.near(pair["de"])
        times.append(1000 * (time.perf_counter() - began))
    print(
        f"A look-up among 200,000 pairs: median {statistics.median(times):.0f} ms, slowest "
        f"{max(times):.0f} ms"
    )
