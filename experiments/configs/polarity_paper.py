"""BERT-base from norm to operator, for which Kiehne et al. 2022 report about 98%.

    deontic train --config experiments/configs/polarity_paper.py --workdir runs/polarity

It wants an accelerator. The paper gives no setting for it; this is one from its grid.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "sweeps"))

import _kiehne as paper


def get_config():
    return paper.recipe("polarity", paper.CLASSIFIERS["BERT-base"], (32, 3e-5))
