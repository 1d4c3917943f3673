"""The inverter that the flags ask for."""

import argparse
from typing import TYPE_CHECKING

from deontic_jax.cli.terminal import note

if TYPE_CHECKING:
    from deontic_jax.inverting.inverter import Inverter


def load_inverter(args: argparse.Namespace) -> "Inverter":
    from deontic_jax.inverting.inverter import Inverter
    from deontic_jax.norms.pools import built_in_pools

    pools = built_in_pools() if args.built_in_phrases else None
    return Inverter(args.model, seed=args.seed, pools=pools)


def note_writers(args: argparse.Namespace, inverter: "Inverter") -> None:
    if args.model:
        generated, fallen_back = inverter.written["generator"], inverter.written["grammar"]
        note(
            f"Sentences by the generator: {generated}. By grammar, where it failed: {fallen_back}."
        )
