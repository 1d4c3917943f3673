"""The flags that choose a judge's models."""

import argparse


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        help="a hub id, a model's folder, an export or a workdir (default: DeBERTa-v3 for NLI)",
    )
    parser.add_argument(
        "--labels",
        type=lambda text: text.split(","),
        metavar="A,B,C",
        help="the order of entailment, neutral and contradiction, if the model does not name them",
    )
    parser.add_argument(
        "--polarity", metavar="RUN", help="a polarity run, to give operators in place of the parser"
    )
