"""Every `python` and `console` block of the manual runs, page by page, in a folder with the examples."""

import re
import runpy
import shlex
import shutil
from inspect import getdoc
from pathlib import Path

import pytest

from bpnn.cli import import_
from bpnn.engine.kernels.activations import ACTIVATIONS
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.options import DEFAULTS
from bpnn.engine.solvers import SOLVERS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run_and_the_links_lead_somewhere(page, cli, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    text, scope = page.read_text("utf-8"), {}
    for kind, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if kind == "python":
            exec(code, scope)
        for command in re.findall(r"^(?:\$ bpnn|python3 start\.py(?= train)) (.*)", code, re.MULTILINE):
            cli(*shlex.split(command))
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_quoted_text_is_current(cli):
    assert cli("trace") in (ROOT / "docs/worked-example.md").read_text("utf-8")
    assert getdoc(import_.command).split("\b")[1] in (ROOT / "docs/export.md").read_text("utf-8")


def test_the_page_of_options_is_current():
    script = runpy.run_path(str(ROOT / "docs/make_options.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run: python docs/make_options.py"


def test_the_reference_names_everything():
    text = "".join((ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("reference", "from-matlab", "options"))
    assert [name for name in (*DEFAULTS, *SOLVERS, *LOSSES, *ACTIVATIONS) if f"`{name}`" not in text] == []
