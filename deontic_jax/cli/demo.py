"""See the tools at work on small bundled samples, all model-written."""

import argparse

from deontic_jax.cli.output import note, write_rows
from deontic_jax.data.files import read_rows
from deontic_jax.data.samples import sample_path

_TABLE = argparse.Namespace(format="table", output=None)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="the entailment model (default: DeBERTa-v3 for NLI)")


def run(args: argparse.Namespace) -> None:
    note("The first run downloads two pretrained models, about 460 MB.")
    _show_judging(args.model)


def _show_judging(model: str | None) -> None:
    from deontic_jax import Judge, parse

    norms, actions = _column("vegan_rulebook.csv", "norm"), _column("vegan_actions.csv", "action")
    note("\nThe rulebook of a vegan household, as the parser reads it (deontic parse):\n")
    readings = {norm: parse(norm, model=model) for norm in norms}
    write_rows(
        ({"norm": n, "operator": r.operator, "behavior": r.behavior} for n, r in readings.items()),
        _TABLE,
    )
    note("\nActions judged by that rulebook (deontic judge --norms):\n")
    verdicts = [verdict for found in Judge(model).rulebook(norms, actions) for verdict in found]
    shown = ("action", "norm", "p_comply", "verdict")
    write_rows(({name: getattr(v, name) for name in shown} for v in verdicts), _TABLE)


def _column(sample: str, name: str) -> list[str]:
    return [row.text(name) for row in read_rows(sample_path(sample), [name])]
