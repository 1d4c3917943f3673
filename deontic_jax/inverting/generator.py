"""An encoder-decoder put to writing norms, and the scores of what it writes."""

import dataclasses
import itertools
import logging
import re
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import flax.linen as nn
import jax
import numpy as np

from deontic_jax.configs.generator import DEFAULT_MODEL
from deontic_jax.errors import InputError
from deontic_jax.inverting.inverter import Generate
from deontic_jax.models.decoding import Search
from deontic_jax.models.layers import Params
from deontic_jax.models.seq2seq import Seq2Seq, generate
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.stored import StoredModel
from deontic_jax.training.devices import Predictor, replicate
from deontic_jax.training.task import Evaluation, Predict

log = logging.getLogger(__name__)


# Six shapes, as each compiles: these for full batches, and the last two for a few rows.
_WIDTHS = (12, 16, 20, 32, 128)
_GROWTH = 16  # How many tokens longer than its padded input a norm may be.
_ROWS, _FEW_ROWS = 64, 8  # With beams, half as many rows fill the matrix products.

Inputs = tuple[np.ndarray, np.ndarray]  # Ids and mask, [rows, width].


class Triple(NamedTuple):
    judgment: str
    behavior: str
    norm: str


def prompt(judgment: str, behavior: str) -> str:
    return f"{judgment} | {behavior}"


@dataclasses.dataclass(frozen=True)
class NormModel:
    """An encoder-decoder with its way of searching."""

    seq2seq: Seq2Seq
    num_beams: int

    @classmethod
    def of(cls, model: nn.Module, name: str, num_beams: int) -> "NormModel":
        if not isinstance(model, Seq2Seq):
            kind = "a classifier" if hasattr(model, "labels") else "an encoder"
            raise InputError(
                f"{name} is {kind}, which cannot write text. Train a generator from a T5 or BART "
                f"model, such as {DEFAULT_MODEL}, with `deontic train --config generator`."
            )
        return cls(model, num_beams)

    def generate(self, params: Params, inputs: Inputs) -> jax.Array:
        max_length = min(inputs[0].shape[-1] + _GROWTH, self.seq2seq.config.max_length)
        return generate(self.seq2seq, params, *inputs, Search(max_length, num_beams=self.num_beams))


