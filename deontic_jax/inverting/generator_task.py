"""Fine-tunes T5 or BART to write a norm from a judgment and a behavior (Kiehne et al. 2022)."""

import dataclasses
import functools
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import jax
import numpy as np
import optax
from ml_collections import ConfigDict

from deontic_jax.data.files import Source, read_rows
from deontic_jax.data.packing import Packer
from deontic_jax.data.rules_of_thumb import (
    agreed_rules,
    identity,
    in_tenths,
    story_norms,
    story_prohibitions,
    tenth_of,
)
from deontic_jax.errors import InputError
from deontic_jax.inverting.generator import Generator, NormModel, Triple, evaluate_triples, prompt
from deontic_jax.models.decoding import Search
from deontic_jax.models.layers import Params, parameter_shapes
from deontic_jax.models.seq2seq import Seq2Seq
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import analyze
from deontic_jax.norms.statement import Statement, Unreadable
from deontic_jax.pretrained.exporter import save_search
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.loader import build_model, load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer, Tokens
from deontic_jax.runs.stored import StoredModel, StoredRun
from deontic_jax.training.backbone import as_configured, backbone_is_trained
from deontic_jax.training.entry import Entry, Scoring, export_model
from deontic_jax.training.seen import with_unseen
from deontic_jax.training.splits import RowKind, by_norm, resolve_splits, rows_to_score
from deontic_jax.training.task import Average, Calibration, Evaluation, Predict

log = logging.getLogger(__name__)


class Example(NamedTuple):
    source: Tokens
    target: Tokens

    @property
    def longer(self) -> Tokens:
        return max(self, key=lambda tokens: len(tokens.ids))


class Batch(NamedTuple):
    """Packed rows, [rows, width], in which each target starts where its source does.

    The two are about as long, so one layout packs both tightly.
    """

    input_ids: np.ndarray
    attention_mask: np.ndarray
    position_ids: np.ndarray
    target_ids: np.ndarray
    target_mask: np.ndarray


class GeneratorTask:
    labels = ()

    def __init__(self, config: ConfigDict):
        if config.model.trainable_layers == 0:
            raise InputError("model.trainable_layers is 0, so nothing learns. Give -1 for all.")
        self._config, name = config, config.model.pretrained
        self._files = ModelFiles(name)
        model = as_configured(build_model(self._files), config)
        self._model = NormModel.of(model, name, config.model.num_beams)
        self._tokenizer = Tokenizer.load(name)
        self._splits = resolve_splits(config.data, TRIPLES)
        self.provenance = self._splits.provenance
        self.predict = self._model.generate
        self.examples, self.counts = self._training_set(self._splits.train)

    def initial_params(self) -> Params:
        return load_pretrained(self._config.model.pretrained)[1]

    def param_shapes(self) -> Params:
        return parameter_shapes(self._model.seq2seq)

    def learning_rate(self, path: str) -> float:
        is_trained = backbone_is_trained(path, self._config, self._model.seq2seq.config)
        return self._config.optimizer.learning_rate if is_trained else 0.0

    def size(self, example: Example) -> int:
        return len(example.longer.ids)

    def collator(self, capacity: int) -> Callable[[Sequence[Example]], Batch]:
        pack = Packer.fitted([self.size(example) for example in self.examples], capacity)

        def collate(examples: Sequence[Example]) -> Batch:
            layout = pack([example.longer for example in examples])
            ids, masks = np.zeros((2, 2, *layout.input_ids.shape), np.int32)
            for n, (example, (row, column)) in enumerate(
                zip(examples, layout.starts, strict=False)
            ):
                for side, tokens in enumerate(example):
                    span = side, row, slice(column, column + len(tokens.ids))
                    ids[span], masks[span] = tokens.ids, n + 1
            return Batch(ids[0], masks[0], layout.position_ids, ids[1], masks[1])

        return collate

    def loss(
        self, params: Params, batch: Batch, key: jax.Array, progress: jax.Array
    ) -> dict[str, Average]:
        """The cross-entropy of a target token."""
        logits = self._model.seq2seq.apply(
            {"params": params},
            **batch._asdict(),
            train=self._config.model.dropout,
            rngs={"dropout": key},
        )
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.target_ids)
        is_real = batch.target_mask > 0
        return {"loss": Average(losses.sum(where=is_real), is_real.sum())}

    def validate(self, predict: Predict) -> Evaluation:
        return self._evaluate(predict, self._splits.dev, self._config.data.max_dev_rows)

    def test(self, predict: Predict, calibration: Calibration) -> Evaluation | None:
        if not self._splits.test:
            return None
        return self._evaluate(predict, self._splits.test, self._config.data.max_test_rows)

    def save_assets(self, folder: Path) -> None:
        self._files.save_config(folder)
        self._tokenizer.save(folder)

    def _evaluate(self, predict: Predict, rows: list[Triple], max_rows: int) -> Evaluation:
        write = Generator(predict, self._model, self._tokenizer)
        return evaluate_triples(write, rows[: max_rows or None])

    def _training_set(self, train: list[Triple]) -> tuple[list[Example], dict[str, int]]:
        """A norm that is cut or misspelled would teach the model to drop words."""
        data, tokenizer = self._config.data, self._tokenizer
        max_length = min(data.max_length, self._model.seq2seq.config.max_length)
        texts = [prompt(t.judgment, t.behavior) for t in train], [t.norm for t in train]
        encoded = map(Example, *(tokenizer.encode(side, max_length=max_length) for side in texts))
        examples, counts = [], {"rows": len(train), "too_long": 0, "unspellable": 0}
        for example, *pair in zip(encoded, *texts, strict=True):
            if any(tokens.was_cut for tokens in example):
                counts["too_long"] += 1
            elif any(
                tokenizer.lost_characters(x, t.ids) for x, t in zip(pair, example, strict=True)
            ):
                counts["unspellable"] += 1
            else:
                examples.append(example)
        summary = (
            "Of {rows} rows, {too_long} longer than data.max_length and {unspellable} with "
            "characters that the tokenizer lacks are left out."
        ).format(**counts)
        if not examples:
            raise InputError(
                f"{data.train or data.corpus} has nothing to learn from. {summary} "
                "Raise the limit, or choose a BART model, which can spell any text."
            )
        log.info(summary)
        return examples, counts


