"""How quickly the real window answers, and how much memory it takes. Needs a display."""

import gzip
import statistics
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from desktop_mt.gui.application import prepare_interpreter
from desktop_mt.gui.session import REST_AFTER_MS
from desktop_mt.gui.window import MainWindow
from training_tools.benchmarks.common import measured
from training_tools.bundled.corpora import read_raw

LONG_SENTENCE = (
    "Obwohl der Stadtrat schon im vergangenen Frühjahr beschlossen hatte, die alte Brücke über den "
    "Fluss abzureißen, streiten die Anwohner, die seit vielen Jahren auf eine Lösung warten, noch "
    "immer darüber, wer die hohen Kosten für den Neubau bezahlen soll."
)
_START = """
import os
from desktop_mt.app import main
from desktop_mt.gui.session import Session
{}
main()
"""
STARTS = {
    "import torch": "import os, torch; os._exit(0)",
    "Window painted": _START.format("Session.warm_up = lambda self: os._exit(0)"),
    "First translation in the window": _START.format(
        "usual = Session.warm_up\n"
        "Session.warm_up = lambda s: (usual(s), s.set_text('Good morning, Anna.'), s.translate())\n"
        "Session._show = lambda *_: os._exit(0)"
    ),
    "First translation by command": "import sys; from desktop_mt.app import main\n"
    "sys.argv[1:] = 'explain', 'Good morning.', '--from=en', '--to=de'; main()",
}


def wait_for(
    condition: Callable[[], object], each_tick: Callable[[], object] = lambda: None
) -> float:
    """Run the event loop until the condition holds. Returns milliseconds."""
    began, loop, timer = time.perf_counter(), QEventLoop(), QTimer(interval=2)
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(each_tick)
    timer.timeout.connect(lambda: loop.exit() if condition() else None)
    timer.start()
    loop.exec()
    return 1000 * (time.perf_counter() - began)


def translate(window: MainWindow, text: str) -> float:
    began = time.perf_counter()
    window.editors.source.show_text(text)
    window.session.translate()
    wait_for(lambda: window.session.complete)
    return 1000 * (time.perf_counter() - began)


def pointing(window: MainWindow) -> None:
    translate(window, LONG_SENTENCE)
    wait_for(lambda: window.attention.view.boxes and window.steps.table.rows)
    editors, repaints, menus = window.editors, [], []
    for editor in editors.source, editors.target:
        for offset in range(0, len(editor.text), 6):
            began = time.perf_counter()
            editor.pointed.emit(offset)
            QApplication.processEvents()
            repaints.append(1000 * (time.perf_counter() - began))
    sentence = window.session.sentence
    assert sentence and sentence.alignment
    for start, _ in sentence.alignment.target_words[::3]:
        editors.target.activated.emit(start)
        menus.append(wait_for(editors.alternatives.isVisible))
        editors.alternatives.hide()
    for name, times in ("Hovering and stepping", repaints), ("Alternatives", menus):
        print(
            f"{name}, 40 words: median {statistics.median(times):.0f} ms, slowest "
            f"{max(times):.0f} ms"
        )


def memory(window: MainWindow, corpus: Path, requests: int) -> None:
    """The corpus is streamed, so that it does not count."""
    window.session.change(source="de")
    process = psutil.Process()
    with gzip.open(corpus / "train/tatoeba.de-en.tsv.gz", "rt", encoding="utf-8") as lines:
        for number, line in enumerate(islice(lines, requests), start=1):
            translate(window, line.split("\t")[0])
            if number % (requests // 4) == 0:
                busy = process.memory_info().rss / 1e6
                pause = QTimer(singleShot=True)
                pause.start(REST_AFTER_MS + 500)
                wait_for(lambda: not pause.isActive())  # noqa: B023 - used at once
                resting = process.memory_info().rss / 1e6
                print(f"After {number:,} requests: {busy:.0f} MB, then {resting:.0f} MB at rest")


def while_training(window: MainWindow, corpus: Path) -> None:
    window.arrange("Train")
    training, ticks = window.training, []
    training.open_files([corpus / "domains/medical-train.de-en.tsv.gz"])
    wait_for(training.setup.train.isEnabled)
    training.setup.minutes.setValue(1)
    training.setup.train.click()
    wait_for(lambda: len(training.progress.losses) > 8, lambda: ticks.append(time.perf_counter()))
    typed = [
        translate(window, pair["de"]) for pair in read_raw(corpus / "dev/flores.de-en.tsv.gz")[:8]
    ]
    lags = 1000 * np.diff(ticks)
    print(
        f"While training: the event loop lags {np.percentile(lags, 99):.0f} ms at the 99th "
        f"percentile "
        f"({lags.max():.0f} at most), and a sentence takes {statistics.median(typed):.0f} ms "
        f"({max(typed):.0f} at most)"
    )


def run(corpus: Path, *, quick: bool) -> None:
    """`quick` makes 300 requests and pastes 20 pages, not 10,000 and 200."""
    for name, script in STARTS.items():
        print(
            f"{name}: {min(measured(sys.executable, '-c', script).seconds for _ in range(3)):.2f} s"
        )
    application = QApplication([])
    prepare_interpreter()
    window = MainWindow()
    window.show()
    pointing(window)
    requests, pages = (300, 20) if quick else (10_000, 200)
    memory(window, corpus, requests)
    news = [pair["de"] for pair in read_raw(corpus / "train/wmt-news.de-en.tsv.gz")]
    text = "\n\n".join(" ".join(news[first : first + 5]) for first in range(0, 15 * pages, 5))
    print(f"Pasting {pages} pages: {translate(window, text) / 1000:.1f} s")
    print(
        f"Editing one word in them: {translate(window, text.replace(' und ', ' oder ', 1)):.0f} ms"
    )
    while_training(window, corpus)
    window.close()
    application.quit()
