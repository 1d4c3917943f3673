"""Social norms in text: judge actions against a norm, invert norms, and tag dialogues."""

import argparse
import errno
import os
import sys
from collections.abc import Sequence

from deontic_jax.cli import (
    agreement,
    data,
    demo,
    evaluate,
    export,
    invert,
    judge,
    parse,
    report,
    sweep,
    tag,
    train,
)
from deontic_jax.cli.overwriting import output_guarded
from deontic_jax.cli.terminal import Parser, checked_stdout, log_as_notes, note, note_crash
from deontic_jax.data.cache import cache_dir
from deontic_jax.errors import InputError

# Each has a docstring, `add_arguments(parser)` and `run(args)`, and imports JAX only in `run`.
# That may return an exit status.
COMMANDS = {
    "demo": demo,
    "parse": parse,
    "judge": judge,
    "invert": invert,
    "tag": tag,
    "train": train,
    "evaluate": evaluate,
    "export": export,
    "sweep": sweep,
    "report": report,
    "data": data,
    "agreement": agreement,
}


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="deontic", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        text = module.__doc__ or ""
        command = commands.add_parser(
            name, help=text.partition("\n")[0], description=text, allow_abbrev=False
        )
        module.add_arguments(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    name = "deontic"
    try:
        with checked_stdout():
            args = _arguments(argv)
            name = f"deontic {args.command}"
            os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_dir() / "compiled"))
            with log_as_notes(), output_guarded(args):
                return COMMANDS[args.command].run(args) or 0
        return 0  # The reader of standard output, such as `head`, has had enough.
    except InputError as error:
        note(f"{name}: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            place = error.filename or "a file in TMPDIR or the cache"
            note(f"{name}: Cannot write {place}: {error.strerror}. Make room, and run it again.")
            return 2
        sys.excepthook = note_crash
        raise


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = build_parser()
    args, extra = parser.parse_known_args(argv)
    if extra and args.command not in ("train", "sweep"):  # Only a config knows its --config.KEYs.
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    args.overrides = extra
    return args
