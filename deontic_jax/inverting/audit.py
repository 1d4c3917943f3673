"""Finds the rows of an anti set whose inversion failed, and what they cost a judge."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from deontic_jax.data.examples import Example
from deontic_jax.data.files import Row, Source, read_rows
from deontic_jax.data.files.rows import plain_text, quoted
from deontic_jax.data.pairs import read_label
from deontic_jax.errors import InputError
from deontic_jax.norms.comparison import Fault, fault_of
from deontic_jax.norms.operators import Operator
from deontic_jax.norms.parser import Settle, analyze
from deontic_jax.norms.statement import Unreadable

NOT_SWAPPED = "label not swapped"
FAILURES = (Fault.NOT_INVERTED, Fault.OPTIONAL, Fault.UNREADABLE, NOT_SWAPPED)
UNCHECKED = ("original unreadable", "original optional")


@dataclass(frozen=True)
class Finding:
    """`reason` is a `Fault`, `NOT_SWAPPED`, or says why the original left nothing to check.

    `id` is the anti row's, or else its number.
    """

    id: str
    original: str
    anti: str
    action: str
    reason: str

    @property
    def failed(self) -> bool:
        """Whether the row's label no longer follows from its norm."""
        return self.reason in FAILURES


@dataclass(frozen=True)
class Audit:
    """What an anti set was found to hold.

    Attributes:
        findings: One for each checked row that is not shown to be the contrary of its original.
        skipped: How many rows were left as they were on purpose, and so were not checked.
        without_anti: How many original rows have no row in the anti set.
    """

    findings: list[Finding]
    skipped: int
    without_anti: int


@dataclass(frozen=True)
class Tally:
    right: int
    rows: int


@dataclass(frozen=True)
class Accuracies:
    """`tallies` covers "all" the anti rows that were predicted, the "sound" and the "failed"."""

    tallies: dict[str, Tally]
    without_prediction: int


def audit(
    originals: Sequence[Example], antis: Sequence[Example], settle: Settle | None = None
) -> Audit:
    """Checks the norm of each anti row against its original's, and the label if both have one."""
    reason_for = functools.cache(functools.partial(_reason, settle=settle))
    by_id = all(example.id for example in (*originals, *antis))
    labels = defaultdict(set)  # Several, if a repeated row is labelled both ways.
    for example in originals:
        labels[_key(example, by_id), example.norm].add(example.label)
    unpaired = Counter((_key(example, by_id), example.norm) for example in originals)

    findings, skipped = [], 0
    partners = _partners(originals, antis, by_id)
    for number, (original, anti) in enumerate(zip(partners, antis, strict=True), 1):
        partner = _key(anti, by_id), original
        unpaired[partner] -= 1
        if anti.others.get("variant") == "original" and anti.norm == original:
            skipped += 1
            continue
        reason = reason_for(original, anti.norm)
        same_label = anti.label is not None and labels[partner] == {anti.label}
        # An optional norm has no contrary, so nothing says that its label must change.
        if same_label and reason not in (*FAILURES, UNCHECKED[1]):
            reason = NOT_SWAPPED
        if reason:
            row_id = anti.id or str(anti.number or number)
            findings.append(Finding(row_id, original, anti.norm, anti.action, reason))
    return Audit(findings, skipped, (+unpaired).total())


def _reason(original: str, anti: str, settle: Settle | None) -> str | None:
    try:
        inverted = analyze(anti, settle)
    except Unreadable:
        return Fault.UNREADABLE
    try:
        statement = analyze(original, settle)
    except Unreadable:
        return Fault.OPTIONAL if inverted.operator is Operator.OPTIONAL else UNCHECKED[0]
    if statement.operator is Operator.OPTIONAL and inverted.operator is not Operator.OPTIONAL:
        return UNCHECKED[1]
    return fault_of(statement, inverted)


def _key(example: Example, by_id: bool) -> tuple[str, str]:
    return example.id if by_id else "", " ".join(example.action.split())


def _partners(originals: Sequence[Example], antis: Sequence[Example], by_id: bool) -> list[str]:
    """The original norm of each anti row: the one it names, else by its id and its action."""
    key = functools.partial(_key, by_id=by_id)
    norms = defaultdict(list)
    for original in originals:
        norms[key(original)].append(original.norm)
    distinct = defaultdict(set, {shared: set(each) for shared, each in norms.items()})
    peers, seen = Counter(map(key, antis)), Counter[tuple[str, str]]()

    partners = []
    for place, anti in enumerate(antis):
        shared, named = key(anti), anti.others.get("original_norm")
        candidates = norms[shared]
        row = f"Row {anti.number or place + 1} of the anti set ({quoted(anti.action)})"
        if isinstance(named, str) and plain_text(named) in distinct[shared]:
            partners.append(plain_text(named))
        elif len(distinct[shared]) == 1:
            partners.append(candidates[0])
        elif len(candidates) == peers[shared]:
            partners.append(candidates[seen[shared]])
        elif candidates:
            raise InputError(f"{row} fits several original norms. Give both files an id column.")
        else:
            raise InputError(
                f"{row} has no original with the same {'id and ' * by_id}action. "
                "Give the file or split that the anti set was made from."
            )
        seen[shared] += 1
    return partners


def accuracies(
    predictions: Source | str, antis: Sequence[Example], findings: Sequence[Finding]
) -> Accuracies:
    """A judge's score on the anti rows, with and without the failed ones.

    `predictions` is a file as `deontic evaluate --predictions` writes it.
    """
    known = {(anti.norm, anti.action) for anti in antis}
    failed = {(finding.anti, finding.action) for finding in findings if finding.failed}
    hits: dict[str, list[bool]] = {"all": [], "sound": [], "failed": []}
    rows = list(read_rows(predictions, ["set", "norm", "action", "label", "verdict"]))
    names = {row.text("set") for row in rows}
    # The predictions for a user's own file form one set, whatever it is called.
    name = next(iter(names)) if len(names) == 1 else "anti"
    predicted = set()
    for row in rows:
        if row.text("set") != name:
            continue
        pair = row.text("norm"), row.text("action")
        if pair not in known:
            raise InputError(
                f"{row.where}: its norm and action are not in the anti set. "
                "Audit the set and split that these predictions are for."
            )
        predicted.add(pair)
        for group in ("all", "failed" if pair in failed else "sound"):
            hits[group].append(_is_right(row))
    if not hits["all"]:
        raise InputError(
            f"{Source.of(predictions).name}: no row has the set 'anti'. "
            "Give a file that `deontic evaluate --predictions` wrote for a judge."
        )
    return Accuracies(
        {group: Tally(sum(right), len(right)) for group, right in hits.items()},
        sum((anti.norm, anti.action) not in predicted for anti in antis),
    )


def _is_right(row: Row) -> bool:
    """A blank verdict is wrong, and so is "unrelated"."""
    label = read_label(row)
    if label is None:
        raise InputError(f"{row.where}: the label is blank, so the verdict cannot be scored.")
    return row.keyword("verdict") != "unrelated" and read_label(row, "verdict") == label
