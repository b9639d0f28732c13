"""What 8 bits and the handling of real text cost in BLEU, and what a glossary gains."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from desktop_mt.monitor import Monitor
from desktop_mt.scores import score
from desktop_mt.search.settings import SearchSettings
from desktop_mt.text.languages import Direction
from desktop_mt.text.tidying import tidy
from desktop_mt.translation.engine import Engine
from desktop_mt.translation.glossary import Glossary, uses_term
from desktop_mt.translation.omissions import checked_search
from desktop_mt.translation.translator import Translator
from training_tools.benchmarks.common import DE_EN, bundled
from training_tools.bundled.corpora import read_raw
from training_tools.bundled.publish import DEV_SETS, dev_score

TERMS = 200


def bare(engine: Engine, direction: Direction, texts: list[str]) -> list[str]:
    """The model and the search alone."""
    problems = [engine.problem(engine.tokenizer.encode_source(t, str(direction))) for t in texts]
    rules = engine.rules(direction.target, SearchSettings())
    found = checked_search(engine, direction, texts, problems, rules, Monitor())
    return [engine.tokenizer.decode(best.tokens)[0] for (best,) in found]


def glossary(engine: Engine, corpus: Path) -> None:
    """The terms are dictionary nouns that the references translate in that way 9 times in 10."""
    pairs = read_raw(corpus / "domains/medical-test.de-en.tsv.gz")
    nouns = [
        e
        for e in read_raw(corpus / "train/wiktionary.de-en.tsv.gz")
        if e["de"].istitle() and len(e["de"]) > 5
    ]
    in_references = " ".join(pair["en"] for pair in pairs).lower()
    entries = {e["de"]: e["en"] for e in nouns if f" {e['en'].lower()} " in in_references}
    seen, agreed = Counter[str](), Counter[str]()
    finder = Glossary([(term, term) for term in entries], DE_EN)
    for pair in pairs:
        for *_, term in finder.find(pair["de"]):
            seen[term] += 1
            agreed[term] += uses_term(pair["en"], entries[term], DE_EN)
    chosen = [term for term in seen if agreed[term] >= 0.9 * seen[term]][:TERMS]
    terms = Glossary([(term, entries[term]) for term in chosen], DE_EN)
    pairs = [pair for pair in pairs if terms.find(pair["de"])]
    plain = Translator(engine, DE_EN)
    for name, translator in ("Without", plain), ("With", replace(plain, glossary=terms)):
        texts = [t.text for t in translator.translate([pair["de"] for pair in pairs])]
        used = [
            uses_term(text, term.translation, DE_EN)
            for pair, text in zip(pairs, texts, strict=True)
            for term in terms.find(pair["de"])
        ]
        result = score(texts, [pair["en"] for pair in pairs], "en").bleu
        print(
            f"{name} {len(chosen)} terms: {sum(used) / len(used):.1%} of {len(used)} "
            f"appear, BLEU {result}"
        )


def run(corpus: Path, *, quick: bool) -> None:
    """`quick` leaves out fp32, which is slow and is therefore scored on FLORES alone."""
    engine = bundled()
    shipped = {(s.test_set, s.direction): s.bleu for s in engine.model.manifest.scores}
    for name, direction in DEV_SETS:
        pairs = read_raw(corpus / f"dev/{name}.de-en.tsv.gz")
        sources, references = ([tidy(pair[side]) for pair in pairs] for side in direction)
        alone = score(bare(engine, direction, sources), references, direction.target).bleu
        on_card = shipped[name, str(direction)]
        line = f"{name} {direction}: {on_card} on the card, {alone} without handling"
        if name == "flores" and not quick:
            line += f", {dev_score(bundled(exact=True), corpus, name, direction).bleu} in fp32"
        print(line, flush=True)
    glossary(engine, corpus)