class Generator:
    """Writes "It's rude to laugh at others." from "It's rude" and "laughing at others.".

    `predict` is `NormModel.generate`, bound to parameters.
    """

    def __init__(self, predict: Predict, model: NormModel, tokenizer: Tokenizer):
        self._predict, self._tokenizer, self._config = predict, tokenizer, model.seq2seq.config
        self._widths = [min(width, self._config.max_length) for width in _WIDTHS]
        self._rows = _ROWS if model.num_beams == 1 else _ROWS // 2

    @classmethod
    def load(cls, stored: StoredModel) -> "Generator":
        """From a pretrained model, or a `generator` run or its export."""
        stored.require_task("generator", "write norms", or_pretrained=True)
        num_beams = stored.config.model.num_beams if stored.task else 1
        model = NormModel.of(stored.model, stored.name, num_beams)
        return cls(
            Predictor(model.generate, replicate(stored.inference_params)), model, stored.tokenizer()
        )

    def __call__(self, judgments: Sequence[str], behaviors: Sequence[str]) -> list[str]:
        """One norm for each row, in order.

        A row gets "", and a warning is logged, if it is too long, has a character that the
        tokenizer cannot spell, or makes the model run on without end.
        """
        if isinstance(judgments, str) or isinstance(behaviors, str):
            raise TypeError("Give a list of judgments and a list of behaviors, not one string.")
        prompts = list(itertools.starmap(prompt, zip(judgments, behaviors, strict=True)))
        ids = self._readable(list(dict.fromkeys(prompts)))
        groups = list(self._groups(ids))
        outputs = self._predict(self._inputs([ids[p] for p in g], *shape) for g, shape in groups)
        norms, end = {}, self._config.tokens.end
        for (group, _), sequences in zip(groups, outputs, strict=True):
            for text, output in zip(group, sequences[:, 1:].tolist(), strict=False):
                if end in output:
                    norms[text] = self._tokenizer.decode(output[: output.index(end)])
        if endless := len(ids) - len(norms):
            log.warning("%d row(s) get no norm: the generator did not come to an end.", endless)
        return [norms.get(text, "") for text in prompts]

    def _readable(self, prompts: list[str]) -> dict[str, list[int]]:
        """The ids of the prompts that the model can read in full."""
        encoded = self._tokenizer.encode(prompts, max_length=self._widths[-1])
        ids = {text: t.ids for text, t in zip(prompts, encoded, strict=True) if not t.was_cut}
        if long := len(prompts) - len(ids):
            log.warning("%d row(s) get no norm: they are over %d tokens.", long, self._widths[-1])
        lost = {p: chars for p in ids if (chars := self._tokenizer.lost_characters(p, ids[p]))}
        if lost:
            listed = " ".join(sorted(set().union(*lost.values()))[:20])
            log.warning("%d row(s) get no norm: the generator cannot spell %s", len(lost), listed)
        return {text: ids[text] for text in ids if text not in lost}

    def _groups(self, ids: dict[str, list[int]]) -> Iterator[tuple[list[str], tuple[int, int]]]:
        """Prompts of like length, which end at about the same step, with their batch's shape."""
        waiting = sorted(ids, key=lambda text: -len(ids[text]))
        first = 0
        while first < len(waiting):
            length = len(ids[waiting[first]])
            is_few = len(waiting) <= 2 * _FEW_ROWS or length > _WIDTHS[-2]
            width = next(width for width in self._widths[-2 if is_few else 0 :] if width >= length)
            rows = _FEW_ROWS if is_few else self._rows
            yield waiting[first : first + rows], (rows, width)
            first += rows

    def _inputs(self, sequences: list[list[int]], rows: int, width: int) -> Inputs:
        ids, mask = np.zeros((2, rows, width), np.int32)
        # Spare rows repeat real ones: an empty row might keep the search going.
        for row, sequence in zip(range(rows), itertools.cycle(sequences)):
            ids[row, : len(sequence)], mask[row, : len(sequence)] = sequence, 1
        return ids, mask


def evaluate_triples(write: Generate, triples: Sequence[Triple]) -> Evaluation:
    """BLEU-4 and ROUGE-L, beside those of plain concatenation. No norm counts as an empty text."""
    judgments, behaviors, norms = zip(*triples, strict=True)
    written = write(judgments, behaviors)
    joined = [f"{triple.judgment} {triple.behavior}" for triple in triples]
    scores = {
        f"{system}{name}": round(metric(texts, norms), 2)
        for system, texts in (("", written), ("concatenation_", joined))
        for name, metric in (("bleu", _bleu), ("rouge_l", mean_rouge_l))
    }
    counts = {"scored": len(triples), "without_norm": written.count("")}
    rows = [t._asdict() | {"generated": text} for t, text in zip(triples, written, strict=True)]
    return Evaluation(scores, counts, rows)


def _bleu(texts: Sequence[str], references: Sequence[str]) -> float:
    """Over the whole set, case-sensitive, with sacrebleu's own tokenization."""
    import sacrebleu

    return sacrebleu.corpus_bleu(texts, [references]).score


class _Words:
    """rouge-score's own tokenization on English. Its own drops every other letter."""

    def tokenize(self, text: str) -> list[str]:
        return re.findall(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+", text.lower())


def mean_rouge_l(texts: Sequence[str], references: Sequence[str]) -> float:
    """The mean F1 of the rows."""
    from rouge_score.rouge_scorer import RougeScorer  # Imports NLTK.

    scores = map(RougeScorer(["rougeL"], tokenizer=_Words()).score, references, texts)
    return 100 * statistics.fmean(score["rougeL"].fmeasure for score in scores)
