"""Builds the one-folder app for this system, and an archive of it, under dist/."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.util import cache_from_source
from pathlib import Path

import torch
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from desktop_mt import __version__, paths
from desktop_mt.monitor import Monitor
from desktop_mt.store.catalogue import Catalogue
from desktop_mt.store.importing import add_model
from training_tools.package.notices import write_notices

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
DIST = ROOT / "dist"


def stage(staging: Path, models: list[str]) -> None:
    shutil.copytree(paths.resources(), staging / "resources")
    catalogue = Catalogue()
    installed = {entry.name: str(entry.folder) for entry in catalogue.entries()}
    catalogue.root = staging / "resources/models"
    for model in models:
        add_model(catalogue, installed.get(model, model), Monitor(), compact=True)
    (catalogue.root / ".lock").unlink(missing_ok=True)
    icon = QImageReader(str(paths.resources() / "style/icon.svg"))
    icon.setScaledSize(QSize(512, 512))
    icon.read().save(str(staging / "icon.png"))


def freeze(staging: Path) -> Path:
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", "app.spec"]
    places = [f"--distpath={DIST}", f"--workpath={ROOT / 'build'}"]
    environment = {**os.environ, "DESKTOP_MT_STAGING": str(staging)}
    subprocess.run([*command, *places], check=True, cwd=HERE, env=environment)
    folder = DIST / paths.APP_NAME
    for source in [*DIST.rglob("*.py")]:
        # Beside its source, bytecode is ignored, and torch would be compiled at every start.
        if source.with_suffix(".pyc").exists():
            cached = Path(cache_from_source(source))
            cached.parent.mkdir(exist_ok=True)
            source.with_suffix(".pyc").replace(cached)
    if sys.platform == "darwin":  # the bundle takes the place of the loose files
        shutil.rmtree(folder)
        folder.mkdir()
        shutil.move(DIST / f"{paths.APP_NAME}.app", folder)
    if sys.platform == "linux":
        symbol_heavy = [
            *folder.glob("_internal/torch/lib/libtorch*"),
            *folder.glob("_internal/libpython*"),
        ]
        subprocess.run(["strip", "--strip-unneeded", *symbol_heavy], check=True)
        for file in HERE / "desktop-mt.desktop", HERE / "add-to-menu.sh", staging / "icon.png":
            shutil.copy(file, folder)
    shutil.copy(ROOT / "LICENSE", folder)
    write_notices(folder / "third-party licences")
    return folder


def pack(folder: Path) -> Path:
    name = f"desktop-mt-{__version__}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(DIST / name), "zip", DIST, folder.name))
    with tarfile.open(DIST / f"{name}.tar.xz", "w:xz", preset=1) as archive:
        archive.add(folder, folder.name)
    return DIST / f"{name}.tar.xz"


def main() -> None:
    parser = argparse.ArgumentParser("python -m training_tools.package", description=__doc__)
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        help="also bundle this installed model, folder or hub name",
    )
    arguments = parser.parse_args()
    if torch.version.cuda:
        parser.error("this torch is a CUDA build, which adds gigabytes. Install the CPU build.")
    with tempfile.TemporaryDirectory() as staging:
        stage(Path(staging), arguments.model)
        print(pack(freeze(Path(staging))))


if __name__ == "__main__":
    main()
