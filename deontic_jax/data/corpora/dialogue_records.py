"""Dialogues as flat records, which TFDS can store without TensorFlow."""

from deontic_jax.data.corpora.corpus import Record
from deontic_jax.data.dialogues import Dialogue, Turn

# One entry a turn in each list. A sequence cannot hold None, so "" stands for it.
DIALOGUE_FIELDS = {"id": str, "texts": list[str], "labels": list[str], "speakers": list[str]}


def to_record(dialogue: Dialogue) -> Record:
    return {
        "id": dialogue.id,
        "texts": [turn.text for turn in dialogue.turns],
        "labels": [turn.label or "" for turn in dialogue.turns],
        "speakers": [turn.speaker or "" for turn in dialogue.turns],
    }


def from_record(record: Record) -> Dialogue:
    columns = zip(record["texts"], record["labels"], record["speakers"], strict=True)
    turns = (Turn(text, label or None, speaker or None) for text, label, speaker in columns)
    return Dialogue(record["id"], tuple(turns))
