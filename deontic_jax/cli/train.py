"""Train a model from a config into a workdir.

Any key can be set as --config.KEY=VALUE, such as --config.training.epochs=2 or
--config.data.train=mine.csv. The same command again resumes the run.
"""

import argparse
import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.allocator import reuse_freed_memory
from deontic_jax.cli.options import add_input_options, add_output_options, config_changes, count
from deontic_jax.cli.output import output_format, score_rows, write_rows
from deontic_jax.cli.overwriting import protect_config, protect_run
from deontic_jax.cli.terminal import note
from deontic_jax.errors import InputError

if TYPE_CHECKING:
    from ml_collections import ConfigDict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", required=True, help="a task's name, or a Python file that defines get_config()"
    )
    parser.add_argument("--workdir", metavar="DIR", help="the run's folder, or a gs:// path")
    only = parser.add_mutually_exclusive_group()
    only.add_argument(
        "--dry-run",
        action="store_true",
        help="print the config, the parameter count and each device's memory; train nothing",
    )
    only.add_argument(
        "--check", action="store_true", help="read the config, data and weights; train nothing"
    )
    parser.add_argument(
        "--devices",
        type=count,
        metavar="N",
        help="with --dry-run or --check: how many to plan for",
    )
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    only_looks = args.dry_run or args.check
    if not (args.workdir or only_looks):
        raise InputError("Name a folder for the run with --workdir DIR.")
    if args.devices is not None and not (only_looks and args.devices):
        raise InputError(
            "--devices takes 1 or more, with --dry-run or --check. A run uses all that it sees."
        )
    changes = config_changes(args)

    reuse_freed_memory()

    from deontic_jax.api.tasks import read_config
    from deontic_jax.api.training import train
    from deontic_jax.configs.overrides import overridden
    from deontic_jax.training import hosts

    if not only_looks:
        hosts.join()
    # The other hosts must hear of a bad --output too, so this ends only once that is open.
    with contextlib.ExitStack() as checks:
        checks.enter_context(hosts.together())
        config = overridden(read_config(args.config), changes)
        _protect_inputs(config, args)

        def scores() -> Iterator[dict[str, Any]]:  # Lazy, so that a bad --output fails first.
            checks.close()
            results = train(config, args.workdir)
            for split in ("dev", "test"):
                yield from score_rows(split, results[split] or {}, results["counts"][split])

        if args.dry_run:
            write_rows(_plan(config, args), args)
        elif args.check:
            write_rows(_checked(config, args), args)
        elif hosts.is_first():
            write_rows(scores(), args)
            note(f"The run is in {args.workdir}.")
        else:
            list(scores())


def _protect_inputs(config: "ConfigDict", args: argparse.Namespace) -> None:
    from flax.traverse_util import flatten_dict

    protect_config(flatten_dict(config.to_dict(), sep="."))
    if args.workdir:
        protect_run(args.workdir)


def _checked(config: "ConfigDict", args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from deontic_jax.api.checking import Checker
    from deontic_jax.api.training import as_it_would_run
    from deontic_jax.runs import storage

    if args.workdir:
        storage.check_writable(storage.open_path(args.workdir))
    yield Checker(args.devices or 1)(as_it_would_run(config, args.workdir))


def _plan(config: "ConfigDict", args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    import jax
    from flax.traverse_util import flatten_dict

    from deontic_jax.api.training import dry_run

    plan = dry_run(config, args.workdir, args.devices or jax.local_device_count())
    plan["gib_per_device"] = {
        k: round(n / 2**30, 3) for k, n in plan.pop("bytes_per_device").items()
    }
    is_table = output_format(args) == "table"  # Which would show a rate of 3e-05 as 0.000.
    for key, value in flatten_dict(plan, sep=".").items():
        yield {"key": key, "value": str(value) if is_table else value}
