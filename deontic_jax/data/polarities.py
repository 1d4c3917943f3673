"""Norms labelled with their operator, from a user's file."""

import logging
from pathlib import Path
from typing import NamedTuple

from deontic_jax.data.files import Source, read_rows
from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError
from deontic_jax.norms.operators import Operator

log = logging.getLogger(__name__)

POLARITIES = (Operator.OBLIGATORY, Operator.IMPERMISSIBLE, Operator.OPTIONAL)


class LabelledNorm(NamedTuple):
    norm: str
    operator: Operator


def read_polarities(source: Source | str | Path) -> list[LabelledNorm]:
    """The columns `norm` and `operator`, as `deontic parse` writes them."""
    labelled, blank = [], []
    for row in read_rows(source, ["norm", "operator"]):
        norm, word = row.text("norm"), row.keyword("operator")
        if word and word not in POLARITIES:
            raise InputError(
                f"{row.where}: unknown operator {quoted(row.text('operator'))}. "
                f"Use one of {', '.join(POLARITIES)}."
            )
        if norm and word:
            labelled.append(LabelledNorm(norm, Operator(word)))
        else:
            blank.append(row.where)
    if not labelled:
        raise InputError(f"{Source.of(source).name} has no row with both a norm and an operator.")
    if blank:
        log.warning(
            "%d row(s) lack a norm or operator and are left out, first %s.", len(blank), blank[0]
        )
    return labelled
