"""SocialDial (Zhan et al. 2023): Mandarin dialogues, each with at most one turn tagged."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deontic_jax.data.corpora.corpus import (
    DIALOGUE_FIELDS,
    SPLITS,
    Corpus,
    Record,
    split_of,
    to_record,
)
from deontic_jax.data.corpora.sources import CorpusFile
from deontic_jax.data.dialogues import Dialogue, Turn
from deontic_jax.data.files import Row, read_rows
from deontic_jax.errors import InputError

_FILE = "human_dialogue_data.json"
_SOURCE = CorpusFile(
    patterns=(f"socialdial/{_FILE}", f"SocialDial/{_FILE}"),
    url=f"https://raw.githubusercontent.com/zhanhl316/SocialDial/0fde471/{_FILE}",
    sha256="2c0e36984550f57ed942be848ca8cb91ffdbf1f0ca74a24740507c47e14a7f23",
)
_LABELS = {
    "apology": "apology",
    "criticism": "criticism",
    "greetings": "greeting",
    "persuasion": "persuasion",
    "request": "request",
}
_TAGGED = ("adherence", "violation")
_DISTINCTIVE_CHARACTERS = 10  # Shorter turns recur by chance in unrelated dialogues.


def scenes(dialogues: Sequence[Dialogue]) -> dict[str, str]:
    """From each dialogue's id to the smallest id in its scene.

    Many dialogues are one scene with different endings. Those that share a distinctive turn,
    directly or through others, are joined, so that no split tests on another's turns.
    """
    parents = {dialogue.id: dialogue.id for dialogue in dialogues}

    def root(key: str) -> str:
        while parents[key] != key:
            key = parents[key]
        return key

    first_seen_in: dict[str, str] = {}
    for dialogue in dialogues:
        for turn in dialogue.turns:
            if len(turn.text) >= _DISTINCTIVE_CHARACTERS:
                other = first_seen_in.setdefault(turn.text, dialogue.id)
                smaller, larger = sorted((root(other), root(dialogue.id)), key=int)
                parents[larger] = smaller
    return {key: root(key) for key in parents}


def _dialogue(row: Row) -> Dialogue:
    try:
        label = _LABELS[row.cells["Norm Rule"]["norm_type"]]
        turns = tuple(
            Turn(turn["Utterance"].strip(), label if turn["Violation Tag"] in _TAGGED else "none")
            for turn in row.cells["Dialogue"]
        )
        return Dialogue(str(int(row.text("ID"))), turns)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{row.where}: this is not a SocialDial dialogue ({error!r}). It needs a numeric ID, "
            f"a norm_type among {', '.join(_LABELS)}, and turns with Utterance and Violation Tag."
        ) from error


def _read(files: Sequence[Path], split: str) -> Iterator[Record]:
    dialogues = [_dialogue(row) for row in read_rows(files[0], ("ID", "Norm Rule", "Dialogue"))]
    scene_of = scenes(dialogues)
    return (to_record(each) for each in dialogues if split_of(scene_of[each.id]) == split)


CORPORA = (
    Corpus(
        name="socialdial",
        description="Mandarin dialogues with five norm categories",
        credit="Zhan et al. 2023",
        licence="none stated",
        fields=DIALOGUE_FIELDS,
        splits={split: [_SOURCE] for split in SPLITS},
        read=_read,
    ),
)
