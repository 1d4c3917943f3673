"""PyTorch's side of each race.

Tuned means batches sorted by length and padded to their longest row, fused AdamW and inference
mode. The paper's recipe pads every row to 128 tokens.
"""

from collections.abc import Callable
from typing import Any

import torch
import transformers as hf
from torch_normmark import NormMark
from turns import Runner

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
torch.set_float32_matmul_precision("high" if DEVICE.type == "cuda" else "highest")  # As JAX does.
hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()


def training(
    model: str, rows: list[dict], paper: bool = False, compiled: bool = False, **_: Any
) -> Runner:
    network = _load(hf.AutoModelForSequenceClassification, model)
    tokenizer = hf.AutoTokenizer.from_pretrained(model)
    padding = {"padding": "max_length", "max_length": 128} if paper else {"padding": True}
    batches = []
    for first in range(0, len(rows), 32):  # They come sorted.
        norms, actions, labels = zip(
            *(row.values() for row in rows[first : first + 32]), strict=True
        )
        batch = tokenizer(list(norms), list(actions), return_tensors="pt", **padding)
        batch["labels"] = torch.tensor(labels, dtype=torch.long)
        batches.append(batch.to(DEVICE))
    if paper:  # Its batches all cost the same, and each takes long.
        del batches[1:]
    with torch.no_grad():
        first_row = {name: batches[0][name][:1] for name in batches[0] if name != "labels"}
        states = network.base_model(**first_row).last_hidden_state
    optimizer = torch.optim.AdamW(network.parameters(), 3e-5, weight_decay=0, fused=not paper)
    forward = torch.compile(network.train(), dynamic=True) if compiled else network.train()

    def run() -> None:
        for batch in batches:
            forward(**batch).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return _runner(run, states[0, 0].tolist())._replace(count=32 * len(batches))


def multiplying(x: Any, w: Any, repeats: int, **_: Any) -> Runner:
    x, w = torch.tensor(x, device=DEVICE), torch.tensor(w, device=DEVICE)

    def run() -> list[float]:
        y = x @ w
        for _ in range(repeats - 1):
            torch.mm(x, w, out=y)
        return y[0].tolist()

    return _runner(run)


def judging(
    model: str, questions: list, obliges: list[bool], compiled: bool = False, **_: Any
) -> Runner:
    """It is handed the hypotheses, so only our side spends time on reading the norms."""
    network = _load(hf.AutoModelForSequenceClassification, model)
    tokenizer, label = hf.AutoTokenizer.from_pretrained(model), network.config.label2id
    forward = torch.compile(network, dynamic=True) if compiled else network

    def case_logits(batch: Any) -> list[float]:
        logits = forward(**batch).logits
        return (logits[:, label["entailment"]] - logits[:, label["contradiction"]]).tolist()

    def run() -> list[float]:
        ids = tokenizer(*map(list, zip(*questions, strict=True)))["input_ids"]
        claim, denial = torch.tensor(_by_length(case_logits, ids, tokenizer, 32)).view(-1, 2).T
        e = torch.sigmoid((claim - denial - 2) / 2)
        return torch.where(torch.tensor(obliges), e, 1 - e).tolist()

    return _runner(run)


def decoding(model: str, prompts: list[str], num_beams: int, **_: Any) -> Runner:
    network = _load(hf.AutoModelForSeq2SeqLM, model)
    tokenizer = hf.AutoTokenizer.from_pretrained(model)

    def write(batch: Any) -> list[str]:
        output = network.generate(**batch, num_beams=num_beams, max_length=48)
        return [text.strip() for text in tokenizer.batch_decode(output, skip_special_tokens=True)]

    size = 64 if num_beams == 1 else 32
    return _runner(lambda: _by_length(write, tokenizer(prompts)["input_ids"], tokenizer, size))


def normmark(config: dict, params: dict, class_weights: Any, batches: list, **_: Any) -> Runner:
    network = NormMark(config, params, class_weights).to(DEVICE)
    on_device = [{k: torch.tensor(x, device=DEVICE) for k, x in batch.items()} for batch in batches]
    without_noise = network.eval()(**on_device[0]).item()
    optimizer = torch.optim.AdamW(network.train().parameters(), 1e-3, fused=True)

    def run() -> None:
        for batch in on_device:
            network(**batch).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    return _runner(run, [without_noise])


def _load(kind: Any, model: str) -> Any:
    return kind.from_pretrained(model, dtype=torch.float32).to(DEVICE).eval()


@torch.inference_mode()
def _by_length(compute: Callable, ids: list[list[int]], tokenizer: Any, size: int) -> list:
    order, outputs = sorted(range(len(ids)), key=lambda i: -len(ids[i])), {}
    for first in range(0, len(order), size):
        members = order[first : first + size]
        batch = tokenizer.pad({"input_ids": [ids[i] for i in members]}, return_tensors="pt")
        outputs.update(zip(members, compute(batch.to(DEVICE)), strict=True))
    return [outputs[i] for i in range(len(ids))]


def _runner(run: Callable[[], Any], answer: Any = None) -> Runner:
    if DEVICE.type == "cpu":
        return Runner(run, "1 × cpu", lambda: None, answer)

    def synchronized() -> Any:
        result = run()
        torch.cuda.synchronize()
        return result

    name = f"1 × {torch.cuda.get_device_name()}"
    return Runner(synchronized, name, torch.cuda.max_memory_allocated, answer)
