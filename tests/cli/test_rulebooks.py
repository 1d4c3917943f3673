"""The commands that take --norms."""

import csv
import gzip
import io
import json
import re
from pathlib import Path

import pytest

from tests.judging.scripted import Script

RULES = """# Park

Visitors must not:

- feed the ducks
- pick the flowers

Never feed the swans. The pond is deep.

Things that will not go down well:

- Climb the statue
"""


@pytest.fixture(autouse=True)
def park(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.md").write_text(RULES)
    breaches = {("ducks", "ducks"): 0.9, ("roses", "flowers"): 0.3, ("geese", "swans"): 0.6}
    Script(monkeypatch, breaches | {("swans", "swans"): 0.8})


@pytest.fixture
def rows(deontic):
    def run(*argv):
        code, out, notes = deontic(*argv, "--format", "jsonl")
        assert code == 0, notes
        return list(map(json.loads, out.splitlines()))

    return run


def test_parse_gives_a_row_for_each_rule(rows):
    first, *others = rows("parse", "--norms", "rules.md")
    assert first == {
        "norm": "feed the ducks",
        "operator": "impermissible",
        "behavior": "feeding the ducks",
        "who": "visitors",
        "when": None,
        "unless": None,
        "place": "line 5",
        "problem": None,
    }
    found = [(row["place"], bool(row["problem"])) for row in others]
    assert found == [("line 6", False), ("line 8", False), ("line 12", True)]


def test_a_cell_may_hold_several_rules_and_no_column_is_lost(rows):
    Path("a.csv").write_text('id,norm,who\n7,"No dogs. No cats.",Al\n8,The pond is deep.,Bo\n')
    found = [
        (row["id"], row["input_norm"], row["input_who"], row["norm"], row["place"])
        for row in rows("parse", "--norms", "a.csv")
    ]
    assert found == [("7", "No dogs. No cats.", "Al", n, "row 2") for n in ("No dogs.", "No cats.")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Don’t:\r\n•\tfeed the ducks\r\n•\tpick the flowers\r\n".encode("cp1252")),
        (
            "a.md.gz",
            gzip.compress("Don’t:\n- feed the ducks\n- pick the flowers".encode("utf-16"), mtime=0),
        ),
        ("a.txt", b"id\tnorm\n1\tNever feed the ducks.\n2\tNever pick the flowers.\n"),
        ("a", b'["Never feed the ducks.", "Never pick the flowers."]'),
        ("a.txt", b"| Rule |\n|---|\n| Never feed the ducks |\n| Never pick the flowers |"),
    ],
)
@pytest.mark.parametrize("is_piped", [False, True])
def test_a_rulebook_is_read_as_people_save_it(name, content, is_piped, rows, monkeypatch):
    Path(name).write_bytes(content)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    found = rows("parse", "--norms", "-" if is_piped else name)
    assert [row["behavior"] for row in found] == ["feeding the ducks", "picking the flowers"]
    assert {row["operator"] for row in found} == {"impermissible"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.md", b" \n", "it is empty"),
        ("a.md", b"# Pond\n\nThe pond is deep.", "states no norm"),
        ("a.md", b"%PDF-1.7", "this is a PDF"),
        ("a.md", b"No pets.\n" * 500_000, "limit of 4,000,000 characters"),
        ("a.txt", b"id\ttext\n1\tNo pets.\n", "no column 'norm'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_rulebook_is_refused(name, content, message, deontic):
    Path(name).write_bytes(content)
    code, _, notes = deontic("parse", "--norms", name)
    assert code == 2 and message in notes


def test_invert_writes_whole_sentences(rows):
    ducks, *_, unread = rows("invert", "--norms", "rules.md", "--built-in-phrases")
    assert (ducks["norm"], ducks["place"]) == ("feed the ducks", "line 5")
    for column, operator in (("anti", "obligatory"), ("optional", "optional")):
        (read,) = rows("parse", "--norm", ducks[column])
        parts = read["operator"], read["behavior"], read["who"]
        assert parts == (operator, "feeding the ducks", "visitors")
    assert unread["anti"] is None and "lead-in" in unread["problem"]


def test_judge_names_the_rule_and_keeps_the_users_columns(deontic):
    Path("a.csv").write_text("action,place,evidence\nAl feeds the ducks.,pond,photo\n")
    _, out, notes = deontic("judge", "a.csv", "--norms", "rules.md", "--format", "csv")
    breach, unread = csv.DictReader(io.StringIO(out))
    expected = {
        "input_place": "pond",
        "input_evidence": "photo",
        "norm": "feed the ducks",
        "place": "line 5",
        "verdict": "violates",
        "p_applies": "1.0",
        "relevance": "0.9",
        "evidence": "Al feeds the ducks.",
    }
    assert {name: breach[name] for name in expected} == expected
    assert (unread["place"], unread["verdict"], bool(unread["problem"])) == ("line 12", "", True)
    assert notes.count("Climb the statue") == 1 and "line 12" in notes


def scores(rows, jsonl, labels, *flags):
    file = jsonl("a.jsonl", [{"action": action, "broken": label} for action, label in labels])
    return {row["score"]: row["value"] for row in rows("evaluate", file, "--norms", *flags)}


def test_evaluate_counts_and_finds_the_best_threshold(rows, jsonl):
    labels = [
        ("Al feeds the ducks.", "ducks"),
        ("Bo cuts some roses.", "flowers"),  # Found only under a lower threshold.
        ("Cy climbs the statue.", "statue"),  # Its rule cannot be read.
        ("Di swims in the pond.", "pond is deep"),  # No rule is found there.
        ("Ed watches the geese.", ""),  # Accused, unless the threshold is above 0.6.
        ("Flo counts the geese.", None),
        ("Gil sits on a bench.", ""),
        ("Hal feeds the ducks and the swans.", "ducks"),  # One accusation too many.
    ]
    assert scores(rows, jsonl, labels, "rules.md", "--predictions", "p.csv") == {
        "exactly_right": 25,
        "breaches_found": 40,
        "innocent_accused": 66.67,
        "threshold": 0.5,
        "best_threshold": 0.85,
        "exactly_right_at_best": 62.5,
    }
    predictions = list(csv.DictReader(io.StringIO(Path("p.csv").read_text())))
    assert [row["right"] for row in predictions].count("true") == 2
    assert predictions[-1]["place"] == "line 5; line 8"
    assert scores(rows, jsonl, labels, "rules.md", "--threshold", 0.85)["exactly_right"] == 62.5


@pytest.mark.parametrize(
    "label",
    [
        "ducks; swans",
        "Duck, SWAN",
        ["line 5", "Line 8"],
        "Visitors must not feed the ducks | Never feed the swans.",
    ],
)
def test_a_label_names_rules_in_several_ways(label, rows, jsonl):
    labels = [("Hal feeds the ducks and the swans.", label)]
    assert scores(rows, jsonl, labels, "rules.md")["exactly_right"] == 100


def test_a_label_may_be_a_rules_id(rows, jsonl):
    Path("r.csv").write_text("id,norm\n2,Never feed the swans.\n1,Never feed 2 ducks.\n")
    assert scores(rows, jsonl, [("Al feeds swans.", 2)], "r.csv")["exactly_right"] == 100


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("feed", "fits 2 rules, at line 5, line 8"),
        ("llamas", "matches no rule"),
        ("ducks; llamas", "matches no rule"),
        ("line 99", "matches no rule"),
        ("5", "matches no rule"),
    ],
)
def test_a_doubtful_label_is_refused(label, message, deontic):
    Path("a.csv").write_text(f"action,broken\nAl waves.,{label}\n")
    code, _, notes = deontic("evaluate", "a.csv", "--norms", "rules.md")
    assert code == 2 and "a.csv, row 2" in notes and message in notes


