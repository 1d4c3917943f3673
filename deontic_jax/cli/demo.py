"""See the three tools at work on small bundled samples, all model-written."""

import argparse
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deontic_jax.cli.output import print_table
from deontic_jax.cli.terminal import note
from deontic_jax.data.cache import cache_dir
from deontic_jax.data.dialogues import read_dialogues
from deontic_jax.data.files import read_rows
from deontic_jax.data.samples import sample_path
from deontic_jax.runs.storage import AnyPath, open_path, write_text

if TYPE_CHECKING:
    from deontic_jax import Rule

_TEST_STRIDE = 7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="the entailment model (default: DeBERTa-v3 for NLI)")
    parser.add_argument("--encoder", help="NormMark's encoder (default: all-MiniLM-L6-v2)")
    parser.add_argument("--workdir", metavar="DIR", help="keep NormMark and its report here")


def run(args: argparse.Namespace) -> None:
    from deontic_jax import read_rulebook

    note("The first run downloads two pretrained models, about 470 MB.")
    rules = read_rulebook(sample_path("house_rules.md"))
    _show_judging(rules, args.model)
    _show_inverting([rule.whole for rule in rules])
    with tempfile.TemporaryDirectory() as scratch:
        workdir = args.workdir or str(Path(scratch, "demo"))
        _show_tagging(args.encoder, workdir)
        _show_report(open_path(workdir), is_kept=bool(args.workdir))


def _show_judging(rules: list["Rule"], model: str | None) -> None:
    from deontic_jax import Judge

    readings = ({"norm": rule.norm, **vars(rule.reading)} for rule in rules)
    columns = "norm operator behavior who when unless"
    _show("deontic parse: the rules of a shared house", readings, columns)
    actions = [
        row.text("action") for row in read_rows(sample_path("house_actions.csv"), ["action"])
    ]
    verdicts = (
        vars(verdict) for found in Judge(model).rulebook(rules, actions) for verdict in found
    )
    _show("deontic judge: actions, by those rules", verdicts, "action norm p_comply verdict")


def _show_inverting(norms: list[str]) -> None:
    from deontic_jax import Inverter
    from deontic_jax.norms.pools import built_in_pools

    inversions = map(vars, Inverter(pools=built_in_pools()).norms(norms))
    _show("deontic invert: the same rules, reversed and relaxed", inversions, "norm anti optional")


def _show_tagging(encoder: str | None, workdir: str) -> None:
    from deontic_jax import Tagger, default_config, train

    _heading("deontic train: NormMark on the sample dialogues")
    config = default_config("normmark")
    config.model.pretrained = encoder or config.model.pretrained
    config.data.train, config.data.test = _train_and_test()
    config.training.steps = 100
    train(config, workdir)

    turns = next(read_dialogues(sample_path("new_dialogue.jsonl"))).turns
    tagged = (
        {**vars(turn), "predicted": tag.predicted, "p": max(tag.probs.values())}
        for turn, tag in zip(turns, Tagger(workdir)(turns), strict=True)
    )
    _show("deontic tag: a dialogue that it has not seen", tagged, "speaker text predicted p")


def _show_report(workdir: AnyPath, is_kept: bool) -> None:
    from deontic_jax.reporting.files import write_report
    from deontic_jax.reporting.study import read_studies

    _heading("deontic report: that run's scores, curves and errors")
    page = write_report(read_studies([workdir]), workdir if is_kept else _cache(), "report/")
    print("Open", page.absolute().as_uri())


def _train_and_test() -> tuple[str, str]:
    """Holds out some sample dialogues for the report, in files that outlive a kept run."""
    lines = sample_path("dialogues.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    test, folder = lines[::_TEST_STRIDE], _cache()
    write_text(folder, "train.jsonl", "".join(line for line in lines if line not in test))
    write_text(folder, "test.jsonl", "".join(test))
    return str(folder / "train.jsonl"), str(folder / "test.jsonl")


def _cache() -> Path:
    return cache_dir() / "demo"


def _show(heading: str, rows: Iterable[Mapping[str, Any]], columns: str) -> None:
    _heading(heading)
    shown = ({name: row[name] for name in columns.split()} for row in rows)
    print_table(shown)


def _heading(text: str) -> None:
    print(f"\n== {text}\n", flush=True)
