"""Measures how the CPU time and the memory of reading a file grow with its rows.

    python experiments/benchmarks/reading.py

Each file is read in a process of its own.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyarrow.parquet
from records import show

ROWS = 20_000
# It prints the least CPU time of two readings, and the peak memory in KiB.
READ = """
import sys, time
from deontic_jax.data.dialogues import read_dialogues
from deontic_jax.data.pairs import read_pairs
read, times = read_dialogues if sys.argv[2] == "dialogues" else read_pairs, []
for _ in range(2):
    start = time.process_time()
    sum(1 for _ in read(sys.argv[1]))
    times.append(time.process_time() - start)
print(min(times), open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def write(path: Path, kind: str, count: int) -> None:
    texts = (f"Zoë waters plant {n}, as she does on each Monday morning." for n in range(count))
    if kind == "pairs":
        rows = [{"norm": "Water the plants.", "action": text, "label": "1"} for text in texts]
    else:
        rows = [{"dialogue_id": n // 10, "turn": n, "text": text} for n, text in enumerate(texts)]
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        elif path.suffix == ".json":
            json.dump(rows, file)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)


def measure(kind: str, form: str, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, f"rows.{form}"), kind, count)
        seconds, peak = subprocess.check_output([sys.executable, "-c", READ, path, kind]).split()
    return float(seconds), int(peak) / 1024


def growth() -> list[dict[str, Any]]:
    cases = [("pairs", form) for form in ("csv", "jsonl", "json", "parquet")]
    rows = []
    for kind, form in (*cases, ("dialogues", "csv")):
        (short, small), (long, large) = (measure(kind, form, n) for n in (ROWS, ROWS * 10))
        rows.append(
            {
                "file": f"{kind}, {form}",
                "rows": f"{ROWS} and {10 * ROWS}",
                "cpu_seconds": [round(short, 2), round(long, 2)],
                "ratio": round(long / short, 1),
                "peak_mib": [round(small), round(large)],
            }
        )
    return rows


if __name__ == "__main__":
    show("growth", growth())
