"""Train a model from a config into a workdir.

Any key can be set as --config.KEY=VALUE, such as --config.training.epochs=2 or
--config.data.train=mine.csv. The same command again resumes the run.
"""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

from deontic_jax.cli.evaluate import score_rows
from deontic_jax.cli.options import add_input_options, add_output_options, source
from deontic_jax.cli.output import note, write_rows
from deontic_jax.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", required=True, help="a task's name, or a Python file that defines get_config()"
    )
    parser.add_argument("--workdir", required=True, metavar="DIR", help="the folder for the run")
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    changes = parse_overrides(args.overrides)
    changes |= {f"data.columns.{name}": header for name, header in source(args, "").columns.items()}
    if args.encoding:
        changes["data.encoding"] = args.encoding

    from deontic_jax.tasks.config import overridden
    from deontic_jax.tasks.registry import read_config, train

    config = overridden(read_config(args.config), changes)

    def scores() -> Iterator[dict[str, Any]]:  # Lazy, so that a bad --output fails first.
        results = train(config, args.workdir)
        for split in ("dev", "test"):
            yield from score_rows(split, results[split] or {}, results["counts"][split])

    write_rows(scores(), args)
    note(f"The run is in {args.workdir}.")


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
