"""BLEU-4 and ROUGE-L of written norms, beside those of plain concatenation."""

import re
import statistics
from collections.abc import Callable, Sequence

from deontic_jax.inverting.generator.triples import Triple
from deontic_jax.training.task import Evaluation

Write = Callable[[Sequence[str], Sequence[str]], list[str]]


def evaluate_triples(write: Write, triples: Sequence[Triple]) -> Evaluation:
    """A row that gets no norm is scored as an empty text."""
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
