"""The check on cues in section 4.2 of Kiehne et al. 2022: does a judgment give the label away?

    deontic sweep experiments/sweeps/cues.py --workdir runs/cues

18 runs, for accelerators. The paper names BERT and RoBERTa but no sizes, settings or seeds, so
these are its three such models at the settings of Table 11.
"""

from papers import kiehne

from deontic_jax import Point, Sweep

MODELS = ("BERT-base", "BERT-large", "RoBERTa-large")


def get_sweep():
    points = []
    for model in MODELS:
        config = kiehne.action(model, "anti", kiehne.WINNERS["anti"][model])
        for inputs in kiehne.CUE_INPUTS:
            for seed in range(3):
                config.data.inputs, config.seed = inputs, seed
                points.append(Point(config, row=f"{model}, {inputs}"))
    return Sweep(points, tables=[kiehne.cue_table(model) for model in MODELS], keep="none")
