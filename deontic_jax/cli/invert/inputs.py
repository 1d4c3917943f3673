"""The files that `deontic invert` reads besides FILE."""

import argparse
from pathlib import Path

from deontic_jax.cli.options import source
from deontic_jax.data.corpora.corpus import SPLITS
from deontic_jax.data.corpora.derived import split_file
from deontic_jax.data.files import Source, read_rows
from deontic_jax.errors import InputError
from deontic_jax.paths import user_path


def input_files(args: argparse.Namespace) -> list[str | Path]:
    """Every file that the flags name, with those in the folder of a derived set."""
    named = [args.file, args.only, args.leave_out, args.audit, args.predictions]
    folders = [user_path(name) for name in (args.corpus, args.audit) if name]
    in_folders = [split_file(folder, split) for folder in folders for split in SPLITS]
    return [*filter(None, named), *in_folders]


def second_file(args: argparse.Namespace, path: str) -> Source:
    """A second file. It may name its columns as FILE does, or as we do."""
    mapped = source(args, path)
    if not mapped.columns or not Path(path).is_file():  # A pipe can be read only once.
        return mapped
    plain = Source(path, encoding=args.encoding)
    try:
        next(read_rows(plain, [tuple(mapped.columns.values())]))
    except InputError:
        return plain
    return mapped
