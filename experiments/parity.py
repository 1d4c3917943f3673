"""Compares real checkpoints with transformers on PyTorch, and writes results/parity.json.

Run `python experiments/parity.py`; it needs the `reference` extra and downloads 6 GB.
Names of models as arguments check only those, and renew their entries.
"""

import gc
import json
import platform
import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch
import transformers as hf

from deontic_jax.models.decoding import Search
from deontic_jax.models.seq2seq import Seq2Seq, generate
from deontic_jax.pretrained.loader import load_pretrained
from deontic_jax.pretrained.tokenizer import Tokenizer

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


def compare(name: str) -> dict[str, Any]:
    tokenizer, their_tokenizer = Tokenizer.load(name), hf.AutoTokenizer.from_pretrained(name)
    if their_tokenizer.pad_token is None:  # GPT-Neo has none, and ours pads with id 0.
        their_tokenizer.pad_token = their_tokenizer.convert_ids_to_tokens(tokenizer.pad_id)
    model, params = load_pretrained(name)
    is_generator = isinstance(model, Seq2Seq)
    texts = (TEXTS,) if is_generator else (TEXTS, PAIRS)
    # Unless asked, transformers' tokenizer omits the token types that ALBERT was trained with.
    is_typed = model.config.num_token_types > 1
    theirs = their_tokenizer(
        *texts, padding=True, return_token_type_ids=is_typed, return_tensors="pt"
    )
    batch = tokenizer(*texts)
    same_tokens = all(np.array_equal(batch[key], theirs[key]) for key in theirs) and all(
        tokens.ids == their_tokenizer(text)["input_ids"]
        for text, tokens in zip(SPELLINGS, tokenizer.encode(SPELLINGS), strict=True)
    )

    generated = {}
    if is_generator:
        peer = hf.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)
        ids, mask, _ = tokenizer(PAIRS).values()
        generated = compare_generation(model, params, batch, peer, theirs)
        batch |= {"target_ids": ids, "target_mask": mask}
        output, real = "decoder logits", mask > 0
        expected = peer(**theirs, labels=torch.tensor(ids).long()).logits
    elif hasattr(model, "labels"):
        peer = hf.AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.float32)
        output, real, expected = "classifier logits", ..., peer(**theirs).logits
    else:
        peer = hf.AutoModel.from_pretrained(name, dtype=torch.float32)
        output, real = "hidden states", batch["attention_mask"] > 0
        expected = peer(**theirs).last_hidden_state
    ours = jax.jit(model.apply)({"params": params}, **batch)
    difference = float(np.abs(ours - expected.numpy())[real].max())
    return {
        "output": output,
        "largest_difference": float(f"{difference:.2g}"),
        "same_tokens": same_tokens,
        "same_generation": generated,
        "passed": difference < TOLERANCE and same_tokens and all(generated.values()),
    }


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


def main(names: list[str]) -> int:
    torch.set_grad_enabled(False)
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    path = Path(__file__).parent / "results" / "parity.json"
    results = json.loads(path.read_text())["models"] if names and path.exists() else {}
    for name in names or MODELS:
        results[name] = compare(name)
        print(name, results[name], flush=True)
        gc.collect()
    record = {
        "command": "python experiments/parity.py",
        "device": f"{platform.machine()} {jax.devices()[0].device_kind}",
        "versions": {module.__name__: module.__version__ for module in (jax, torch, hf)},
        "tolerance": TOLERANCE,
        "models": results,
    }
    path.write_text(json.dumps(record, indent=2) + "\n")
    return int(not all(result["passed"] for result in results.values()))


if __name__ == "__main__":
    with jax.default_matmul_precision("highest"):  # Accelerators round to fewer bits by default.
        sys.exit(main(sys.argv[1:]))
