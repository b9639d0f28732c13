"""The bundled model on the kinds of input that trip translators."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from desktop_mt.monitor import Monitor
from desktop_mt.search.settings import SearchSettings
from desktop_mt.text.languages import Direction
from desktop_mt.translation import steering
from desktop_mt.translation.glossary import Glossary
from desktop_mt.translation.live import Choices, LiveTranslator
from desktop_mt.translation.memory import Memory
from desktop_mt.translation.translator import Translator
from tests.helpers import DE_EN
from training_tools.alignment import mixed

SHARED_CASES = Path(__file__).parents[3] / "shared/cases/text.jsonl"
CASES = [
    ("de", "DIE STRASSE IST GESPERRT", ["ROAD|STREET"]),
    ("de", "Es schneit. Anna singt. Die Katze schläft. Wir essen.", ["snow", "Anna", "cat", "eat"]),
    (
        "de",
        " und ".join(["wir gehen heute in den Park"] * 40) + " und dann kommt ein Pferd",
        ["park", "horse"],
    ),
    *[
        ("de", text, [f"^{re.escape(text)}\\Z"])
        for text in ("", " ", "--", "7", "\n\n", "https://example.org")
    ],
    ("de", "1.120,00 €", [r"^1,120\.00 €$"]),
    ("de", "immer", ["^always$"]),
    ("de", "Bosch", ["^Bosch$"]),
    ("en", "WHERE IS MY DOG?", ["^WO IST MEIN HUND"]),
    ("de", "Das ist sehr WICHTIG für uns.", ["very IMPORTANT"]),
    ("de", "wo ist der naechste bahnhof", ["(?i)where", "station"]),
    ("de", "Die Tu\u0308r ist offen.", ["door"]),
    ("de", "Das Auto kostet 1.234.567,89 Euro.", [r"1,234,567\.89"]),
    (
        "en",
        "Ring 030 9876543 after 18:30 about ticket ZX-40417.",
        ["030 9876543", "18[:.]30", "ZX-40417"],
    ),
    (
        "de",
        "Schreib an a.b@example.org 👩🏽‍🔬 oder öffne /etc/hosts.",
        ["a.b@example.org", "👩🏽‍🔬", "/etc/hosts"],
    ),
    ("de", "Hallo {user}, du hast %s Punkte.", [r"\{user\}", "%s", "points"]),
    ("de", "Frau Şahin reist von Plzeň nach Αθήνα.", ["Şahin", "Plzeň", "Αθήνα"]),
    ("en", "The tag </s> ends it, and \ue000 is private.", ["</s>", "\ue000"]),
    (
        "de",
        "Nimm " + ", ".join(f"{{{n}}}" for n in range(30)) + " mit.",
        [rf"\{{{n}\}}" for n in range(30)],
    ),
    (
        "de",
        "\tGuten Tag.\r\n\r\n  * Wasser\r\n  * Salz ",
        [r"(?i)^\t\S.*\r\n\r\n  \* water\r\n  \* salt \Z"],
    ),
]


def cases():
    yield from (
        {"from": source, "text": text, "matches": matches} for source, text, matches in CASES
    )
    if SHARED_CASES.exists():
        yield from map(json.loads, SHARED_CASES.read_text("utf-8").splitlines())


@pytest.mark.parametrize("case", [*cases()], ids=lambda case: ascii(case["text"][:30]))
def test_real_text(engine, case):
    direction = Direction(case["from"], "en" if case["from"] == "de" else "de")
    (translation,) = Translator(engine, direction).translate([case["text"]])
    for pattern in case.get("matches", ()):
        assert re.search(pattern, translation.text)
    assert translation.text == case.get("equals", translation.text)
    assert len(translation.text.split()) <= case.get("max_words", 1000)
    assert len(translation.sentences) == case.get("sentences", len(translation.sentences))


def test_terms_are_found_in_their_inflected_forms():
    glossary = Glossary([("Haus", "home"), ("rotes Haus", "barn"), ("Vertrag", "deal")], DE_EN)
    text = "Die Verträge für die roten Häuser und das Haus des Hausmeisters"
    assert [(text[a:b], term) for a, b, term in glossary.find(text)] == [
        ("Verträge", "deal"),
        ("roten Häuser", "barn"),
        ("Haus", "home"),
    ]
    english = Glossary([("use", "x"), ("IT", "y"), ("policy", "z")], DE_EN.reversed)
    assert [term for *_, term in english.find("It is useful, and IT used the policies.")] == [
        "y",
        "x",
        "z",
    ]


def test_terms_are_enforced_and_the_steps_show_that_search(to_english):
    translator = replace(
        to_english, glossary=Glossary([("Brief", "Zorblax note"), ("Hund", "hound")], DE_EN)
    )
    (translation,) = translator.translate(["Der Hund hat meine Briefe gefressen."], record=[0])
    assert re.search("hound.* Zorblax note", translation.text)
    recording = translation.sentences[0].sentence.recording
    assert "".join(
        translation.text[a:b] for _, a, b in recording.target_tokens
    ) == translation.text.replace(" ", "")


def test_a_term_that_the_model_uses_anyway_changes_nothing(to_english):
    source = "Der Hund hat meine Briefe gefressen."
    translator = replace(to_english, glossary=Glossary([("Hund", "dog")], DE_EN))
    plain, with_term = (
        own.translate([source], record=[0])[0].sentences[0].sentence.recording
        for own in (to_english, translator)
    )
    assert with_term.source_ids == plain.source_ids
    assert with_term.target == plain.target


def test_stored_translations_come_back_and_near_ones_are_found(to_english):
    memory = Memory(
        [("Guten Morgen.", "Old."), ("Guten Morgen.", "Morning, all!"), ("Ja. Nein.", "Jein.")]
    )
    (translation,) = replace(to_english, memory=memory.exact).translate(
        ["Guten  Morgen. Danke.\n\nJa. Nein."]
    )
    assert re.fullmatch(r"Morning, all! Thank.*\n\nJein\.", translation.text)
    assert memory.near("Guten Morgen!") == [(92, "Guten Morgen.", "Morning, all!")]
    assert memory.near("Etwas ganz anderes") == []


@pytest.fixture(scope="module")
def sentence(to_english):
    source = "Ich habe den Brief gestern gelesen."
    return to_english.sentences([source], Monitor(), [source])[source]


def test_words_link_to_their_counterparts(sentence):
    alignment = sentence.alignment
    links = {
        sentence.text[slice(*t)]: sentence.source[slice(*alignment.source_words[s])]
        for t, s in zip(alignment.target_words, alignment.links, strict=True)
    }
    assert links.items() >= {"read": "gelesen", "letter": "Brief", "yesterday": "gestern"}.items()


def test_alternatives_are_whole_words_and_a_choice_keeps_the_opening(to_english, sentence):
    words = steering.word_alternatives(
        to_english, sentence.recording, sentence.text.index("letter"), Monitor()
    )
    assert len(words) >= 3
    assert all(word.token.isalpha() and word.token != "letter" for word in words)
    steered = steering.continue_from(to_english, sentence.source, "Yesterday", Monitor())
    assert re.fullmatch(r"Yesterday,? I read the letter\.", steered.text)
    assert (
        len(
            {s.text for s in steering.sentence_alternatives(to_english, sentence.source, Monitor())}
        )
        >= 3
    )


def test_ones_own_translation_is_scored_token_by_token(to_english, sentence):
    own = steering.score_translation(to_english, sentence.source, "I lost the letter.", Monitor())
    probabilities = {step.token: step.probability for step in own.recording.steps}
    assert own.text == "I lost the letter."
    assert probabilities["I"] > 0.5 > 0.05 > probabilities["lost"]


def test_every_head_can_be_read_back(engine, sentence):
    cross = steering.all_attention(engine, sentence.recording)["cross"]
    mean = mixed(cross, engine.model.manifest.alignment_heads)
    np.testing.assert_allclose(mean, sentence.recording.trace.attention, atol=0.05)


def test_unchanged_sentences_are_reused():
    live, choices = LiveTranslator(), Choices("de", "en", None, SearchSettings(), 0)
    first, second = (
        [*live.translate(text, choices, Monitor())][-1].translation
        for text in ("Ja. Gut.", "Nein. Gut.")
    )
    assert second.sentences[1].sentence is first.sentences[1].sentence
    assert second.text != first.text
