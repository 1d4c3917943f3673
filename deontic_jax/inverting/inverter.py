"""A norm's contrary and its optional counterpart (Kiehne, Kroll and Balke 2022, section 4.2)."""

import dataclasses
import itertools
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from deontic_jax.data.chunks import chunks
from deontic_jax.data.files.rows import given_text, plain_text
from deontic_jax.inverting.pools import default_pools
from deontic_jax.judging.parsing import lazy_settle
from deontic_jax.norms.child_safety import protects_children
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Reading, analyze, reading_of, restated
from deontic_jax.norms.pools import Pools, Wording, built_in_pools
from deontic_jax.norms.rewriting import detached, rewrite, says, suits
from deontic_jax.norms.statement import Statement, Unreadable

log = logging.getLogger(__name__)

Generate = Callable[[Sequence[str], Sequence[str]], Sequence[str]]
"""From judgments and behaviors to norms."""

_NORMS_AT_A_TIME = 256
_PHRASES_TRIED = 3
_NEVER_INVERTED = "not inverted: it guards children from sexual abuse"


@dataclasses.dataclass(frozen=True)
class Inversion:
    """`operator` is that of `norm`. Where `anti` or `optional` is None, `problem` says why."""

    norm: str
    operator: Operator | None = None
    anti: str | None = None
    optional: str | None = None
    problem: str | None = None


class _Goal(NamedTuple):
    """One sentence to write."""

    norm: str
    statement: Statement
    operator: Operator


