"""Tables 1 to 3 of Moghimifar et al. 2023 at the paper's scale, on DEONTIC_CORPUS or ldc_ccu.

    deontic sweep experiments/sweeps/normmark_tables.py --workdir runs/tables

Three rates and three seeds for each row. The four variants are those of the paper's recipe.
"""

import _normmark_sweeps as sweeps
from _normmark import PAPER, PaperScale


def get_sweep():
    return sweeps.tables_1_to_3(PaperScale(), variants_of=PAPER)
