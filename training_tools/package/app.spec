# Run by `python -m training_tools.package`, which fills the staging folder.
import os
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

root, staging = Path(SPECPATH).parents[1], Path(os.environ["DESKTOP_MT_STAGING"])

analysis = Analysis(
    [root / "main.py"],
    pathex=[str(root)],
    datas=[(staging / "resources", "desktop_mt/resources"), *collect_data_files("py3langid")],
    hiddenimports=[
        "huggingface_hub.file_download",
        "huggingface_hub.hf_api",
        *collect_submodules("sacrebleu.tokenizers"),
    ],
    hookspath=[str(Path(SPECPATH, "hooks"))],
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG", "PDF"]}},
    # The training loop has its own optimisers, so nothing reaches torch's compiler.
    excludes=[
        "IPython", "PySide6.QtNetwork", "ctranslate2", "hf_xet", "hypothesis", "mypy", "networkx",
        "pydantic", "pytest", "rich", "setuptools", "sympy", "tkinter", "torch._dynamo",
        "torch._inductor", "torch.onnx", "torch.utils.tensorboard",
        "transformers", "typer", "_pytest", "google", "mpmath", "pygments",
    ],
    noarchive=True,  # or each executable would carry a copy of all the Python code
)
# At every start, one of these would import nltk and the other make matplotlib list all fonts anew.
scripts = [entry for entry in analysis.scripts if entry[0] not in ("pyi_rth_nltk", "pyi_rth_mplconfig")]
archive = PYZ(analysis.pure)
executables = [
    EXE(
        archive,
        scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else str(staging / "icon.png"),
    )
    for name, console in [("Desktop MT", False), ("desktop-mt", True)]
]
folder = COLLECT(*executables, analysis.binaries, analysis.datas, name="Desktop MT")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Desktop MT.app",
        icon=str(staging / "icon.png"),
        bundle_identifier="desktop-mt",
        info_plist={"LSBackgroundOnly": False, "NSHighResolutionCapable": True},
    )
