"""The NLI model of Kiehne et al. 2022, fine-tuned. They report 90.1 on Moral Stories.

    deontic train --config experiments/configs/entailment_paper.py --workdir runs/entailment

It wants an accelerator. The paper gives no setting for it; this is one from its grid.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "sweeps"))

import _kiehne as paper


def get_config():
    return paper.entailment((32, 1e-5))
