"""`deontic invert --sets`: writes the derived sets, and gives a row on each file."""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from deontic_jax.cli.invert.inputs import input_files, second_file
from deontic_jax.cli.invert.inverter import load_inverter, note_writers
from deontic_jax.cli.options import source
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.overwriting import refuse_overwriting
from deontic_jax.cli.terminal import note
from deontic_jax.data.corpora import find_corpus
from deontic_jax.data.corpora.corpus import SPLITS
from deontic_jax.data.corpora.derived import split_file
from deontic_jax.data.examples import examples_of_corpus, splits_of_file
from deontic_jax.data.files import read_rows
from deontic_jax.paths import user_path


def run_sets(args: argparse.Namespace) -> None:
    from deontic_jax.inverting.sets import set_files

    folder = user_path(args.sets)
    written = set_files(folder, [args.split] if args.split else SPLITS)
    refuse_overwriting("--sets", written, input_files(args))
    refuse_overwriting("--output", [args.output], set_files(folder, SPLITS))
    write_rows(_sets(args, folder), args)


def _sets(args: argparse.Namespace, folder: Path) -> Iterator[Mapping[str, Any]]:
    from deontic_jax.inverting.sets import derive_sets, write_sets

    if args.corpus is None:
        splits = splits_of_file(source(args, args.file), args.split)
    else:
        names = [args.split] if args.split else find_corpus(args.corpus).splits
        splits = {split: examples_of_corpus(args.corpus, split) for split in names}
    only = None if args.only is None else _listed_norms(args, args.only)
    leave_out = [] if args.leave_out is None else _listed_norms(args, args.leave_out)
    share = 1.0 if args.share is None else args.share

    inverter = load_inverter(args)
    derived = derive_sets(splits, inverter, only=only, share=share, leave_out=leave_out)
    write_sets(derived, folder)
    note_writers(args, inverter)
    if any(rows.problems for rows in derived.values()):
        note(f"The rows that were left out are in {folder / 'problems'}.")
    for split, rows in derived.items():
        for name, content in rows.sets.items():
            reasons = rows.left_out(name)
            yield {
                "file": str(split_file(folder / name, split)),
                "rows": len(content),
                "rewritten": sum(row["variant"] != "original" for row in content),
                "left_out": reasons.total(),
                "reasons": dict(reasons.most_common()),
            }


def _listed_norms(args: argparse.Namespace, path: str) -> list[str]:
    rows = read_rows(second_file(args, path), ["norm"])
    return [norm for row in rows if (norm := row.text("norm"))]
