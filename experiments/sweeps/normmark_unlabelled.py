"""With and without unlabelled turns at the paper's scale, on DEONTIC_CORPUS or ldc_ccu.

    deontic sweep experiments/sweeps/normmark_unlabelled.py --workdir runs/unlabelled

The folder of normmark_tables.py already holds half of the runs, and may be given instead.
"""

import _normmark_sweeps as sweeps
from _normmark import PAPER, PaperScale


def get_sweep():
    tasks = {"NormMark, our default": "normmark", "NormMark, paper's recipe": PAPER}
    return sweeps.unlabelled(PaperScale(), tasks | {"WS-VAE-BERT": "wsvae"})
