"""BART-large by the recipe of Kiehne et al. 2022, who report a BLEU-4 of 90.00.

    deontic train --config experiments/configs/generator_paper.py --workdir runs/generator

It wants an accelerator and the whole of Social Chemistry.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "sweeps"))

import _kiehne as paper


def get_config():
    return paper.generator("BART-large", paper.GENERATOR_WINNERS["BART-large"])
