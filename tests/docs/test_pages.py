"""What the pages point to exists, and their commands are ones that the program takes."""

import re
import shlex

import pytest

from deontic_jax.api.tasks import PACKAGED, default_config
from deontic_jax.cli.main import build_parser
from deontic_jax.cli.options import parse_overrides
from deontic_jax.configs.overrides import overridden
from tests.docs.pages import PAGES, ROOT, blocks

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.is_file()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("name", ["papers.md", "architecture.md"])
def test_the_code_that_a_page_names_exists(name):
    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    named = re.findall(r"([\w/]*\w\w\.py)`?((?:[:,] `\w+`)*)", text.replace("`_small.py`", ""))
    assert len(named) > 10
    for path, names in named:
        folders = (ROOT / "deontic_jax", ROOT / "experiments" / "sweeps", ROOT)
        (file,) = (folder / path for folder in folders if (folder / path).is_file())
        for defined in re.findall(r"\w+", names):
            assert re.search(rf"(def|class) {defined}\b| {defined}: ", file.read_text("utf-8"))


@each_page
def test_commands_have_known_flags_and_keys(page):
    text = page.read_text(encoding="utf-8")
    shell = "".join(code for language, code in blocks(text) if language == "sh")
    shell += "".join(re.findall(r"^\$ (.*\n)", text, re.MULTILINE))
    for command in re.findall(r"\bdeontic ([^&|\n]*)", shell.replace("\\\n", "")):
        args, extra = build_parser().parse_known_args(shlex.split(command, comments=True))
        changes = parse_overrides(extra)
        assert not changes or args.command in ("train", "sweep")
        if getattr(args, "config", None) in PACKAGED:
            overridden(default_config(args.config), changes)