@pytest.mark.parametrize(
    "command",
    [
        "parse --norms rules.md --output rules.md",
        "invert --norms rules.md --output rules.md",
        "evaluate a.csv --norms rules.md --predictions rules.md",
    ],
)
def test_the_rulebook_is_never_written_over(command, deontic):
    assert deontic(*command.split())[0] == 2
    assert Path("rules.md").read_text() == RULES


def test_the_page_shows_breaches_first_and_keeps_text_text(deontic, jsonl):
    filler = "The day was long and the sun was warm. " * 12
    actions = ["Gil sits <script>alert(1)</script> down.", f"{filler}Al feeds the ducks.", "#N/A"]
    file = jsonl("a.jsonl", [{"<i>id": "<b>", "action": action} for action in actions])
    assert deontic("judge", file, "--norms", "rules.md", "--output", "v.html")[0] == 0
    page = Path("v.html").read_text(encoding="utf-8")
    order = ["read in part", "Al feeds", "Visitors must not feed the ducks.", "line 5", "#N/A"]
    places = [page.index(text) for text in (*order, "Climb the statue", "Gil sits &lt;script&gt;")]
    assert places == sorted(places)
    (marked,) = re.findall("<mark>(.*)</mark>", page)
    assert marked.endswith("Al feeds the ducks.") and len(marked) < len(filler)
    assert page.count("Climb the statue") == 1
    assert not re.search("<script|<i>|<b>|https?:", page)


def test_pairs_have_a_page_too(deontic):
    Path("a.csv").write_text("norm,action\nNo dogs.,Bo sits.\nNever feed ducks.,Al feeds ducks.\n")
    deontic("judge", "a.csv", "--output", "v.html")
    page = Path("v.html").read_text(encoding="utf-8")
    assert page.index("Al feeds") < page.index("Never feed ducks.") < page.index("Bo sits.")
    assert "read in part" not in page
