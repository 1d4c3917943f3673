"""NormMark, its zero variant and BERT by the paper's recipe, with a whole MiniLM tuned.

    deontic sweep experiments/sweeps/normmark_tuned_small.py --workdir runs/tuned_small

All three get every label, the same batches and the paper's rates, for 4 epochs in place of 50.
At our λ the unlabelled turns count for almost nothing, so they are left out to save time.
"""

from papers import moghimifar as paper

from deontic_jax import Sweep, Table

SHORT = {
    "model.pretrained": paper.MINILM,
    "optimizer.encoder_learning_rate": 1e-5,
    "optimizer.schedule": "constant",
    "optimizer.warmup": 0.0,
    "optimizer.clip_norm": 0.0,
    "training.batch_size": 8,
    "training.epochs": 4,
}
LABELS_ALONE = {"data.use_unlabelled": False}
PLAIN_BERT = {"model.encoding_dropout": 0.0, "model.hidden_size": 128}
METHODS = {
    paper.RECIPE: ("recipe", LABELS_ALONE),
    "NormMark zero": ("recipe", LABELS_ALONE | paper.VARIANTS["zero"]),
    "BERT": ("bert", paper.NO_AIDS | paper.PLAIN_POOLING | PLAIN_BERT),
}


def get_sweep():
    points = []
    for row, (task, changes) in METHODS.items():
        config = paper.full_config(task, "persuasion_for_good", budget=0)
        points += paper.row_points(row, config, SHORT | changes, seeds=(0,))
    return Sweep(points, [Table("The paper's recipe with a tuned encoder", paper.SCORES)])
