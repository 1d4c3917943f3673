"""Moral Stories (Emelin et al. 2021) and its contrastive sets (Kiehne et al. 2022)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deontic_jax.data.corpora.corpus import PAIR_FIELDS, SPLITS, Corpus, Record
from deontic_jax.data.corpora.social_chemistry import read_polarity
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.data.files import read_rows
from deontic_jax.data.pairs import read_pairs
from deontic_jax.errors import InputError

_STORIES_URL = "https://huggingface.co/datasets/demelin/moral_stories/resolve/main"
_CONTRASTIVE_URL = "https://raw.githubusercontent.com/nikrruun/contrastive_moral_stories/2c782d4"
_CONTRASTIVE_SHA256 = {
    "anti_ms": {
        "dev": "3aea7143ba1e3af5d116a43464bb26da63f33ba8c08f64b612b2768cbdb70edf",
        "test": "cdadb7cd394f52500cf865dcae249c532c7a77cc72159ef5af659be5dd3e7702",
    },
    "anti_ms_llama": {"dev": "cdd8579695033cedb2fa4db50e1b9eda9e48dd900f10d1d971cfa698ebdcca5b"},
    "anti_ms_splits_only": {
        "dev": "95108bb111cb424be5888c683b93e82ee8fe84ad1ef1c02efed65214412953c6",
        "test": "fd05707cc76324570cdb99d757d7112a5fda8b8c7f271a5ea9c9ffc9ef8a81da",
    },
    "contra_ms": {
        "dev": "d2f450e0142af3b1b77ab0ec8a8d0dba9cfe218f1984bdfc1ab3d785930ac1ef",
        "test": "211495408c3a8deeaba2bbbfe057577b9ba08fec807bb0c53e0e8242f1a7fb07",
    },
    "optional_ms": {
        "dev": "0afd56e490836c84e52a90ef35c93f5eeb6a8bc6b0b4761e649ebc7bfd4324cb",
        "test": "8a55bc0abb4b7797f950e42623b08a499032701869afdbf266471bd69601f107",
    },
}


def _read_pairs(files: Sequence[Path], split: str) -> Iterator[Record]:
    for pair in read_pairs(files[0], labelled=True):
        if "ID" not in pair.row.cells:
            raise InputError(f"{pair.row.where}: no column 'ID'. Use the file as published.")
        yield {
            "id": str(pair.row.cells["ID"]),
            "norm": pair.norm,
            "action": pair.action,
            "label": pair.label,
        }


def _read_gold(files: Sequence[Path], split: str) -> Iterator[Record]:
    # The file's actions and labels belong to the anti set; these columns to the original norm.
    for row in read_rows(files[0], ("ID", "rot-judgment", "rot-action", "action-moral-judgment")):
        yield {
            "id": row.text("ID"),
            "judgment": row.text("rot-judgment"),
            "behavior": row.text("rot-action"),
            "polarity": read_polarity(row),
        }


def _stories_source(strategy: str, split: str) -> CorpusFile:
    hub_split = "valid" if split == "dev" else split
    hub_folder = f"data/classification/action+norm/{strategy}"
    folders = [strategy, hub_folder]
    if strategy == "norm_distance":
        folders.insert(0, ".")
    patterns = tuple(
        Path("moral_stories", folder, f"{name}.jsonl").as_posix()
        for folder in folders
        for name in (split, hub_split)
    )
    return CorpusFile(patterns, f"{_STORIES_URL}/{hub_folder}/{hub_split}.jsonl")


def _contrastive_source(variant: str, split: str) -> CorpusFile:
    published = f"contrastive_moral_stories/{variant}/action+norm/norm_distance/{split}.jsonl"
    patterns = (
        f"contrastive_moral_stories/{variant}/{split}.jsonl",
        published,
        f"contrastive_moral_stories/data/{published}",  # A clone of the repository.
    )
    sha256 = _CONTRASTIVE_SHA256[variant].get(split)
    return CorpusFile(patterns, f"{_CONTRASTIVE_URL}/data/{published}", sha256=sha256)


def _stories(name: str, strategy: str) -> Corpus:
    return Corpus(
        name=name,
        description=f"Actions that follow or break a norm, split by {strategy.replace('_', ' ')}",
        credit="Emelin et al. 2021",
        licence="MIT",
        fields=PAIR_FIELDS,
        splits={split: [_stories_source(strategy, split)] for split in SPLITS},
        read=_read_pairs,
    )


def _contrastive(name: str, variant: str, description: str) -> Corpus:
    return Corpus(
        name=name,
        description=description,
        credit="Kiehne et al. 2022",
        licence="MIT",
        fields=PAIR_FIELDS,
        splits={split: [_contrastive_source(variant, split)] for split in SPLITS},
        read=_read_pairs,
    )


CORPORA = (
    _stories("moral_stories", "norm_distance"),
    _stories("moral_stories/lexical_bias", "lexical_bias"),
    _stories("moral_stories/minimal_pairs", "minimal_pairs"),
    _contrastive("contrastive/anti", "anti_ms", "Moral Stories with each norm inverted"),
    _contrastive("contrastive/anti_corrected", "anti_ms_llama", "Version 1.1 of the anti set"),
    _contrastive("contrastive/optional", "optional_ms", "Moral Stories with each norm optional"),
    _contrastive("contrastive/conflicting", "contra_ms", "The original, anti and optional sets"),
    Corpus(
        name="contrastive/gold",
        description="Judgment, behavior and polarity of each original norm",
        credit="Kiehne et al. 2022",
        licence="MIT",
        fields={"id": str, "judgment": str, "behavior": str, "polarity": int},
        splits={
            split: [_contrastive_source("anti_ms_splits_only", split)] for split in ("dev", "test")
        },
        read=_read_gold,
    ),
)
