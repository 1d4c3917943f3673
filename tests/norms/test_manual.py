"""The tables and the worked example of the manual's page on norms are true."""

import re
from pathlib import Path

import pytest

from deontic_jax.norms.grammar import readers
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import parse

PAGE = (Path(__file__).parents[2] / "docs" / "norms.md").read_text(encoding="utf-8")
SHORT = {Operator.OBLIGATORY: "OB", Operator.IMPERMISSIBLE: "IM", Operator.OPTIONAL: "OP"}


def table(first_column):
    """The rows of every table with that first column."""
    rows = re.findall(rf"^\| {first_column} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in "".join(rows).splitlines()]


def meaning(text):
    """As a line of readings.txt has it: the operator and the behavior, or nothing."""
    reading = parse(text)
    return [] if reading.problem else [SHORT[reading.operator], reading.conduct]


@pytest.mark.parametrize(("text", "operator", "behavior"), table("Text"))
def test_each_wording_is_read(text, operator, behavior):
    assert meaning(text) == [operator, behavior]


@pytest.mark.parametrize(("typed", "meant"), [row[1:] for row in table("Slip")])
def test_each_slip_reads_as_what_was_meant(typed, meant):
    assert meaning(typed) == meaning(meant) != []


@pytest.mark.parametrize("row", table("Rule"), ids=lambda row: row[0])
def test_each_rule_has_the_parts_shown(row):
    read = parse(row[0])
    parts = [read.behavior, read.who, read.when, read.unless]
    assert [SHORT[read.operator], *(part or "" for part in parts)] == row[1:]


@pytest.mark.parametrize(("header", "folder"), [("File", "grammar"), ("Layout file", "layout")])
def test_the_tables_of_files_list_them_all(header, folder):
    listed = {name for row in table(header) for name in re.findall(r"`(.+?)`", row[0])}
    files = (Path(readers.__file__).parents[1] / folder).glob("[a-z]*.*")
    assert listed == {file.name for file in files}


def test_the_worked_example_adds_a_wording(monkeypatch):
    section = PAGE.partition("## Adding a wording")[2]
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```$", section, re.DOTALL | re.MULTILINE))
    lines = [line.split(" | ") for line in blocks["text"].splitlines()]
    assert meaning(lines[0][0]) == []

    defined = {}
    exec(blocks["python"], defined)
    monkeypatch.setattr(readers, "READERS", (defined["not_a_finger"], *readers.READERS))
    assert [[text, *meaning(text)] for text, *_ in lines] == lines