def from_file(source: Source | str) -> list[Triple]:
    """Rows with all three columns, or with a norm alone, which the parser takes apart."""
    triples, unread = [], []
    for row in read_rows(source, ["norm"], ["judgment", "behavior"]):
        given = Triple(*map(row.text, Triple._fields))
        if all(given):
            triples.append(given)
        elif given.judgment or given.behavior:
            raise InputError(
                f"{row.where}: it has no {Triple._fields[given.index('')]}. "
                "Give a judgment, a behavior and a norm, or the norm alone."
            )
        elif statement := _analyzed(given.norm):
            triples.append(Triple(statement.judgment or "Do", _as_judged(statement), given.norm))
        else:
            unread.append(row.where)
    if not triples:
        raise InputError(
            f"{Source.of(source).name} has no row with a norm that can be read. `deontic parse` "
            "shows why; or add the columns judgment and behavior."
        )
    if unread:
        log.warning("%d row(s) state no norm and are left out, first %s.", len(unread), unread[0])
    return triples


def from_corpus() -> dict[str, list[Triple]]:
    """Social Chemistry, filtered as in the paper, without the norms that judges are scored on."""
    scored = story_norms("dev") | story_norms("test")
    agreed = (Triple(row["judgment"], row["behavior"], row["norm"]) for row in agreed_rules())
    triples = (*agreed, *_recovered_prohibitions())
    return in_tenths(
        (x for x in triples if all(x) and _identity(x) not in scored), lambda x: x.norm
    )


def _recovered_prohibitions() -> Iterator[Triple]:
    """For copies of Social Chemistry that lack its negative judgments' phrases.

    The judgment is the parser's but the behavior is the annotator's, so that the task is more
    than undoing our own inflection. The two must agree on where the negation is.
    """
    for row in story_prohibitions():
        statement = _analyzed(row["norm"])
        is_negated = bool(re.match(r"(not|never)\b", row["behavior"], re.IGNORECASE))
        expected = Operator.IMPERMISSIBLE, is_negated
        if statement and (statement.stance, statement.negated) == expected:
            yield Triple(statement.judgment, row["behavior"], row["norm"])


def _analyzed(norm: str) -> Statement | None:
    try:
        return analyze(norm)
    except Unreadable:
        return None


def _as_judged(statement: Statement) -> str:
    """The behavior with its negation, without which "It's wrong" would say the opposite."""
    if not statement.negated:
        return statement.behavior
    act = dataclasses.replace(statement, subject="").behavior
    return f"{statement.behavior.removesuffix(act)}not {act}"


def _identity(triple: Triple) -> int:
    return identity(triple.norm)


TRIPLES = RowKind(
    from_file,
    lambda name, wanted: from_corpus(),
    by_norm(_identity, tenth_of),
    marks=lambda triples: [[_identity(triple)] for triple in triples],
    values=tuple,
    noun="norms",
)


def _evaluate_stored(stored: StoredModel, scoring: Scoring) -> Evaluation:
    """A pretrained model has no data of its own, so it is scored on the corpus."""
    if stored.task or scoring.file:
        rows = rows_to_score(stored, scoring, TRIPLES)
    else:
        rows = from_corpus()[scoring.split][: scoring.max_rows or None]
    score = functools.partial(evaluate_triples, Generator.load(stored))
    return with_unseen(score, rows, stored, TRIPLES, is_own=not scoring.file)


def _export(run: StoredRun, folder: Path) -> dict[str, Any]:
    best, model = export_model(run, folder), cast(Seq2Seq, run.model)
    save_search(
        folder, model, Search(model.config.max_length, num_beams=run.config.model.num_beams)
    )
    return best


def _check_model(config: ConfigDict) -> None:
    name = config.model.pretrained
    NormModel.of(build_model(ModelFiles(name)), name, num_beams=1)


ENTRY = Entry(
    GeneratorTask, _evaluate_stored, _export, check_inputs=_check_model, parses_norms=True
)
