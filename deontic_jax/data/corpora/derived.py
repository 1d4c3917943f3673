"""The sets that `deontic invert --sets` writes, as corpora: a folder with a file for each split."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deontic_jax.data.corpora.corpus import PAIR_FIELDS, SPLITS, Corpus, Record
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.data.json_files import read_json
from deontic_jax.data.pairs import read_pairs
from deontic_jax.errors import InputError

SETS = ("original", "anti", "optional", "conflicting")
RECORD = ".deontic-sets.json"  # Beside the sets; see `runs.filled`.


def split_file(folder: Path, split: str) -> Path:
    return folder / f"{split}.jsonl"


def derived_set(folder: Path) -> Corpus | None:
    """The corpus in a folder such as `sets/anti`, with the splits that it has; None if none."""
    folder = folder.resolve()
    splits = [split for split in SPLITS if split_file(folder, split).is_file()]
    if folder.name not in SETS:
        return None
    if (record := folder.parent / RECORD).is_file() and not read_json(record).get("whole"):
        raise InputError(
            f"The sets in {folder.parent} are incomplete, because `deontic invert --sets` did not "
            "finish. Run that command again."
        )
    if not splits:
        return None
    return Corpus(
        name=f"derived/{folder.name}",
        description=f"The {folder.name} set of a corpus of norms and actions",
        credit="the authors of that corpus; derived as in Kiehne et al. 2022",
        licence="That of the corpus that it was derived from",
        fields=PAIR_FIELDS,
        splits={
            split: [CorpusFile((str(split_file(Path(folder.name), split)),), root=folder.parent)]
            for split in splits
        },
        read=_read,
    )


def _read(files: Sequence[Path], split: str) -> Iterator[Record]:
    for pair in read_pairs(files[0], labelled=True):
        yield {
            "id": str(pair.row.cells.get("id", "")),
            "norm": pair.norm,
            "action": pair.action,
            "label": pair.label,
        }
