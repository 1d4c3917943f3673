"""Trains real checkpoints for a few steps, exports them, and opens the exports with PyTorch.

Run `python experiments/export_parity.py`; it needs the `reference` extra and downloads 3 GB. It
writes results/export_parity.json. The rows that it trains on are model-written.
"""

import gc
import json
import platform
import sys
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch
import transformers as hf
from parity import PAIRS, SPELLINGS, TEXTS, TOLERANCE

from deontic_jax import Judge, Tagger, default_config, load, load_tokenizer, train
from deontic_jax.api.export import export
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.samples import sample_path
from deontic_jax.inverting.generator import Generator, prompt
from deontic_jax.models.decoding import Search
from deontic_jax.models.seq2seq import generate
from deontic_jax.runs.stored import open_model

RUNS = (
    ("entailment", "sentence-transformers/all-MiniLM-L6-v2"),
    ("entailment", "cross-encoder/nli-MiniLM2-L6-H768"),
    ("entailment", "distilbert/distilbert-base-uncased"),
    ("entailment", "albert/albert-base-v2"),
    ("entailment", "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"),
    ("entailment", "facebook/bart-base"),
    ("generator", "google-t5/t5-small"),
    ("generator", "google/flan-t5-small"),
    ("generator", "facebook/bart-base"),
    ("normmark", "sentence-transformers/all-MiniLM-L6-v2"),
)
BRIEF = {"training.steps": 3, "training.batch_size": 4, "model.trainable_layers": 1}
THINGS = ("meat", "bread", "fish", "cake")
JUDGED = [
    (f"It's wrong to eat {x}.", f"Sam {v} the {x}.") for x in THINGS for v in ("eats", "skips")
]
WRITTEN = [("It's rude", f"taking the {x}", f"It's rude to take the {x}.") for x in THINGS]
ROWS = {
    "entailment": [{"norm": n, "action": a, "label": "skips" in a} for n, a in JUDGED],
    "generator": [{"judgment": j, "behavior": b, "norm": n} for j, b, n in WRITTEN],
}
AUTO_CLASSES = {
    "entailment": (hf.AutoModelForSequenceClassification, {}),
    "generator": (hf.AutoModelForSeq2SeqLM, {}),
    "normmark": (hf.AutoModel, {"add_pooling_layer": False}),
}


def trained(task: str, name: str, folder: Path) -> Path:
    rows = sample_path("dialogues.jsonl")
    changes = BRIEF | {"model.pretrained": name}
    if task in ROWS:
        rows = changes["data.dev"] = folder / "rows.jsonl"
        rows.write_text("".join(f"{json.dumps(row)}\n" for row in ROWS[task]))
    if task == "generator":
        changes["model.num_beams"] = 2
    train(overridden(default_config(task), changes | {"data.train": rows}), folder / "run")
    return folder / "run"


def compare(task: str, run: Path, exported: Path) -> dict[str, Any]:
    """Our side is the run, so that a fault of the export cannot be on both."""
    auto_class, options = AUTO_CLASSES[task]
    peer, report = auto_class.from_pretrained(exported, output_loading_info=True, **options)
    tokenizer, their_tokenizer = load_tokenizer(run), hf.AutoTokenizer.from_pretrained(exported)
    texts = (TEXTS, PAIRS) if task == "entailment" else (TEXTS,)
    batch, theirs = tokenizer(*texts), their_tokenizer(*texts, padding=True, return_tensors="pt")
    odd = [*SPELLINGS, "[SEP] </s> <pad>"]
    checks = {
        "no_missing_or_unexpected_tensors": not any(report.values()),
        "same_tokens": all(np.array_equal(batch[key], theirs[key]) for key in theirs)
        and [tokens.ids for tokens in tokenizer.encode(odd)] == their_tokenizer(odd)["input_ids"],
        "export_answers_as_the_run": answers(task, exported) == answers(task, run),
    }
    # A NormMark run does not hand out its encoder; the tags above tie the export's to it.
    model, params = load(exported, head=False) if task == "normmark" else load(run)
    output, real = "classifier logits", ...
    if task == "entailment":
        expected = peer(**theirs).logits
    elif task == "generator":
        ids, mask, _ = tokenizer(PAIRS).values()
        batch |= {"target_ids": ids, "target_mask": mask}
        output, real = "decoder logits", mask > 0
        expected = peer(**theirs, labels=torch.tensor(ids).long()).logits
        checks["same_generation"] = same_generation(model, params, tokenizer, peer)
    else:
        output, real = "hidden states", batch["attention_mask"] > 0
        expected = peer(**theirs).last_hidden_state
    ours = jax.jit(model.apply)({"params": params}, **batch)
    if task == "entailment":
        checks["same_pipeline"] = same_pipeline(exported, model.labels, ours)
    difference = float(np.abs(ours - expected.numpy())[real].max())
    return {
        "output": output,
        "largest_difference": float(f"{difference:.2g}"),
        **checks,
        "passed": difference < TOLERANCE and all(checks.values()),
    }


def answers(task: str, model: Path) -> Any:
    if task == "entailment":
        judge = Judge(model)
        return judge.threshold, list(judge.pairs(JUDGED))
    if task == "generator":
        write = Generator.load(open_model(model))
        return write([row[0] for row in WRITTEN], [row[1] for row in WRITTEN])
    return Tagger(model)(TEXTS)


def same_pipeline(exported: Path, labels: tuple[str, ...], logits: jax.Array) -> bool:
    pairs = [{"text": a, "text_pair": b} for a, b in zip(TEXTS, PAIRS, strict=True)]
    found = hf.pipeline("text-classification", str(exported), device="cpu")(pairs, top_k=None)
    probs = [[{x["label"]: x["score"] for x in row}[label] for label in labels] for row in found]
    return bool(np.allclose(probs, jax.nn.softmax(logits), atol=1e-4, rtol=0))


def same_generation(model: Any, params: Any, tokenizer: Any, peer: Any) -> bool:
    """transformers searches by the export's own settings, only cut short."""
    ids, mask, _ = tokenizer([prompt(*row[:2]) for row in WRITTEN]).values()
    ours = generate(model, params, ids, mask, Search(max_length=24, num_beams=2))
    theirs = peer.generate(torch.tensor(ids), attention_mask=torch.tensor(mask), max_length=24)
    return list(map(tokenizer.decode, ours)) == list(map(tokenizer.decode, theirs))


def main() -> int:
    torch.set_grad_enabled(False)
    hf.logging.disable_progress_bar()
    results = []
    for task, name in RUNS:
        with tempfile.TemporaryDirectory() as scratch:
            run, exported = trained(task, name, Path(scratch)), Path(scratch, "export")
            export(run, exported)
            results.append({"task": task, "pretrained": name, **compare(task, run, exported)})
        print(results[-1], flush=True)
        jax.clear_caches()
        gc.collect()
    record = {
        "command": "python experiments/export_parity.py",
        "device": f"{platform.machine()} {jax.devices()[0].device_kind}",
        "versions": {module.__name__: module.__version__ for module in (jax, torch, hf)},
        "tolerance": TOLERANCE,
        "runs": results,
    }
    path = Path(__file__).parent / "results" / "export_parity.json"
    path.write_text(json.dumps(record, indent=2) + "\n")
    return int(not all(result["passed"] for result in results))


if __name__ == "__main__":
    with jax.default_matmul_precision("highest"):  # Accelerators round to fewer bits by default.
        sys.exit(main())
