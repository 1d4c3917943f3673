"""Which rows are copies of each other. Each row gets marks, and rows that share one are copies.

Ids and labels never count, and neither do case, spacing and punctuation.
"""

import collections
import functools
import itertools
import re
import statistics
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence

from deontic_jax.data.dialogues import Dialogue
from deontic_jax.data.examples import Example
from deontic_jax.norms.parser import parse

Marks = Sequence[Collection[Hashable]]  # For each row.

_STOCK_BYTES = 30  # About five English words, or ten Chinese characters.
_RECURRING_STOCK_BYTES = 60
_MOST_CONTEXTS = 4  # A copied passage is cut or not at either end. A formula has more neighbours.
_MOST_VERSIONS = 16  # A turn that more dialogues have is a formula, however many there are.
_SAMPLE, _NEARLY_ALL = 200, 0.8  # Parsing every norm of a corpus takes long.
_SMALL_WORDS = re.compile(
    r"\b(a|an|the|to|of|in|on|at|for|with|not|never|be|being|you|your|they|their|them)\b"
)


def groups_of(marks: Marks) -> list[int]:
    """For each row, the first row that a chain of shared marks leads to."""
    first = list(range(len(marks)))

    def root(row: int) -> int:
        while first[row] != row:
            first[row] = first[first[row]]
            row = first[row]
        return row

    holders: dict[Hashable, int] = {}
    for row, own in enumerate(marks):
        for mark in own:
            low, high = sorted((root(row), root(holders.setdefault(mark, row))))
            first[high] = low
    return list(map(root, range(len(marks))))


def action_marks(pairs: Sequence[Example]) -> Marks:
    """For a model that is not shown the norm's behavior."""
    return [[_plain(pair.action)] if pair.action else [] for pair in pairs]


def pair_marks(pairs: Sequence[Example]) -> Marks:
    """One action under norms about one behavior, whatever they say of it.

    So a pair and its inversion are copies, while an action may serve several unrelated norms.
    People reword some behaviors as they invert them. So where nearly every action keeps to one
    behavior, as a story's does, the action alone tells.
    """
    actions = [_plain(pair.action) for pair in pairs]
    norms: dict[str, set[str]] = collections.defaultdict(set)
    for action, pair in zip(actions, pairs, strict=True):
        norms[action].add(pair.norm)
    reused = sorted(action for action, own in norms.items() if len(own) > 1)
    sample = reused[:: len(reused) // _SAMPLE + 1]
    if sum(len(set(map(_topic, norms[action]))) == 1 for action in sample) >= _NEARLY_ALL * len(
        sample
    ):
        return action_marks(pairs)
    return [
        [(action, _topic(pair.norm) if len(norms[action]) > 1 else None)] if action else []
        for action, pair in zip(actions, pairs, strict=True)
    ]


def dialogue_marks(dialogues: Sequence[Dialogue]) -> Marks:
    """The same turns, a passage that is most of one and opens one of the two, or an edited copy."""
    texts = [tuple(_plain(turn.text) for turn in dialogue.turns) for dialogue in dialogues]
    counts = collections.Counter(texts)
    usual = statistics.median_low(counts.values()) if counts else 0
    marks: dict[tuple[str, ...], list[Hashable]] = {}
    for number, (turns, count) in enumerate(counts.items()):
        recurs = len(turns) == 1 and count > 2 * usual
        if _is_longer(turns, 0, len(turns), _RECURRING_STOCK_BYTES if recurs else _STOCK_BYTES):
            marks[turns] = [("whole", number)]
    distinct = list(marks)
    for number, holders in enumerate([*_shared_passages(distinct), *_edited_copies(distinct)]):
        for turns in holders:
            marks[turns].append(("passage", number))
    return [marks.get(turns, []) for turns in texts]


def _shared_passages(dialogues: Sequence[tuple[str, ...]]) -> Iterator[Iterable[tuple[str, ...]]]:
    """The dialogues that hold each passage, for those passages that show a copy."""
    # A trie, in which each node stands for an opening of some dialogue.
    nodes: dict[tuple[int, str], int] = {}
    telling: set[int] = set()  # Those that are all or most of a dialogue.

    def openings(turns: tuple[str, ...], start: int) -> Iterator[tuple[int, int]]:
        node = 0
        for end in range(start, len(turns)):
            if not (node := nodes.get((node, turns[end]), 0)):
                return
            yield node, end + 1

    for turns in dialogues:
        node = 0
        for turn in turns:
            node = nodes.setdefault((node, turn), len(nodes) + 1)
    for turns in dialogues:
        shortest = min(len(turns), max(len(turns) // 2 + 1, 3))
        for start in range(len(turns) - shortest + 1):
            for node, end in openings(turns, start):
                if end - start >= shortest and _is_longer(turns, start, end, _STOCK_BYTES):
                    telling.add(node)

    holders, contexts = collections.defaultdict(list), collections.defaultdict(set)
    for turns in dialogues:
        for start in range(len(turns)):
            for node, end in openings(turns, start):
                if node in telling:
                    holders[node].append(turns)
                    contexts[node].add((turns[start - 1 : start], turns[end : end + 1]))
    return (
        own for node, own in holders.items() if own[1:] and len(contexts[node]) <= _MOST_CONTEXTS
    )


def _edited_copies(dialogues: Sequence[tuple[str, ...]]) -> Iterator[Iterable[tuple[str, ...]]]:
    """Pairs in which most turns of one stand anywhere in the other. Only rare turns count."""
    holders = collections.defaultdict(list)
    for number, turns in enumerate(dialogues):
        for turn in set(turns):
            holders[turn].append(number)
    most = min(max(len(dialogues) // 20, _MOST_CONTEXTS), _MOST_VERSIONS)
    for number, turns in enumerate(dialogues):
        shared = collections.defaultdict(list)
        for turn in set(turns):
            for other in holders[turn] if len(holders[turn]) <= most else ():
                shared[other].append(turn)
        for other, same in shared.items():
            is_most = other != number and len(same) >= max(len(turns) // 2 + 1, 3)
            if is_most and _is_longer(same, 0, len(same), _RECURRING_STOCK_BYTES):
                yield turns, dialogues[other]


@functools.lru_cache(maxsize=1 << 16)
def _topic(norm: str) -> frozenset[str] | str:
    """The stems of the behavior's words, or the norm itself if it has none."""
    words = _SMALL_WORDS.sub(
        "", _plain(parse(" ".join(norm.lower().split())).behavior or "")
    ).split()
    return frozenset(re.sub("(ing|es|e|s)$", "", word) for word in words) or _plain(norm)


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold()
    words = " ".join(re.sub(r"[^\w ]", _unless_punctuation, re.sub("['’]", "", text)).split())
    return re.sub(r"(?<=[\u3040-\u9fff]) | (?=[\u3040-\u9fff])", "", words)  # Written unspaced.


def _unless_punctuation(found: re.Match[str]) -> str:
    """Symbols and accents carry meaning, and invisible characters do not."""
    category = unicodedata.category(found[0])
    return "" if category == "Cf" else " " if category[0] == "P" else found[0]


def _is_longer(turns: Sequence[str], start: int, end: int, size: int) -> bool:
    sizes = (len(turns[i].encode(errors="replace")) for i in range(start, end))
    return any(total > size for total in itertools.accumulate(sizes))
