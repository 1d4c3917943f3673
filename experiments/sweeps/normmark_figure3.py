"""Figure 3 of Moghimifar et al. 2023 at the paper's scale, on DEONTIC_CORPUS or ldc_ccu.

    deontic sweep experiments/sweeps/normmark_figure3.py --workdir runs/figure3

The paper's recipe at each order and each window from 1 to 9, with three seeds.
"""

import _normmark_sweeps as sweeps
from _normmark import PAPER, PaperScale


def get_sweep():
    return sweeps.figure_3(PaperScale(), PAPER)
