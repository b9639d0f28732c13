"""Sets up a checkout, then opens the app or runs the tests. It needs only Python 3.11 or later.

python3 training_tools/setup_and.py run [COMMAND ...]
python3 training_tools/setup_and.py test [PYTEST OPTION ...]
"""

import os
import shutil
import subprocess
import sys
import venv
from ctypes.util import find_library
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
QT_NEEDS = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "glib-2.0": "libglib2.0-0",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-shape": "libxcb-shape0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
}
"""Libraries, and the Debian packages that have them."""


def install_qt_libraries() -> None:
    missing = [package for library, package in QT_NEEDS.items() if not find_library(library)]
    if missing:
        print("Qt needs these system packages:", *missing, file=sys.stderr)
    if missing and shutil.which("apt-get"):
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        subprocess.run([*apt, "update", "-qq"], check=True, stdout=sys.stderr)
        subprocess.run([*apt, "install", "-qq", "-y", *missing], check=True, stdout=sys.stderr)


def install(extras: str) -> None:
    """Only when the project's requirements have changed, so later starts need no network."""
    requirements, stamp = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / f"installed{extras}"
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    if not stamp.exists() or stamp.read_bytes() != requirements:
        command = [str(PYTHON), "-m", "pip", "install", "--editable", f".{extras}"]
        subprocess.run(command, check=True, cwd=ROOT, stdout=sys.stderr)
        stamp.write_bytes(requirements)


def main() -> int:
    if sys.argv[1:2] not in (["run"], ["test"]):
        print(__doc__, file=sys.stderr)
        return 2
    if sys.platform == "linux":
        install_qt_libraries()
    if sys.argv[1] == "run":
        install("")
        return subprocess.call([PYTHON, ROOT / "main.py", *sys.argv[2:]])
    install("[test]")
    return subprocess.call([PYTHON, "-m", "pytest", *sys.argv[2:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
