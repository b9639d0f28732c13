"""Collects the licences of everything that ships inside the app."""

import re
import shutil
import sysconfig
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

_LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice")


def _needed(name: str, found: dict[str, metadata.Distribution]) -> dict[str, metadata.Distribution]:
    for requirement in map(Requirement, metadata.requires(name) or ()):
        applies = requirement.marker is None or requirement.marker.evaluate({"extra": ""})
        if applies and (package := metadata.distribution(requirement.name)).name not in found:
            found[package.name] = package
            _needed(requirement.name, found)
    return found


def write_notices(folder: Path) -> None:
    shutil.copytree(Path(__file__).with_name("licences"), folder)  # Qt's wheels lack these texts
    for python in Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_path("data")):
        if (python / "LICENSE.txt").exists():
            shutil.copy(python / "LICENSE.txt", folder / "Python.txt")
    lines = [
        "Desktop MT includes these packages. Qt and PySide6 are used under the LGPL 3; their",
        "libraries in _internal can be replaced, and their source is at https://code.qt.io.\n",
    ]
    for name, package in sorted(_needed("desktop-mt", {}).items()):
        stated = package.metadata.get_all("License-Expression") or package.metadata.get_all(
            "License"
        )
        lines.append(
            f"{name} {package.version}: {(stated or ['see its folder'])[0].splitlines()[0]}"
        )
        for file in package.files or ():
            if file.parts[0].endswith(".dist-info") and _LICENCE_FILE.search(str(file)):
                (folder / name).mkdir(exist_ok=True)
                (folder / name / "-".join(file.parts[1:])[-80:]).write_bytes(file.read_binary())
    (folder / "README.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
