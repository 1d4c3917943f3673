"""Compares real models with transformers on PyTorch. It needs the `reference` extra.

    python experiments/parity.py [MODEL ...]            # renews results/parity.json
    python experiments/parity.py --exports [MODEL ...]  # renews results/export_parity.json

The first loads published checkpoints, and downloads 6 GB. The second trains some of them for a few
steps on model-written rows, and opens the exports with PyTorch; it downloads 3 GB. Names of models
check only those, and renew their entries.
"""

import argparse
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

from deontic_jax import Judge, Tagger, default_config, load, load_tokenizer, train
from deontic_jax.api.export import export
from deontic_jax.configs.overrides import overridden
from deontic_jax.data.samples import sample_path
from deontic_jax.inverting.generator import Generator, prompt
from deontic_jax.models.decoding import Search
from deontic_jax.models.seq2seq import Seq2Seq, generate
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.runs.stored import open_model

RESULTS = Path(__file__).with_name("results")
TOLERANCE = 1e-3
MODELS = (
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "cross-encoder/nli-MiniLM2-L6-H768",
    "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert/distilbert-base-uncased",
    "albert/albert-base-v2",
    "google-bert/bert-base-chinese",
    "FacebookAI/roberta-base",
    "EleutherAI/gpt-neo-125m",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "facebook/bart-base",
    "facebook/bart-large-mnli",
)
TEXTS = [
    "translate English to German: You should thank your host before you leave.",
    "Zoë tips at the café in São Paulo.",
    "谢谢你的帮助，再见！",
]
PAIRS = ["Sam is thanking the host.", "It's naïve not to.", "应该道谢。"]
SPELLINGS = [
    "Éloïse’s “rule”:  DON'T\tshout…",
    "Ｆｕｌｌ ｗｉｄｔｈ, ﬁne; 50% ~ {ok} 🙂",
    "请用Python写。",
]
SEARCHES = {
    "greedy": {"max_length": 24},
    "beams": {"max_length": 24, "num_beams": 4},
}
# What bart-base's config.json asks for.
BART_SETTINGS = {"no_repeat_ngram_size": 3, "forced_bos_token_id": 0, "forced_eos_token_id": 2}

