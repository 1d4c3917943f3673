"""List the published corpora, or download and prepare those named."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.options import add_output_options
from deontic_jax.cli.output import write_rows
from deontic_jax.cli.terminal import note

if TYPE_CHECKING:
    from deontic_jax.data.corpora.corpus import Corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="a corpus, or the folder of a derived set, to prepare; with none, list the corpora",
    )
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    from deontic_jax.data.corpora import CORPORA, find_corpus

    if args.names:
        corpora = [find_corpus(name) for name in args.names]  # Refuse a typo before any download.
        write_rows([row for corpus in corpora for row in _prepare(corpus)], args)
    else:
        write_rows([_describe(corpus) for corpus in CORPORA.values()], args)


def _describe(corpus: "Corpus") -> dict[str, Any]:
    return {
        "name": corpus.name,
        "description": f"{corpus.description} ({corpus.credit})",
        "licence": corpus.licence,
        "source": corpus.origin(),
        "prepared": ", ".join(filter(corpus.is_prepared, corpus.splits)) or "no",
    }


def _prepare(corpus: "Corpus") -> Iterator[dict[str, Any]]:
    from deontic_jax.data.corpora import is_dialogue_corpus
    from deontic_jax.data.corpora.builder import prepare

    unit = "dialogues" if is_dialogue_corpus(corpus.name) else "rows"
    obtainable = list(filter(corpus.is_obtainable, corpus.splits))
    for split in corpus.splits:
        if obtainable and split not in obtainable:
            note(f"Skipping {corpus.name} {split}: its file is not under DEONTIC_DATA.")
            continue
        note(f"Preparing {corpus.name} {split}")
        size = prepare(corpus, split).info.splits[split].num_examples
        yield {"name": corpus.name, "split": split, "size": size, "unit": unit}
