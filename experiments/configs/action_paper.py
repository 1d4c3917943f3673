"""DistilBERT on Moral Stories by the recipe of Kiehne et al. 2022, who report 78.0.

    deontic train --config experiments/configs/action_paper.py --workdir runs/action

It wants an accelerator. For a row of Table 6, add --config.data.corpus=contrastive/conflicting.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "sweeps"))

import _kiehne as paper


def get_config():
    return paper.action("DistilBERT", "original", paper.WINNERS["original"]["DistilBERT"])