class Inverter:
    """Rewrites norms under other operators, and reads each result back to check it.

    What it writes for a norm depends on the model, the seed, the pools and that norm alone.

    Args:
        model: The workdir of a `generator` run, or a function from judgments and behaviors to
            norms. Without one, and wherever it fails the check, norms are rewritten by grammar.
        seed: Chooses the judgment phrases.
        pools: By default Social Chemistry's phrases if it is on disk, else the built-in ones.
        dtype: Of a generator's products: "float32", "bfloat16", or "auto" for the faster.

    Attributes:
        written: How many sentences so far came from the "generator", and from the "grammar".
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Generate | None = None,
        *,
        seed: int = 0,
        pools: Pools | None = None,
        dtype: str = "auto",
    ):
        self._generate = (
            model if model is None or callable(model) else _load_generator(model, dtype)
        )
        self._settle = lazy_settle()
        self.seed = seed
        self.pools = pools or default_pools()
        self.written: Counter[str] = Counter()
        log.info("Judgment phrases: %d from %s.", len(self.pools.weights), self.pools.origin)

    def __call__(self, norm: str) -> Inversion:
        return next(self.norms([norm]))

    def norms(self, norms: Iterable[str]) -> Iterator[Inversion]:
        """One inversion for each norm, in order."""
        if isinstance(norms, str):
            raise TypeError("Give a list of norms, not a string.")
        given = (given_text(norm, "Inverter", "norm") for norm in norms)
        for chunk in chunks(given, _NORMS_AT_A_TIME):
            plain = {norm: plain_text(norm) for norm in chunk}
            texts = list(dict.fromkeys(plain.values()))
            inverted = self._invert([(text, self._statements(text)) for text in texts])
            inversions = dict(zip(texts, inverted, strict=True))
            yield from (dataclasses.replace(inversions[plain[norm]], norm=norm) for norm in chunk)

    def rules(self, rules: Iterable[tuple[str, Reading]]) -> Iterator[Inversion]:
        """One inversion for each rule of a document, given as its text and its reading.

        The sentences are written from the reading, since a bullet is no sentence by itself.
        """
        for chunk in chunks(rules, _NORMS_AT_A_TIME):
            yield from self._invert([(norm, _restated(reading)) for norm, reading in chunk])

    def _statements(self, norm: str) -> list[Statement] | Unreadable:
        """The norm in its own words, and then as its parts say it, should those not read back."""
        try:
            statement = analyze(norm, self._settle)
        except Unreadable as problem:
            return problem
        again = _restated(reading_of(statement))
        return [statement, *(again if isinstance(again, list) else [])]

    def _invert(self, norms: list[tuple[str, list[Statement] | Unreadable]]) -> list[Inversion]:
        goals = {
            (at, operator): [_Goal(norm, detached(each, operator), operator) for each in statements]
            for at, (norm, statements) in enumerate(norms)
            if isinstance(statements, list) and not protects_children(statements[0], norm)
            for operator in (_contrary(statements[0]), Operator.OPTIONAL)
        }
        firsts = list(dict.fromkeys(each[0] for each in goals.values()))
        generated = self._by_generator(self._generate, firsts) if self._generate else {}
        self.written["generator"] += len(generated)
        texts = {}
        for key, ways in goals.items():
            texts[key] = generated.get(ways[0]) or next(
                filter(None, map(self._by_grammar, ways)), None
            )
            self.written["grammar"] += bool(texts[key]) and ways[0] not in generated

        inversions = []
        for at, (norm, statements) in enumerate(norms):
            if isinstance(statements, Unreadable):
                inversions.append(Inversion(norm, problem=str(statements)))
            elif (at, Operator.OPTIONAL) not in goals:
                inversions.append(Inversion(norm, statements[0].operator, problem=_NEVER_INVERTED))
            else:
                anti, optional = texts[at, _contrary(statements[0])], texts[at, Operator.OPTIONAL]
                inversions.append(_inversion(norm, statements[0], anti, optional))
        return inversions

    def _by_generator(self, generate: Generate, goals: list[_Goal]) -> dict[_Goal, str]:
        """One batch for each round of phrases, holding the goals that are still open."""
        texts: dict[_Goal, str] = {}
        phrases = {goal: self._wordings(goal, self.pools) for goal in goals}
        for _ in range(_PHRASES_TRIED):
            batch = {g: w for g in goals if g not in texts and (w := next(phrases[g], None))}
            if not batch:
                break
            judgments = [wording.judgment for wording in batch.values()]
            outputs = generate(judgments, [goal.statement.behavior for goal in batch])
            for goal, text in zip(batch, outputs, strict=True):
                if says(text, goal.statement, goal.operator):
                    texts[goal] = text
        return texts

    def _by_grammar(self, goal: _Goal) -> str | None:
        drawn = itertools.islice(self._wordings(goal, self.pools), _PHRASES_TRIED)
        # The built-in pools have a phrase for every shape of norm, which a corpus's may lack.
        for wording in itertools.chain(drawn, self._wordings(goal, built_in_pools())):
            text = rewrite(goal.statement, wording)
            if says(text, goal.statement, goal.operator):
                return text
        return None

    def _wordings(self, goal: _Goal, pools: Pools) -> Iterator[Wording]:
        for wording in pools.draw(goal.operator, f"{self.seed} {goal.norm}"):
            if suits(goal.statement, wording):
                yield wording


def _restated(reading: Reading) -> list[Statement] | Unreadable:
    try:
        return [restated(reading)]
    except Unreadable as problem:
        return problem


def _contrary(statement: Statement) -> Operator:
    """OB p becomes OB ¬p, which is IM p, and the reverse. OP ¬p is still OP p."""
    return statement.operator.of_negated_behavior()


def _inversion(
    norm: str, statement: Statement, anti: str | None, optional: str | None
) -> Inversion:
    if statement.operator is Operator.OPTIONAL:
        problem = "already optional, so it has no single contrary"
        return Inversion(norm, statement.operator, None, optional or norm, problem)
    missing = " or ".join(n for n, text in (("contrary", anti), ("optional", optional)) if not text)
    failure = f'no {missing} form reads back with the same behavior ("{statement.behavior}")'
    return Inversion(norm, statement.operator, anti, optional, failure if missing else None)


def _load_generator(model: str | os.PathLike[str], dtype: str) -> Generate:
    from deontic_jax.inverting.generator import Generator  # Imports JAX.
    from deontic_jax.runs.stored import open_model

    return Generator.load(open_model(model).in_dtype(dtype))
