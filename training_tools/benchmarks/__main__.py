"""Runs one benchmark, and prints its figures."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

NAMES = sorted(
    path.stem for path in Path(__file__).parent.glob("[!_]*.py") if path.stem != "common"
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training_tools.benchmarks", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--quick", action="store_true", help="measure only the main figures")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["DESKTOP_MT_HOME"] = home
        import_module(f"{__package__}.{arguments.name}").run(
            arguments.corpus, quick=arguments.quick
        )


if __name__ == "__main__":
    main()
