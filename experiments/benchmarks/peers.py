"""The peers of each race. All get batches sorted by length and padded to their longest row."""

import contextlib
import copy
import functools
import os
from collections.abc import Callable, Iterable
from typing import Any

import bounds
import onnx_peer
import torch
import transformers as hf
from search import EXACT, Field, Peer, Search
from torch_normmark import NormMark

from deontic_jax.data.cache import cache_dir

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
DEVICE_NAME = f"1 × {torch.cuda.get_device_name() if DEVICE.type == 'cuda' else 'cpu'}"
AUTOCAST, NARROW = "PyTorch, bfloat16 autocast", "PyTorch, bfloat16 weights"
# Without oneDNN's kernels, as on AVX2, bfloat16 is so slow that its trials would take an hour.
HAS_BFLOAT16 = DEVICE.type == "cuda" or torch.ops.mkldnn._is_mkldnn_bf16_supported()
PRECISIONS = (EXACT, AUTOCAST, NARROW) if HAS_BFLOAT16 else (EXACT,)

os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(cache_dir() / "benchmarks" / "inductor")
hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()


def judging(model: str) -> Search:
    """An item is a premise and a hypothesis."""
    original = _load(hf.AutoModelForSequenceClassification, model)
    tokenizer = hf.AutoTokenizer.from_pretrained(model)
    names = {name.lower(): index for index, name in original.config.id2label.items()}
    order = [names[name] for name in ("entailment", "neutral", "contradiction")]

    def answering(forward: Callable, precision: str = EXACT, is_compiled: bool = False) -> Peer:
        def run(questions: list, size: int) -> list:
            encoded = tokenizer(*map(list, zip(*questions, strict=True)))
            with _inference(precision, is_compiled), _autocast(precision):
                return _by_length(lambda x: forward(x)[:, order].tolist(), encoded, tokenizer, size)

        return Peer(run)

    def pytorch(precision: str) -> Peer:
        network = _in(precision, original)

        def compiled() -> Peer:  # Freezing folds the constants, and packs the weights once.
            forward = torch.compile(network, dynamic=True, options={"freezing": True})
            return answering(lambda batch: forward(**batch).logits, precision, True)

        eager = answering(lambda batch: network(**batch).logits, precision)
        return eager._replace(compiled=compiled)

    def onnx(is_int8: bool) -> Peer:
        return answering(onnx_peer.session(original, tokenizer, model, is_int8))

    peers = _each(pytorch) | {
        "ONNX Runtime, float32": functools.partial(onnx, False),
        "ONNX Runtime, int8": functools.partial(onnx, True),
    }
    field = Field(peers, (16, 8, 32, 64), 32, _length(tokenizer), DEVICE_NAME)
    return Search(field, bounds.PROBABILITIES)


def decoding(model: str, num_beams: int, growth: int) -> Search:
    """An item is a prompt. A text may be `growth` tokens longer than the longest of its batch."""
    original = _load(hf.AutoModelForSeq2SeqLM, model)
    tokenizer = hf.AutoTokenizer.from_pretrained(model)

    def pytorch(precision: str, is_compiled: bool = False) -> Peer:
        network = _in(precision, original)
        if is_compiled:  # The decoder's step; the encoder runs once for a batch.
            network.forward = torch.compile(network.forward, dynamic=True)

        def write(batch: Any) -> list[str]:
            longest = batch["input_ids"].shape[1] + growth
            output = network.generate(**batch, num_beams=num_beams, max_length=longest)
            texts = tokenizer.batch_decode(output, skip_special_tokens=True)
            ends = (output[:, 1:] == network.config.eos_token_id).any(1).tolist()
            return [text.strip() * has_end for text, has_end in zip(texts, ends, strict=True)]

        def run(prompts: list[str], size: int) -> list[str]:
            with _inference(precision, is_compiled), _autocast(precision):
                return _by_length(write, tokenizer(prompts), tokenizer, size)

        return Peer(run, None, functools.partial(pytorch, precision, True))

    sizes = (64, 32, 128, 256) if num_beams == 1 else (32, 16, 64)
    field = Field(_each(pytorch), sizes, sizes[0], _length(tokenizer), DEVICE_NAME)
    return Search(field, bounds.TEXTS)


