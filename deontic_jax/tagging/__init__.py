"""Tagging the turns of dialogues: `Tagger`, NormMark, and its baselines."""

# Each tagger's module in this package, which is imported only when it is used.
TAGGERS = {
    "normmark": "normmark",
    "tfidf": "baselines.tfidf",
    "probe": "baselines.probe",
    "lstm": "baselines.lstm",
    "bert": "baselines.bert",
    "wsvae": "baselines.wsvae",
    "setfit": "baselines.setfit",
    "prompted": "baselines.prompted",
    "remote": "baselines.remote",
}
