"""Run every point of a sweep, or list them.

FILE is a Python file that defines get_sweep(). --config.KEY=VALUE changes a key of every point.
The same command again resumes, and retries the points that failed.
"""

import argparse
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from deontic_jax.cli.options import add_input_options, add_output_options, config_changes, count
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.overwriting import protect_config, protect_inputs, protect_parts
from deontic_jax.cli.terminal import note
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path
from deontic_jax.runs.storage import open_path

_SHOWN = ("index", "row", "state", "dev", "name", "problem")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the sweep")
    parser.add_argument("--workdir", required=True, metavar="DIR", help="a folder or gs:// path")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--list", action="store_true", help="show each point's state; run nothing")
    only.add_argument(
        "--check", action="store_true", help="read the points' data and weights; run nothing"
    )
    parser.add_argument(
        "--devices", type=count, metavar="N", help="with --check: how many each point will have"
    )
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--index", type=count, metavar="I", help="only point I, counted from 0")
    part.add_argument(
        "--share", type=_share, default=(0, 1), metavar="K/N", help="every N-th point, from point K"
    )
    add_input_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.devices is not None and not (args.check and args.devices):
        raise InputError("--devices takes 1 or more, with --check. A point uses all that it sees.")
    changes = config_changes(args)
    protect_inputs(args)

    from deontic_jax.sweeps.folder import MANIFEST, stored_plan
    from deontic_jax.sweeps.reading import read_sweep
    from deontic_jax.sweeps.running import Runner, is_leader
    from deontic_jax.sweeps.worker import Worker

    folder = open_path(args.workdir)
    plan = read_sweep(args.file, changes, stored_plan(folder))
    protect_parts(*(user_path(args.workdir) / name for name in (MANIFEST, "runs", "failures")))
    for point in plan.points:
        protect_config(point.config)
    indices, worker = _indices(args, len(plan.points)), Worker(args.file)
    if args.check:
        from deontic_jax.sweeps.inputs import check_in_full

        write_rows(check_in_full(plan, folder, indices, args.devices or 1), args)
        return 0
    runner = Runner(plan, folder, worker)

    if not (args.list or is_leader()):
        runner.run(indices)
        return 128 + worker.stopped_by if worker.stopped_by else 0

    def rows() -> Iterator[dict[str, Any]]:  # Lazy, so that a bad --output fails first.
        if not args.list:
            runner.run(indices)
        for record in map(runner.record, indices):
            yield {name: record[name] for name in _SHOWN}

    write_rows(rows(), args)
    if worker.stopped_by:
        note("The sweep was stopped. The same command resumes it.")
        return 128 + worker.stopped_by
    if runner.failed:
        note(
            f"{len(runner.failed)} of {len(indices)} points failed. The same command retries them."
        )
        return 1
    if not args.list:
        note(f"For the tables, run: deontic report {shlex.quote(args.workdir)}")
    return 0


def _indices(args: argparse.Namespace, total: int) -> Sequence[int]:
    if args.index is None:
        return range(args.share[0], total, args.share[1])
    if args.index >= total:
        raise InputError(f"--index is {args.index}, and {args.file} has points 0 to {total - 1}.")
    return [args.index]


def _share(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or int(match[1]) >= int(match[2]):
        raise argparse.ArgumentTypeError(
            f"expected K/N with K from 0 to N-1, as in 0/4, not {text!r}"
        )
    return int(match[1]), int(match[2])
