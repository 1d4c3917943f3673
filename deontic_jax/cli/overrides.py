"""The flags that change a config."""

import argparse
from collections.abc import Sequence

from deontic_jax.cli.options import source
from deontic_jax.errors import InputError


def config_changes(args: argparse.Namespace) -> dict[str, str]:
    """By dotted key, from `--config.KEY`, `--column` and `--encoding`."""
    columns = {f"data.columns.{name}": header for name, header in source(args, "").columns.items()}
    encoding = {"data.encoding": args.encoding} if args.encoding else {}
    return parse_overrides(args.overrides) | columns | encoding


def parse_overrides(flags: Sequence[str]) -> dict[str, str]:
    """Reads `--config.a.b=x` and `--config.a.b x`."""
    changes, rest = {}, iter(flags)
    for flag in rest:
        key, equals, value = flag.removeprefix("--config.").partition("=")
        if not flag.startswith("--config."):
            raise InputError(f"Unknown argument {flag}. Set a config key as --config.KEY=VALUE.")
        if not equals and (value := next(rest, "--")).startswith("--"):
            raise InputError(f"{flag} needs a value, as in {flag}=VALUE.")
        changes[key] = value
    return changes
