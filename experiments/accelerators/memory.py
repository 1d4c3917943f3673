"""The memory that the papers' configs need on each of eight A100s, by the compiler and the dry run.

    experiments/accelerators/install_compiler.sh /tmp/cuda
    PYTHONPATH=/tmp/cuda python experiments/accelerators/memory.py experiments/results/a100.csv

It needs no GPU and reads no weights. A row takes a minute or two and is written at once. Rows that
the file has are kept, so delete it to measure everything again. The script fails if a config does
not fit, or if the dry run is outside its margin.
"""

import argparse
import csv
import json
import os
import sys
import tempfile
from pathlib import Path

import a100
import jax
from flax.traverse_util import flatten_dict

from deontic_jax import default_config
from deontic_jax.api.tasks import read_config
from deontic_jax.api.training import without_weights
from deontic_jax.configs.overrides import overridden
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.tokenizer import Tokenizer
from deontic_jax.sweeps.reading import read_sweep
from deontic_jax.training import memory

EXPERIMENTS = Path(__file__).parents[1]
SWEEPS = ("table4", "table5", "table6", "table9", "tables10to12", "cues")
SWEEPS += ("normmark_tables", "normmark_figure3", "normmark_unlabelled")
# Of the configs that share a task and a model, the one that is largest by these keys is compiled.
SIZE_KEYS = ("training.batch_size", "data.window", "model.order", "model.previous_turn")
WITHOUT_STEPS = ("tfidf", "probe", "prompted", "remote")
MANUALS_EXAMPLE = {
    "model.pretrained": "EleutherAI/gpt-neo-2.7B",
    "model.remat": True,
    "training.shard_optimizer": True,
}


def gpt_neo(layers, size, heads):
    sizes = {"num_layers": layers, "hidden_size": size, "num_heads": heads}
    attention = {"attention_types": [[["global", "local"], layers // 2]]}
    return {"model_type": "gpt_neo", "max_position_embeddings": 2048} | sizes | attention


def bart(layers, size, heads):
    stack = {"layers": layers, "attention_heads": heads, "ffn_dim": 4 * size}
    both = {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in stack.items()}
    whole = {"architectures": ["BartModel"], "d_model": size, "attention_dropout": 0.1}
    return both | whole


# These models are described and not fetched: by a relative, which lends its tokenizer, and by what
# differs in config.json. Only ALBERT's own tokenizer is another, with 30,000 tokens for 30,522.
DESCRIBED = {
    "albert/albert-xxlarge-v2": (
        "google-bert/bert-base-uncased",
        {"model_type": "albert", "embedding_size": 128, "hidden_act": "gelu_new"}
        | {"hidden_size": 4096, "intermediate_size": 16384, "num_attention_heads": 64}
        | {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0},
    ),
    "EleutherAI/gpt-neo-1.3B": ("openai-community/gpt2", gpt_neo(24, 2048, 16)),
    "EleutherAI/gpt-neo-2.7B": ("openai-community/gpt2", gpt_neo(32, 2560, 20)),
    "facebook/bart-base": ("facebook/bart-large-mnli", bart(6, 768, 12)),
    "facebook/bart-large": ("facebook/bart-large-mnli", bart(12, 1024, 16)),
    "uer/sbert-base-chinese-nli": ("google-bert/bert-base-chinese", {}),
    "ynie/roberta-large-snli_mnli_fever_anli_R1_R2_R3-nli": (
        "FacebookAI/roberta-large",
        {
            "architectures": ["RobertaForSequenceClassification"],
            "id2label": {"0": "entailment", "1": "neutral", "2": "contradiction"},
        },
    ),
}


def every_config():
    """By dotted key, each with the name of its file."""
    os.environ["DEONTIC_CORPUS"] = "socialdial"  # Mandarin, like the licensed corpus of the paper.
    for name in SWEEPS:
        for point in read_sweep(str(EXPERIMENTS / "sweeps" / f"{name}.py"), {}).points:
            yield f"{name}.py", point.config
    for path in sorted(EXPERIMENTS.glob("configs/*_paper.py")):
        yield path.name, flatten_dict(read_config(str(path)).to_dict(), sep=".")


def largest_configs():
    """One for each task and model, and the manual's example."""
    largest = {}
    for source, config in every_config():
        task, size = config["task"], [config.get(key, 0) for key in SIZE_KEYS]
        # NormMark's default and the paper's recipe are two networks.
        kind = task, config["model.pretrained"], task == "normmark" and config["model.pooling"]
        if task not in WITHOUT_STEPS and (kind not in largest or size > largest[kind][0]):
            largest[kind] = size, source, overridden(default_config(task), config)
    yield from ((source, config) for _, source, config in largest.values())
    yield "training.md", overridden(default_config("action"), MANUALS_EXAMPLE)


def as_on_a100(config, scratch):
    """With the precision that the card gets, and a folder for a model that is described."""
    changes = {"model.dtype": "bfloat16"} if config.model.get("dtype") == "auto" else {}
    if config.model.pretrained in DESCRIBED:
        relative, differences = DESCRIBED[config.model.pretrained]
        Tokenizer.load(relative).save(scratch)
        (scratch / "config.json").write_text(json.dumps(ModelFiles(relative).config | differences))
        changes["model.pretrained"] = str(scratch)
    return overridden(config, changes)


def measured(config):
    with tempfile.TemporaryDirectory() as scratch:
        config = as_on_a100(config, Path(scratch))
        task = without_weights(config)
        plan = memory.estimate(task, config, a100.COUNT)
        compiled = a100.bytes_per_device(a100.compiled_step(task, config))
    jax.clear_caches()
    return plan["parameters"], plan["bytes_per_device"]["total"], compiled


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a CSV file, with sizes in bytes")
    output = parser.parse_args().output
    jax.config.update("jax_platforms", "cpu")
    if not output.exists():
        output.write_text("source,task,model,batch_size,parameters,dry_run,compiler\n")
    known = {tuple(row[:4]): row[4:] for row in csv.reader(output.read_text().splitlines())}

    faults = []
    print("| From | Task | Model | Batch | Compiler, GiB | Dry run, GiB |\n" + "|---" * 6 + "|")
    for source, config in largest_configs():
        key = source, config.task, config.model.pretrained, str(config.training.batch_size)
        if key not in known:
            known[key] = measured(config)
            with output.open("a", newline="") as file:
                csv.writer(file, lineterminator="\n").writerow([*key, *known[key]])
        _, planned, compiled = map(int, known[key])
        name = config.model.pretrained.rpartition("/")[2]
        sizes = (f"{size / 2**30:.1f}" for size in (compiled, planned))
        print("|", " | ".join([f"`{source}`", config.task, name, key[3], *sizes]), "|", flush=True)
        if compiled > a100.USABLE:
            faults.append(f"{name} of {source} does not fit.")
        if not a100.agree(planned, compiled):
            faults.append(f"The dry run is outside its margin for {name} of {source}.")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
