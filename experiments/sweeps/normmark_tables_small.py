"""Tables 1 to 3 of Moghimifar et al. 2023 for two CPU cores, on one corpus.

    deontic sweep experiments/sweeps/normmark_tables_small.py --workdir runs/tables_small

Set DEONTIC_CORPUS=socialdial, and give another folder, for Mandarin. Three seeds for each row. The
four variants are those of our default.
"""

import _normmark_sweeps as sweeps
from _normmark import SmallScale


def get_sweep():
    return sweeps.tables_1_to_3(SmallScale(), variants_of="normmark")
