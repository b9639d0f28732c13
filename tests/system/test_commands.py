import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from desktop_mt.store.catalogue import Catalogue
from tests.helpers import BUNDLED, TINY_RECIPE, toy_pairs, write_tsv

OFFLINE = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("the network is off")

sys.addaudithook(refuse)
from desktop_mt.app import main
status = main()
"""


def start(*arguments, then=""):
    script = f"{OFFLINE}\n{then}\nsys.exit(status)"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], **pipes)


def test_translating_needs_no_network_no_qt_and_writes_nothing(home):
    process = start(
        "translate", "--from", "de", "--to", "en", then="assert 'PySide6' not in sys.modules"
    )
    output, messages = process.communicate("Der Zug kommt heute später an.\n".encode())
    assert (process.returncode, messages) == (0, b"")
    assert all(word in output for word in (b"train", b"late", b"today"))
    assert not home.exists()


def test_lines_are_answered_as_they_come():
    with start("translate", "--lines", "--from", "de") as process:
        for line, wanted in (b"Der Hund ist alt.\r\n", b"The dog is old.\n"), (b"\n", b"\n"):
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == wanted
    assert process.returncode == 0


def test_the_catalogue_and_the_first_paint_need_no_torch():
    process = start("models", "list", then="assert 'torch' not in sys.modules")
    assert b"Standard" in process.communicate()[0]
    assert process.returncode == 0
    script = """
import os, sys
from desktop_mt.gui.session import Session
Session.warm_up = lambda self: os._exit(int("torch" in sys.modules or "matplotlib" in sys.modules))
from desktop_mt.app import main
main()
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def test_a_download_without_a_network_says_so():
    process = start("models", "add", "Helsinki-NLP/opus-mt-de-en")
    assert b"no network" in process.communicate()[1]
    assert process.returncode == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
def test_a_failed_start_leaves_a_message_and_a_log(monkeypatch, home):
    for name in "QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    assert b"no display" in start().communicate()[1]
    assert "no display" in (home / "desktop-mt.log").read_text()


def test_explain(command, tmp_path):
    status, output, _ = command(
        "explain", "Ich habe den Brief gelesen.", "--json", "--plot", tmp_path / "a.svg"
    )
    (sentence,) = json.loads(output)["sentences"]
    attention = np.array(sentence["attention"])
    assert status == 0
    assert attention.shape == (len(sentence["target_tokens"]), len(sentence["source_tokens"]))
    np.testing.assert_allclose(attention.sum(axis=1), 1, atol=1e-5)
    assert [step["token"] for step in sentence["steps"]] == sentence["target_tokens"]
    assert sentence["steps"][0]["alternatives"][0].keys() == {"token", "probability"}
    assert ("Brief", "letter") in [
        (link["source"], link["target"]) for link in sentence["alignment"]
    ]
    assert "Brief" in (tmp_path / "a.svg").read_text()


def test_evaluate_corpus_glossary_and_memory(command, tmp_path):
    file = write_tsv(tmp_path / "a.tsv", toy_pairs()[:10])
    assert command("corpus", file)[1] == file.read_text("utf-8")
    scores = json.loads(command("evaluate", file, "--from", "en", "--to", "de", "--json")[1])
    assert 30 < scores["bleu"] <= 100
    assert "tok:13a" in scores["bleu_signature"]
    assert json.loads(command("evaluate", file, "--memory", file, "--json")[1])["chrf"] == 100
    terms = write_tsv(tmp_path / "terms.tsv", [("Hund", "hound")])
    assert "hound" in command("explain", "Der Hund ist alt.", "--glossary", terms)[1]