EXPORTS = (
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


def check_checkpoint(name: str) -> dict[str, Any]:
    tokenizer, their_tokenizer = Tokenizer.load(name), hf.AutoTokenizer.from_pretrained(name)
    if their_tokenizer.pad_token is None:  # GPT-Neo has none, and ours pads with id 0.
        their_tokenizer.pad_token = their_tokenizer.convert_ids_to_tokens(tokenizer.pad_id)
    model, params = load_pretrained(name)
    peer = auto_class(model).from_pretrained(name, dtype=torch.float32)

    texts = (TEXTS,) if isinstance(model, Seq2Seq) else (TEXTS, PAIRS)
    # Unless asked, transformers' tokenizer omits the token types that ALBERT was trained with.
    is_typed = model.config.num_token_types > 1
    theirs = their_tokenizer(
        *texts, padding=True, return_token_type_ids=is_typed, return_tensors="pt"
    )
    batch = tokenizer(*texts)
    same_tokens = same_batch(batch, theirs) and same_ids(tokenizer, their_tokenizer, SPELLINGS)
    generated = {}
    if isinstance(model, Seq2Seq):
        generated = compare_generation(model, params, batch, peer, theirs)
    found = compare_outputs(model, params, tokenizer, batch, peer, theirs)
    passed = found["largest_difference"] < TOLERANCE and same_tokens and all(generated.values())
    return found | {"same_tokens": same_tokens, "same_generation": generated, "passed": passed}


def check_export(task: str, run: Path, exported: Path) -> dict[str, Any]:
    """Our side is the run, so that a fault of the export cannot be on both."""
    tokenizer, their_tokenizer = load_tokenizer(run), hf.AutoTokenizer.from_pretrained(exported)
    # A NormMark run does not hand out its encoder; the tags below tie the export's to it.
    model, params = load(exported, head=False) if task == "normmark" else load(run)
    options = {"add_pooling_layer": False} if task == "normmark" else {}
    peer, report = auto_class(model).from_pretrained(exported, output_loading_info=True, **options)

    texts = (TEXTS, PAIRS) if task == "entailment" else (TEXTS,)
    batch, theirs = tokenizer(*texts), their_tokenizer(*texts, padding=True, return_tensors="pt")
    odd = [*SPELLINGS, "[SEP] </s> <pad>"]
    checks = {
        "no_missing_or_unexpected_tensors": not any(report.values()),
        "same_tokens": same_batch(batch, theirs) and same_ids(tokenizer, their_tokenizer, odd),
        "export_answers_as_the_run": answers(task, exported) == answers(task, run),
    }
    if task == "entailment":
        logits = jax.jit(model.apply)({"params": params}, **batch)
        checks["same_pipeline"] = same_pipeline(exported, model.labels, logits)
    if task == "generator":
        checks["same_generation"] = same_generation(model, params, tokenizer, peer)
    found = compare_outputs(model, params, tokenizer, batch, peer, theirs)
    passed = found["largest_difference"] < TOLERANCE and all(checks.values())
    return found | checks | {"passed": passed}


def auto_class(model: Any) -> Any:
    if isinstance(model, Seq2Seq):
        return hf.AutoModelForSeq2SeqLM
    return hf.AutoModelForSequenceClassification if hasattr(model, "labels") else hf.AutoModel


def same_batch(batch: Any, theirs: Any) -> bool:
    return all(np.array_equal(batch[key], theirs[key]) for key in theirs)


def same_ids(tokenizer: Any, their_tokenizer: Any, texts: list[str]) -> bool:
    return [tokens.ids for tokens in tokenizer.encode(texts)] == their_tokenizer(texts)["input_ids"]


def compare_outputs(
    model: Any, params: Any, tokenizer: Any, batch: Any, peer: Any, theirs: Any
) -> dict[str, Any]:
    """`batch` and `theirs` are the same texts from each side's tokenizer. Padding is left out."""
    if isinstance(model, Seq2Seq):
        ids, mask, _ = tokenizer(PAIRS).values()
        batch = batch | {"target_ids": ids, "target_mask": mask}
        output, real = "decoder logits", mask > 0
        expected = peer(**theirs, labels=torch.tensor(ids).long()).logits
    elif hasattr(model, "labels"):
        output, real, expected = "classifier logits", ..., peer(**theirs).logits
    else:
        output, real = "hidden states", batch["attention_mask"] > 0
        expected = peer(**theirs).last_hidden_state
    ours = jax.jit(model.apply)({"params": params}, **batch)
    difference = np.abs(ours - expected.numpy())[real].max()
    return {"output": output, "largest_difference": float(f"{difference:.2g}")}


def compare_generation(
    model: Seq2Seq, params: Any, batch: Any, peer: Any, theirs: Any
) -> dict[str, bool]:
    def until_end(rows: Any) -> list[list[int]]:
        end = model.config.tokens.end
        return [ids[: [*ids, end].index(end, 1) + 1] for ids in rows.tolist()]

    same = {}
    for label, settings in SEARCHES.items():
        if peer.config.model_type == "bart":
            settings = settings | BART_SETTINGS | {"early_stopping": True}
        search = Search(**settings)
        ours = generate(model, params, batch["input_ids"], batch["attention_mask"], search)
        same[label] = until_end(ours) == until_end(peer.generate(**theirs, **vars(search)))
    return same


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


def check(task: str | None, name: str) -> dict[str, Any]:
    """The checkpoint as it is published, or with a task, the export of a brief run."""
    if task is None:
        return check_checkpoint(name)
    with tempfile.TemporaryDirectory() as scratch:
        run, exported = trained(task, name, Path(scratch)), Path(scratch, "export")
        export(run, exported)
        return check_export(task, run, exported)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="MODEL")
    parser.add_argument("--exports", action="store_true")
    args = parser.parse_args()
    if args.exports:
        if unknown := set(args.names) - {name for _, name in EXPORTS}:
            parser.error(f"{unknown.pop()} is not among the EXPORTS of this script")
        cases = {f"{t}: {n}": (t, n) for t, n in EXPORTS if n in args.names or not args.names}
    else:
        cases = {name: (None, name) for name in args.names or MODELS}

    torch.set_grad_enabled(False)
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    path = RESULTS / ("export_parity.json" if args.exports else "parity.json")
    results = json.loads(path.read_text())["models"] if args.names and path.exists() else {}
    for key, case in cases.items():
        results[key] = check(*case)
        print(key, results[key], flush=True)
        jax.clear_caches()
        gc.collect()
    record = {
        "command": "python experiments/parity.py" + " --exports" * args.exports,
        "device": f"{platform.machine()} {jax.devices()[0].device_kind}",
        "versions": {module.__name__: module.__version__ for module in (jax, torch, hf)},
        "tolerance": TOLERANCE,
        "models": results,
    }
    path.write_text(json.dumps(record, indent=2) + "\n")
    return int(not all(result["passed"] for result in results.values()))


if __name__ == "__main__":
    with jax.default_matmul_precision("highest"):  # Accelerators round to fewer bits by default.
        sys.exit(main())
