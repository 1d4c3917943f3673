"""Times us and PyTorch in turn, on the same rows and weights, in float32.

    python experiments/benchmarks/speed.py [WORK ...]

It needs the `reference` extra, Moral Stories, Social Chemistry and Persuasion for Good, and an
idle machine. JAX uses all the GPUs or TPUs that it finds, and PyTorch one GPU. It renews
results/speed.json.
"""

import argparse
import functools
import sys
from typing import Any, NamedTuple

import numpy as np
from records import run_named, spread
from turns import Contender, in_a_process, take_turns


class Work(NamedTuple):
    inputs: str  # A function of inputs.py.
    function: str  # One of ours.py, and of peers.py.
    peers: dict[str, dict[str, bool]]  # By name, its options.
    options: dict[str, Any] = {}  # For the inputs.
    trains: bool = False  # `deontic train` tunes the allocator, so one more peer does too.


_TUNED = {"tuned": {}, "tuned, compiled": {"compiled": True}}
WORKS = {
    "training": Work(
        "labelled_pairs", "training", {"paper's recipe": {"paper": True}} | _TUNED, trains=True
    ),
    "judging": Work("judged_pairs", "judging", _TUNED),
    "greedy": Work("prompts", "decoding", {"generate": {}}, {"num_beams": 1}),
    "beams": Work("prompts", "decoding", {"generate": {}}, {"num_beams": 4}),
    "normmark": Work("windows", "normmark", {"tuned": {}}, trains=True),
    "matrices": Work("matrices", "multiplying", {"torch.mm": {}}),
}


def compare(name: str, rounds: int, compiled: bool) -> list[dict[str, Any]]:
    work = WORKS[name]
    inputs = in_a_process(f"inputs.{work.inputs}", **work.options)
    peers = work.peers | ({"tuned, our allocator": {"allocator": True}} if work.trains else {})
    own = inputs | {"allocator": work.trains}
    contenders = {"deontic_jax": Contender(f"ours.{work.function}", own)}
    for peer, options in peers.items():
        if compiled or not options.get("compiled"):
            contenders[peer] = Contender(f"peers.{work.function}", inputs | options)
    if name == "training":
        contenders["matrix products alone"] = Contender("ours.products", own)
    timings = take_turns(contenders, rounds)

    ours, rows = timings["deontic_jax"], []
    for side, timing in timings.items():
        if side in peers:
            _require_same(ours.answer, timing.answer, f"{name}, {side}")
            if timing.device != ours.device:
                print(f"No fair race: {ours.device} against {timing.device}.", file=sys.stderr)
        rates = [(timing.count or inputs["count"]) / seconds for seconds in timing.seconds]
        # Taken round by round, since a machine's speed drifts.
        ratios = [
            inputs["count"] / own / rate for own, rate in zip(ours.seconds, rates, strict=True)
        ]
        rows.append(
            {
                "side": side,
                "device": timing.device,
                f"{inputs['unit']}_per_second": spread(rates),
                "our_speedup": spread(ratios),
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(WORKS)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    args = parser.parse_args()
    parts = {name: functools.partial(compare, name) for name in WORKS}
    run_named("speed", args.works, parts, args.rounds, not args.no_compile)


if __name__ == "__main__":
    main()
