"""Our default NormMark with and without unlabelled turns, for two CPU cores.

    deontic sweep experiments/sweeps/normmark_unlabelled_small.py --workdir runs/unlabelled_small

The folder of normmark_tables_small.py already holds half of the runs, and may be given instead.
"""

import _normmark_sweeps as sweeps
from _normmark import SmallScale


def get_sweep():
    return sweeps.unlabelled(SmallScale(), {"NormMark, our default": "normmark"})
