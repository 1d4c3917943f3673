"""Times us and PyTorch in turn, on the same rows and weights, in float32.

    python experiments/benchmarks/speed.py [WORK ...]

It needs the `reference` extra, Moral Stories, Social Chemistry and Persuasion for Good, and an
idle machine. Each side uses a GPU or TPU if it finds one. It renews results/speed.json.
"""

import argparse
import statistics
from typing import Any, NamedTuple

import numpy as np
from records import keep, show
from turns import Contender, in_a_process, take_turns


class Work(NamedTuple):
    inputs: str  # A function of inputs.py.
    ours: str  # One of ours.py.
    peers: dict[str, tuple[str, dict[str, Any]]]  # By name, one of peers.py and its options.
    options: dict[str, Any] = {}  # For every side.


def _recipes(function: str, paper: bool = True) -> dict[str, tuple[str, dict[str, Any]]]:
    tuned = {"tuned": (function, {}), "tuned, compiled": (function, {"compiled": True})}
    return tuned | ({"paper's recipe": (function, {"paper": True})} if paper else {})


_GENERATE = {"generate": ("decoding", {})}
WORKS = {
    "training": Work("labelled_pairs", "training", _recipes("training")),
    "judging": Work("judged_pairs", "judging", _recipes("judging", paper=False)),
    "greedy": Work("prompts", "decoding", _GENERATE, {"num_beams": 1}),
    "beams": Work("prompts", "decoding", _GENERATE, {"num_beams": 4}),
    "normmark": Work("windows", "normmark", {"loop over turns": ("normmark", {})}),
}


def compare(name: str, rounds: int, compiled: bool) -> list[dict[str, Any]]:
    work = WORKS[name]
    inputs = in_a_process(f"inputs.{work.inputs}", **work.options)
    contenders = {"deontic_jax": Contender(f"ours.{work.ours}", inputs)}
    for peer, (function, options) in work.peers.items():
        if compiled or not options.get("compiled"):
            contenders[peer] = Contender(f"peers.{function}", inputs | options)
    if name == "training":
        contenders["matrix products alone"] = Contender("ours.products", inputs)
    timings = take_turns(contenders, rounds)

    ours, rows = timings["deontic_jax"], []
    for side, timing in timings.items():
        if side in work.peers:
            _require_same(ours.answer, timing.answer, f"{name}, {side}")
        rates = [inputs["count"] / seconds for seconds in timing.seconds]
        # Taken round by round, since a machine's speed drifts.
        ratios = [theirs / own for theirs, own in zip(timing.seconds, ours.seconds, strict=True)]
        rows.append(
            {
                "side": side,
                "device": timing.device,
                f"{inputs['unit']}_per_second": _spread(rates),
                "our_speedup": _spread(ratios),
                "warm_up_seconds": round(timing.warm_up_seconds, 1),
                "peak_mib": timing.peak_mib,
            }
            | timing.facts
        )
    return rows


def _require_same(ours: Any, theirs: Any, what: str) -> None:
    """A race counts only if both sides do the same work."""
    if isinstance(ours[0], str):  # A near tie between two tokens may fall either way.
        is_same = np.mean(np.array(ours) == np.array(theirs)) >= 0.98
    else:
        is_same = np.allclose(ours, theirs, rtol=1e-3, atol=5e-3)
    if not is_same:
        raise SystemExit(f"{what}: the two sides disagree.\n{ours}\n{theirs}")


def _spread(values: list[float]) -> dict[str, float]:
    found = {"median": statistics.median(values), "min": min(values), "max": max(values)}
    return {name: float(f"{value:.3g}") for name, value in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(WORKS)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    args = parser.parse_args()
    if unknown := set(args.works) - set(WORKS):
        parser.error(f"there is no work {unknown.pop()!r}")
    for name in args.works or WORKS:
        rows = compare(name, args.rounds, compiled=not args.no_compile)
        show(name, rows)
        keep("speed", name, rows)


if __name__ == "__main__":
    main()
