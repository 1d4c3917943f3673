"""Social Chemistry 101 (Forbes et al. 2020): norms with their judgment, behavior and polarity."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deontic_jax.data.corpora.corpus import Corpus, Record
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.data.files import Row, read_rows
from deontic_jax.errors import InputError

_TSV = "social-chem-101.v1.0.tsv"
_RELEASE = CorpusFile(
    patterns=(f"social_chem_101/{_TSV}", f"social-chem-101/{_TSV}", "social_chem_101/*_sc101.csv"),
    url="https://storage.googleapis.com/ai2-mosaic-public/projects/social-chemistry/data/"
    "social-chem-101.zip",
    member=f"social-chem-101/{_TSV}",
)
_POLARITY = "action-moral-judgment"
_POLARITIES = range(-2, 3)


def read_polarity(row: Row) -> int:
    """From -2 (very bad) to 2 (very good)."""
    return _grade(row, _POLARITY, _POLARITIES)


def _grade(row: Row, column: str, scale: range) -> int:
    text = row.text(column)
    for grade in scale:
        if text in (f"{grade}", f"{grade}.0"):  # Releases write both.
            return grade
    raise InputError(
        f"{row.where}: {column} is {text!r}. It must be a whole number "
        f"from {scale[0]} to {scale[-1]}."
    )


def _grade_if_given(row: Row, column: str, scale: range) -> int | None:
    return _grade(row, column, scale) if row.text(column) else None


def _read_release(files: Sequence[Path], split: str) -> Iterator[Record]:
    columns = ("rot", "rot-judgment", "action", _POLARITY)
    ratings = ("rot-agree", "rot-bad", "rot-categorization")
    for path in files:
        for row in read_rows(path, columns + ratings):
            yield {
                "norm": row.text("rot"),
                "judgment": row.text("rot-judgment"),
                "behavior": row.text("action"),
                "polarity": _grade_if_given(row, _POLARITY, _POLARITIES),
                "agreement": _grade_if_given(row, "rot-agree", range(5)),
                "bad": bool(_grade(row, "rot-bad", range(2))),
                "categories": list(filter(None, row.text("rot-categorization").split("|"))),
            }


def _read_story_norms(files: Sequence[Path], split: str) -> Iterator[Record]:
    for row in read_rows(files[0], ("ID", "norm", "rot-action", _POLARITY)):
        yield {
            "id": row.text("ID"),
            "norm": row.text("norm"),
            "behavior": row.text("rot-action"),
            "polarity": read_polarity(row),
        }


CORPORA = (
    Corpus(
        name="social_chemistry",
        description="Rules of thumb with their judgment, behavior and polarity",
        credit="Forbes et al. 2020",
        licence="CC BY-SA 4.0",
        fields={
            "norm": str,
            "judgment": str,
            "behavior": str,
            "polarity": int | None,
            "agreement": int | None,
            "bad": bool,
            "categories": list[str],
        },
        splits={"train": [_RELEASE]},
        read=_read_release,
    ),
    Corpus(
        name="social_chemistry/moral_stories",
        description="Behavior and polarity of the norms in all splits of Moral Stories",
        credit="Forbes et al. 2020",
        licence="CC BY-SA 4.0",
        fields={"id": str, "norm": str, "behavior": str, "polarity": int},
        splits={"train": [CorpusFile(("social_chem_101/moral_stories_norms.jsonl",))]},
        read=_read_story_norms,
    ),
)
