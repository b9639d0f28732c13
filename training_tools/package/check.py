"""Uses the Linux archive as a person would: no Python, an empty home, no network, an odd path.

Needs Xvfb, xdotool and xclip. `python -m training_tools.package.check ARCHIVE`
"""

import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import docx
import numpy as np
from PIL import ImageGrab

LARGEST_ARCHIVE = 300e6
SENTENCE, TRANSLATION = "Der Hund ist alt.", "The dog is old."


def require(holds: object, what: str) -> None:
    print(("ok: " if holds else "FAILED: ") + what, flush=True)
    if not holds:
        sys.exit(1)


def soon(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.3)
    return True


class App:
    def __init__(self, archive: Path, scratch: Path) -> None:
        self.home, place = scratch / "leer", scratch / "Meine Bücher und Übungen"
        self.home.mkdir()
        place.mkdir()
        subprocess.run(["tar", "-xf", archive, "-C", place], check=True)
        self.folder = place / "Desktop MT"
        self.environment = {"HOME": str(self.home), "PATH": "/nowhere", "LANG": "C.UTF-8"}
        self.offline = [shutil.which("unshare") or "unshare", "--map-root-user", "--net"]
        if subprocess.call([*self.offline, "true"]):
            print("note: this machine allows no network namespace, so the network stays on")
            self.offline = []

    def command(self, *arguments: str | Path, text: str = "") -> str:
        command = [*self.offline, self.folder / "desktop-mt", *arguments]
        return subprocess.check_output(
            command, input=text, text=True, env=self.environment, cwd=self.home
        )


def check_commands(app: App) -> None:
    document = docx.Document()
    document.add_paragraph(f"{SENTENCE} {SENTENCE}")
    document.save(str(app.home / "Brief ä.docx"))
    app.command("translate", "Brief ä.docx", "-o", "letter.docx")
    require(
        TRANSLATION in docx.Document(str(app.home / "letter.docx")).paragraphs[0].text, "a docx"
    )
    app.command("explain", SENTENCE, "--plot", "grid.pdf")
    require((app.home / "grid.pdf").stat().st_size, "a saved plot")

    moods = {"alt": "old", "klein": "small", "müde": "tired", "hier": "here", "nass": "wet"}
    owners = {"Mein": "My", "Dein": "Your", "Sein": "His", "Unser": "Our", "Dieser": "This"}
    rows = itertools.product(owners.items(), moods.items())
    pairs = "".join(f"{a} Hund ist {c}.\t{b} hound is {d}.\n" for (a, b), (c, d) in rows)
    (app.home / "pairs.tsv").write_text(pairs, encoding="utf-8")
    (app.home / "short.toml").write_text("fewest_updates = 8\n[loop]\nmuon_rate = 0.04\n")
    app.command("train", "pairs.tsv", "--name", "Hounds", "--recipe", "short.toml")
    require(
        "hound" in app.command("translate", "--model", "Hounds", text=SENTENCE),
        "a fine-tuned model",
    )


def check_window(app: App, display: str) -> None:
    def tool(*command: str) -> str:
        done = subprocess.run(command, env={"DISPLAY": display}, capture_output=True, text=True)
        return done.stdout.strip()

    def copied() -> str:
        tool("xdotool", "key", "ctrl+shift+c")
        return tool("xclip", "-out", "-selection", "clipboard")

    def blue_in_the_attention_dock() -> int:
        pixels = np.asarray(ImageGrab.grab((660, 400, 1280, 720), xdisplay=display)).astype(int)
        return int((pixels[..., 2] > pixels[..., 0] + 60).sum())

    command = [*app.offline, str(app.folder / "Desktop MT")]
    with subprocess.Popen(command, env={**app.environment, "DISPLAY": display}) as window:
        try:
            search = ["xdotool", "search", "--onlyvisible", "--name", "^Desktop MT$"]
            require(soon(lambda: tool(*search)), "the window opens")
            tool("xdotool", "windowfocus", "--sync", tool(*search))
            before = blue_in_the_attention_dock()
            tool("xdotool", "type", SENTENCE)
            require(soon(lambda: copied() == TRANSLATION), "it translates what is typed")
            require(soon(lambda: blue_in_the_attention_dock() > before + 2000), "it draws the grid")
            tool("xdotool", "key", "ctrl+q")
            require(window.wait(60) == 0, "it quits")
        finally:
            window.kill()


def main(archive: Path) -> None:
    size = archive.stat().st_size
    require(size <= LARGEST_ARCHIVE, f"the archive has {size / 1e6:.0f} MB")
    screen = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x720x24"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(screen, stdout=subprocess.PIPE) as server,
    ):
        try:
            assert server.stdout is not None
            app = App(archive, Path(scratch))
            check_window(app, f":{int(server.stdout.readline())}")
            check_commands(app)
            require(not [*app.home.rglob("*.log")], "no error was logged")
        finally:
            server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