def training(model: str, rate: float, first: list[dict]) -> Search:
    """An item is a step's rows, such as `first`. A smaller batch size does a step in parts."""
    original = _load(hf.AutoModelForSequenceClassification, model, num_labels=2)
    tokenizer = hf.AutoTokenizer.from_pretrained(model)

    def encoded(rows: list[dict]) -> Any:
        texts = ([row[key] for row in rows] for key in ("norm", "action"))
        return tokenizer(*texts, padding=True, return_tensors="pt").to(DEVICE)

    def pytorch(precision: str, is_compiled: bool = False) -> Peer:
        network = _in(precision, original)
        with torch.no_grad(), _autocast(precision):
            output = network.base_model(**encoded(first[:1])).last_hidden_state[0, 0].tolist()
        if is_compiled:  # The layers share one program, so it takes a fraction of the time.
            for layer in next(m for m in network.modules() if isinstance(m, torch.nn.ModuleList)):
                layer.compile(dynamic=True)
        optimizer = _optimizer(network, rate, decay=0)

        def run(steps: list[list[dict]], size: int) -> None:
            for rows in steps:
                for part in (rows[at : at + size] for at in range(0, len(rows), size)):
                    labels = torch.tensor([int(row["label"]) for row in part], device=DEVICE)
                    with _autocast(precision):
                        loss = network(**encoded(part), labels=labels).loss
                    (loss * len(part) / len(rows)).backward()
                optimizer.step()
                optimizer.zero_grad()
            loss.item()  # Waits for a GPU.

        linear = [m.weight for m in network.modules() if isinstance(m, torch.nn.Linear)]
        answer = _first_step(output, linear, lambda: run([first], len(first)))
        return Peer(run, answer, functools.partial(pytorch, precision, True))

    def length(rows: list[dict]) -> int:
        return encoded(rows)["input_ids"].shape[1]

    sizes = len(first), len(first) // 2
    return Search(Field(_each(pytorch), sizes, 1, length, DEVICE_NAME, len(first)), bounds.STEPS)


def normmark(config: dict, params: dict, class_weights: Any, first: dict) -> Search:
    """An item is a step's batch, such as `first`."""
    original, options = NormMark(config, params, class_weights).to(DEVICE), config["optimizer"]

    def pytorch(precision: str, is_compiled: bool = False) -> Peer:
        network = _in(precision, original)

        def loss_of(batch: dict) -> torch.Tensor:
            with _autocast(AUTOCAST if precision == NARROW else precision):  # The data is float32.
                return network(**{k: torch.as_tensor(x, device=DEVICE) for k, x in batch.items()})

        network.eval()
        output = [loss_of(first).item()]
        if is_compiled:  # All but the decoder, whose LSTM is one library call.
            network.turn = torch.compile(network.turn, dynamic=False)
        optimizer = _optimizer(network, options["learning_rate"], options["weight_decay"])

        def run(batches: list[dict], _: int) -> None:
            for batch in batches:
                loss_of(batch).backward()
                norm = torch.nn.utils.clip_grad_norm_(network.parameters(), options["clip_norm"])
                optimizer.step()
                optimizer.zero_grad()
            norm.item()  # Waits for a GPU.

        kernels = [x for name, x in network.weights.items() if name.endswith("kernel")]
        answer = _first_step(output, kernels, lambda: run([first], 1))
        return Peer(run, answer, functools.partial(pytorch, precision, True))

    return Search(Field(_each(pytorch), (1,), 4, lambda _: 0, DEVICE_NAME), bounds.STEPS)


def ready() -> None:
    """Does the slow imports."""
    _ = hf.AutoModel, hf.AutoTokenizer, hf.PreTrainedModel


def _each(make: Callable[[str], Peer]) -> dict[str, Callable[[], Peer]]:
    return {precision: functools.partial(make, precision) for precision in PRECISIONS}


def _load(kind: Any, model: str, **options: Any) -> Any:
    network = kind.from_pretrained(
        model, dtype=torch.float32, ignore_mismatched_sizes=True, **options
    )
    return network.to(DEVICE).eval()


def _in(precision: str, network: Any) -> Any:
    return copy.deepcopy(network).to(torch.bfloat16 if precision == NARROW else torch.float32)


def _autocast(precision: str) -> contextlib.AbstractContextManager:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=precision == AUTOCAST)


def _inference(precision: str, is_compiled: bool) -> contextlib.AbstractContextManager:
    """In inference mode autocast casts the weights at every use, and the compiler gains nothing."""
    return torch.no_grad() if is_compiled or precision == AUTOCAST else torch.inference_mode()


def _optimizer(network: Any, rate: float, decay: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.train().parameters(), rate, weight_decay=decay, fused=True)


def _first_step(output: list, weights: Iterable[torch.Tensor], step: Callable[[], None]) -> tuple:
    def copies() -> list:
        return [x.detach().float().cpu().numpy().copy() for x in weights]

    before = copies()
    step()
    return bounds.first_step(output, before, copies())


def _length(tokenizer: Any) -> Callable[[Any], int]:
    return functools.cache(lambda item: len(tokenizer([item])["input_ids"][0]))


def _by_length(compute: Callable, encoded: Any, tokenizer: Any, size: int) -> list:
    ids, outputs = encoded["input_ids"], {}
    order = sorted(range(len(ids)), key=lambda i: -len(ids[i]))
    for first in range(0, len(order), size):
        members = order[first : first + size]
        rows = {name: [column[i] for i in members] for name, column in encoded.items()}
        batch = tokenizer.pad(rows, return_tensors="pt").to(DEVICE)
        outputs.update(zip(members, compute(batch), strict=True))
    return [outputs[i] for i in range(len(ids))]
