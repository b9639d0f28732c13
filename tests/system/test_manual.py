import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from desktop_mt.training.recipe import load_recipe

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language):
    pattern = rf"(?s)```{language}\n(.*?)```"
    return [block for page in PAGES for block in re.findall(pattern, page.read_text("utf-8"))]


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_the_offline_examples_run_as_written(tmp_path):
    blocks = [block for block in examples("sh") if not re.search("setup_and|models add", block)]
    assert blocks
    script = f'PATH="{Path(sys.executable).parent}:$PATH"\n' + "".join(blocks)
    assert subprocess.run(["sh", "-ec", script], cwd=tmp_path).returncode == 0


def test_the_example_recipe_loads(tmp_path):
    (tmp_path / "r.toml").write_text(examples("toml")[0])
    assert load_recipe(str(tmp_path / "r.toml")).vocabulary.kind == "words"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
