"""The results page and the files behind it name each other."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "experiments" / "results"
PAGE = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")


def test_the_page_cites_every_kept_result_and_no_other():
    kept = {path.relative_to(RESULTS).as_posix() for path in RESULTS.rglob("*") if path.is_file()}
    cited = re.findall(
        r"(?:`|experiments/results/)(?!experiments/|deontic_jax/)([\w/]+\.(?:csv|jsonl?))\b", PAGE
    )
    assert set(cited) == kept


def test_the_experiments_that_the_page_names_exist():
    named = set(re.findall(r"experiments/[\w/.]*[\w/]", PAGE))
    assert len(named) > 10
    assert [path for path in named if not (ROOT / path).exists()] == []
