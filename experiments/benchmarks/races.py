"""Us against the fastest peer that keeps the same bound, on the same rows and weights."""

import functools
import sys
from typing import Any, NamedTuple

import bounds
from records import spread
from turns import side, take_turns

US = "deontic_jax"
ALLOCATOR = "deontic_jax.cli.allocator.reuse_freed_memory"


class Race(NamedTuple):
    title: str
    function: str  # Of ours.py, and of peers.py.
    bound: bounds.Bound
    arguments: tuple = ()
    rows_in_item: int = 1


RACES = {
    "judging": Race("Judging, in questions", "judging", bounds.PROBABILITIES),
    "training": Race("Training DistilBERT, in rows", "training", bounds.STEPS, rows_in_item=32),
    "greedy": Race("Greedy decoding with t5-small, in rows", "decoding", bounds.TEXTS, (1,)),
    "beams": Race("Decoding with four beams, in rows", "decoding", bounds.TEXTS, (4,)),
    "normmark": Race("Training NormMark, in steps", "normmark", bounds.STEPS),
}


def run(race: Race, seconds: float, rounds: int, compile_seconds: int) -> list[dict[str, Any]]:
    """A row for us and for each peer. Only the finalists have `per_second` and `our_speedup`."""
    with side(US) as ours, side("peers") as peers:
        # The peers always get the allocator's settings, and we only where the command has them.
        begun = [peers.begin(ALLOCATOR), peers.begin("peers.ready")]
        begun += [ours.begin(ALLOCATOR)] if race.bound is bounds.STEPS else []
        begun.append(ours.begin("ours.keep_programs"))
        ours.hold(f"ours.{race.function}", *race.arguments)
        for each in begun:
            each.result()
        arguments, items = ours.ask("given")
        peers.hold(f"peers.{race.function}", *arguments)
        count = peers.ask("size", items, seconds)
        finalists = peers.ask("finalists", compile_seconds)
        own = ours.ask("prepare", count)

        def turn(name: str, _: int) -> tuple[float, Any]:
            return ours.timed("round") if name == US else peers.timed("round", name)

        contenders = {name: functools.partial(turn, name) for name in (US, *finalists)}
        times, answers = take_turns(contenders, rounds)
        count *= race.rows_in_item
        own |= {"count": count, "deviation": peers.ask("deviation", answers[US][-1])}
        own["bound"] = f"{race.bound.what}: {race.bound.limit}"
        rows = {US: own} | peers.ask("rows")

    if not own["deviation"] <= race.bound.limit:
        own["problem"] = "outside the bound"
    if own["device"] != (theirs := rows[finalists[0]]["device"]):
        print(f"No fair race: {own['device']} against {theirs}.", file=sys.stderr)
    for name, taken in times.items():
        rows[name]["per_second"] = spread([count / each for each in taken])
        if name != US:  # Taken round by round, since a machine's speed drifts.
            ratios = [a / b for a, b in zip(taken, times[US], strict=True)]
            rows[name]["our_speedup"] = spread(ratios)
    return [{"side": name} | row for name, row in rows.items()]
