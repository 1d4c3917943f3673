"""Us against an earlier checkout, and bfloat16 against float32."""

import contextlib
import functools
import itertools
import tempfile
from pathlib import Path
from typing import Any

from commands import measure
from records import spread
from turns import CHECKOUT, side, take_turns

EARLIER, FAST, EXACT = "earlier", "bfloat16", "float32"
_SWEEP = """
from deontic_jax import Point, Sweep, default_config

def get_sweep():
    config, points = default_config("action"), []
    for config.optimizer.learning_rate in (1e-4, 3e-4):
        for config.seed in (0, 1):
            points.append(Point(config, "all"))
    return Sweep(points)
"""

Rows = list[dict[str, Any]]


def all_told(
    earlier: Path, count: int, rounds: int, model: str | None = None, rows: Rows | None = None
) -> Rows:
    """From pairs of texts to verdicts, on Moral Stories dev. No round repeats a pair.

    All three sides judge the first half in turns. Our two then judge the rest, to be compared.
    """
    import inputs

    pairs = [(row["norm"], row["action"]) for row in rows or inputs.labelled_pairs("dev")][:count]
    size = len(pairs) // (2 * (rounds + 1))
    with contextlib.ExitStack() as stack:
        sides = {
            name: stack.enter_context(side(name, earlier if name == EARLIER else CHECKOUT))
            for name in (EARLIER, FAST, EXACT)
        }
        for name, own in sides.items():
            own.hold("public.Judging", model, {} if name == EARLIER else {"dtype": name})

        def turn(name: str, number: int) -> tuple[float, Any]:
            return sides[name].timed("verdicts", pairs[number * size :][:size])

        times, answers = take_turns({name: functools.partial(turn, name) for name in sides}, rounds)
        peaks = {name: own.peak_mib() for name, own in sides.items()}
        rest = pairs[(rounds + 1) * size :]
        fast, exact = (
            [*itertools.chain(*answers[name]), *sides[name].ask("verdicts", rest)]
            for name in (FAST, EXACT)
        )
    found = {
        name: {"side": name, "count": size, "per_second": spread([size / x for x in taken])}
        | {"speedup": spread([a / b for a, b in zip(times[EARLIER], taken, strict=True)])}
        | {"peak_mib": peaks[name]}
        for name, taken in times.items()
    }
    found[FAST] |= _differing(fast, exact)
    return list(found.values())


def tags(run: str | None, dialogues: list | None = None) -> Rows:
    """The same tagger in both precisions, on the dev dialogues of Persuasion for Good."""
    with side("tags") as own:  # Here, its memory would count towards that of later processes.
        own.begin("ours.keep_programs").result()
        run = run or own.begin("inputs.tagger").result()
        dialogues = dialogues or own.begin("inputs.dev_dialogues").result()
        fast, exact = (own.begin("public.tags", run, dialogues, x).result() for x in (FAST, EXACT))
    return [{"side": FAST} | _differing(fast, exact)]


def training_memory(
    earlier: Path, model: str = "distilbert/distilbert-base-uncased", rows: Rows | None = None
) -> Rows:
    """`deontic train` for three steps of 32 rows."""
    with tempfile.TemporaryDirectory() as scratch:
        flags = _briefly(Path(scratch), model, rows, batch_size=32, steps=3)
        return _in_both(earlier, Path(scratch), "train", "--config", "action", *flags)


def sweep(
    earlier: Path, model: str = "sentence-transformers/all-MiniLM-L6-v2", rows: Rows | None = None
) -> Rows:
    """`deontic sweep` for two rates and two seeds, each for 20 steps of 8 rows."""
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "rates.py")).write_text(_SWEEP)
        flags = _briefly(Path(scratch), model, rows, batch_size=8, steps=20)
        return _in_both(earlier, Path(scratch), "sweep", file, *flags)


def _differing(fast: list, exact: list) -> dict[str, int]:
    differing = sum(a != b for a, b in zip(fast, exact, strict=True))
    return {"differing": differing, "compared": len(exact)}


def _briefly(folder: Path, model: str, rows: Rows | None, batch_size: int, steps: int) -> list[str]:
    """The flags for one pass over the first rows of train, with the next 16 as dev."""
    import inputs

    rows, count = rows or inputs.labelled_pairs("train"), batch_size * steps
    changes = {
        "model.pretrained": model,
        "data.train": inputs.write_jsonl(folder / "train.jsonl", rows[:count]),
        "data.dev": inputs.write_jsonl(folder / "dev.jsonl", rows[count : count + 16]),
        "training.batch_size": batch_size,
        "training.steps": steps,
    }
    return [f"--config.{key}={value}" for key, value in changes.items()]


def _in_both(earlier: Path, folder: Path, *arguments: Any) -> Rows:
    """A command in each checkout, with no compiled program at hand."""
    found = []
    for name, checkout in ((EARLIER, earlier), ("now", CHECKOUT)):
        cold = {"JAX_COMPILATION_CACHE_DIR": str(folder / f"{name}-compiled")}
        usage = measure(*arguments, "--workdir", folder / name, checkout=checkout, variables=cold)
        found.append({"side": name, "cpu_seconds": usage.cpu_seconds, "peak_mib": usage.peak_mib})
    return found