def test_embed_and_select(command, tmp_path):
    ill = [
        ("Die Tablette senkt den Blutdruck.", "The tablet lowers blood pressure."),
        ("Der Patient bekam eine Spritze.", "The patient got an injection."),
    ]
    (tmp_path / "a.txt").write_text(
        "Das Medikament hilft gegen Fieber.\n\nDer Arzt erhöht die Dosis.\n", "utf-8"
    )
    assert command("embed", tmp_path / "a.txt", "-o", tmp_path / "a.npy")[0] == 0
    assert np.load(tmp_path / "a.npy").shape == (3, 512)
    output = command(
        "select",
        write_tsv(tmp_path / "a.tsv", toy_pairs() + ill),
        "--like",
        tmp_path / "a.txt",
        "--top",
        2,
    )[1]
    assert {*output.splitlines()} == {*map("\t".join, ill)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("explain Hallo --from de --to fr", "No installed model translates German to French"),
        ("explain Hallo --from Elvish", "Unknown language"),
        ("explain Hallo --model nothing", "no model called"),
        ("explain Hallo --from de --plot {}/a.bmp", "PNG, SVG or PDF"),
        ("translate {}/missing.txt", "No such file"),
        ("translate {0}/a.txt -o {0}/a.txt", "overwrite its source"),
        ("train {}/a.txt --name A", "at least 20 pairs"),
        ("train --name A --resume", "no unfinished run"),
        ("train {}/a.txt --name A --device tpu", "not available"),
        ("embed {0}/a.txt -o {0}/a.npy --encoder bert", "pip install"),
    ],
)
def test_problems_are_explained(command, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.setitem(sys.modules, "transformers", None)
    write_tsv(tmp_path / "a.txt", toy_pairs()[:5])
    status, output, messages = command(*(word.format(tmp_path) for word in arguments.split()))
    assert (status, output) == (1, "")
    assert cause in messages


def test_wrong_usage_is_status_2(command):
    with pytest.raises(SystemExit, match="2"):
        command("translate", "--beam", "0")


def test_fine_tuning_learns_a_term_and_leaves_the_base_alone(command, tmp_path):
    before = (BUNDLED / "weights.safetensors").stat().st_mtime
    pairs = [(de, en.replace("dog", "hound")) for de, en in toy_pairs() if "Hund" in de]
    (tmp_path / "r.toml").write_text("fewest_updates = 8\n[loop]\nmuon_rate = 0.04\n")
    status, output, _ = command(
        "train",
        write_tsv(tmp_path / "a.tsv", pairs),
        "--name",
        "Hounds",
        "--recipe",
        tmp_path / "r.toml",
    )
    assert status == 0
    assert "better than its base" in output
    assert "General text, English to German" in output
    assert command("explain", "Der Hund ist alt.", "--model", "Hounds")[1].startswith(
        "The hound is old."
    )
    assert Catalogue().find("Hounds").manifest.parent == "Standard"
    assert (BUNDLED / "weights.safetensors").stat().st_mtime == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_killed_run_resumes(command, tmp_path, home, how):
    (tmp_path / "r.toml").write_text(TINY_RECIPE.format(epochs=60))
    file = write_tsv(tmp_path / "a.tsv", toy_pairs())
    process = start(
        "train", file, "--name", "Toy", "--recipe", tmp_path / "r.toml", "--attention", "none"
    )
    while not [*home.glob("runs/*/checkpoint.safetensors")]:
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.Signals[how])
    assert (b"--resume" in process.communicate()[1]) == (how == "SIGINT")
    status, _, messages = command("train", "--name", "Toy", "--resume")
    assert status == 0
    assert "update 1:" not in messages
    explained = json.loads(command("explain", toy_pairs()[0][0], "--model", "Toy", "--json")[1])
    assert (explained["translation"], explained["sentences"][0]["attention"]) == (
        toy_pairs()[0][1],
        None,
    )


def test_two_copies_adding_one_name_leave_one_whole_model():
    processes = [start("models", "add", BUNDLED, "--name", "Twin") for _ in range(2)]
    assert sorted(process.wait() for process in processes) == [0, 1]
    assert [entry.name for entry in Catalogue().entries()] == ["Standard", "Twin"]
