"""Races us against PyTorch, ONNX Runtime and an earlier checkout, and prints the table.

    python experiments/benchmarks/speed.py [WORK ...] [--earlier CHECKOUT]
    python experiments/benchmarks/speed.py --table

It needs the `benchmark` extra, Moral Stories, Social Chemistry, Persuasion for Good and an idle
machine. JAX uses all the GPUs or TPUs that it finds, and PyTorch one GPU. Each work renews its part
of results/speed.json as it ends. The first run takes longest: it trains two small models, exports
one to ONNX and compiles, and keeps all that in the cache.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import changes
import races
import records
import table

AGAINST_EARLIER = ("all_told", "training_memory", "sweep")
WORKS = (*races.RACES, *AGAINST_EARLIER, "tags")


def measure(work: str, args: argparse.Namespace) -> list[dict[str, Any]]:
    if work in races.RACES:
        return races.run(races.RACES[work], args.seconds, args.rounds, args.compile_seconds)
    if work == "all_told":
        return changes.all_told(args.earlier, args.pairs, args.rounds)
    if work == "tags":
        return changes.tags(args.tagger)
    return getattr(changes, work)(args.earlier)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("works", nargs="*", metavar="WORK", help=f"of {', '.join(WORKS)}")
    add("--earlier", type=Path, metavar="CHECKOUT", help=f"for {', '.join(AGAINST_EARLIER)}")
    add("--seconds", type=float, default=10, help="of a round, for PyTorch in float32")
    add("--rounds", type=int, default=3, help="after one to warm up")
    add("--compile-seconds", type=int, default=600, help="for torch.compile; 0 leaves it out")
    add("--pairs", type=int, default=768, help="how many all_told judges; half are in its rounds")
    add("--tagger", metavar="RUN", help="for tags; by default one is trained")
    add("--results", type=Path, default=records.RESULTS / "speed.json", metavar="FILE")
    add("--table", action="store_true", help="print the results as Markdown, and measure nothing")
    args = parser.parse_args(argv)
    if args.table:
        print(table.markdown(json.loads(args.results.read_text())))
        return
    works = args.works or [work for work in WORKS if args.earlier or work not in AGAINST_EARLIER]
    for work in works:
        if work not in WORKS or (work in AGAINST_EARLIER and not args.earlier):
            parser.error(f"{work} is no work, or needs --earlier. Choose from: {', '.join(WORKS)}.")
    if args.rounds < 1 or args.pairs < 2 * (args.rounds + 1):
        parser.error("Give at least one round, and two pairs for each.")
    sizes = "seconds", "rounds", "compile_seconds", "pairs"
    changed = {k: v for k in sizes if (v := getattr(args, k)) != parser.get_default(k)}
    flags = "".join(f" --{name.replace('_', '-')} {value:g}" for name, value in changed.items())
    for work in works:
        rows = measure(work, args)
        paths = " --earlier CHECKOUT" * (work in AGAINST_EARLIER)
        paths += " --tagger RUN" * (work == "tags" and bool(args.tagger))
        records.keep("speed", work, rows, paths + flags, args.results)
        print(json.dumps({work: rows}, indent=1), flush=True)


if __name__ == "__main__":
    main()
