"""What the pages point to exists, and their commands are ones that the program takes."""

import re
import shlex

import pytest
from flax.traverse_util import flatten_dict

from deontic_jax.api.tasks import PACKAGED, default_config
from deontic_jax.cli.main import build_parser
from deontic_jax.cli.options import parse_overrides
from deontic_jax.configs.overrides import overridden
from tests.docs.pages import MANUAL, PAGES, ROOT, blocks, sections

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
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


def test_the_pages_that_the_source_names_exist():
    files = [
        path for folder in ("deontic_jax", "experiments") for path in ROOT.glob(f"{folder}/**/*.py")
    ]
    source = "".join(path.read_text("utf-8") for path in (*files, *ROOT.glob("launch/*.sh")))
    named = set(re.findall(r"docs/([\w-]+\.md)", source))
    assert named and named <= {page.name for page in MANUAL}


def test_the_keys_that_the_pages_name_exist():
    keys = {
        key for task in PACKAGED for key in flatten_dict(default_config(task).to_dict(), sep=".")
    }
    text = "".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"`((?:model|data|objective|optimizer|training)\.\w+)[`=]", text))
    assert len(named) > 50
    assert named - keys == {"model.safetensors", "training.md"}  # These are files.


def test_the_sweeps_that_the_pages_name_exist():
    section = sections(ROOT / "docs" / "sweeps.md")["The papers' sweeps"]
    named = set(re.findall(r"`([a-z]\w+\.py)`", section))
    assert len(named) > 10
    assert named <= {path.name for path in ROOT.glob("experiments/sweeps/*.py")}


def test_the_code_that_the_design_names_exists():
    text = (ROOT / "docs" / "design.md").read_text(encoding="utf-8")
    named = re.findall(r"([\w/]*\w\w\.py)`?((?:[:,] `\w+`)*)", text)
    assert len(named) > 10
    for path, names in named:
        folders = (ROOT / "deontic_jax", ROOT)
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
