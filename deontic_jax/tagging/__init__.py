"""Tagging the turns of dialogues: `Tagger`, NormMark, and its baselines.

A tagger is an encoder and a head (model.py), which a `Method` hands to the one task (task.py).
To add one, write a module that defines `METHOD` and `ENTRY` as baselines/bert.py does, a config of
its name in configs/, and a row below.
"""

# Each tagger's module in this package, which is imported only when it is used.
TAGGERS = {
    "normmark": "normmark",
    "tfidf": "baselines.tfidf",
    "probe": "baselines.probe",
    "selftrained": "baselines.selftrained",
    "lstm": "baselines.lstm",
    "bert": "baselines.bert",
    "wsvae": "baselines.wsvae",
    "setfit": "baselines.setfit",
    "prompted": "baselines.prompted",
    "remote": "baselines.remote",
}
