"""A NormMark run's ELBO terms over training, and how much its decoder relies on z and on c.

    deontic train --config normmark --workdir runs/terms --config.model.place=false \\
      --config.model.previous_weight=1 --config.objective.rebalance=false \\
      --config.model.evidence=false --config.model.shared_size=256 \\
      --config.model.encoding_dropout=0.4 --config.data.labelled_share=0.5
    python experiments/normmark_terms.py runs/terms

Each dev turn is reconstructed from its own z and gold c, and then with one of them taken from a
random other turn. A latent that the decoder ignores would lose nothing. Writes
results/normmark_terms.json, in nats a turn.
"""

import argparse
import functools
import json
from pathlib import Path

import jax
import numpy as np

from deontic_jax import Tagger, Turns, load_tokenizer, turn_elbo
from deontic_jax.runs.stored import open_model
from deontic_jax.runs.workdir import Workdir
from deontic_jax.tagging.splits import DIALOGUES
from deontic_jax.tagging.vocabulary import Vocabulary
from deontic_jax.training.entry import Scoring
from deontic_jax.training.splits import rows_to_score

RESULTS = Path(__file__).with_name("results") / "normmark_terms.json"


def dev_turns(workdir, tagger):
    """All dev turns, end to end, and which of them begin a dialogue."""
    dialogues = rows_to_score(open_model(workdir.path), Scoring(split="dev"), DIALOGUES)
    length = workdir.config.data.decoder_length
    turns = [turn for dialogue in dialogues for turn in dialogue.turns]
    words = load_tokenizer(workdir.path).encode(
        [turn.text for turn in turns], max_length=length, special_tokens=False
    )
    label_ids = {label: i for i, label in enumerate(tagger.labels)}
    arrays = Turns(
        encoding=np.vstack([tagger.encode(dialogue.turns) for dialogue in dialogues]),
        tokens=Vocabulary.load(workdir.model_files()).to_decoder([w.ids for w in words], length),
        label=np.array([label_ids.get(turn.label, 0) for turn in turns]),
        is_labelled=np.array([turn.label in label_ids for turn in turns]),
        is_real=np.ones(len(turns), bool),
    )
    return arrays, np.array([i == 0 for d in dialogues for i in range(len(d.turns))])


def reliance(model, params, turns, is_first):
    def step(carry, inputs):
        turn, first, key = inputs
        carry = jax.lax.cond(first, lambda: model.start(params), lambda: carry)
        carry, terms = turn_elbo(model, params, carry, turn, key)
        return carry, (carry.latents[0], carry.labels[0, :-1], terms.kl_z)

    keys = jax.random.split(jax.random.key(0), len(is_first))
    _, (z, c, kl_z) = jax.lax.scan(step, model.start(params), (turns, is_first, keys))

    @jax.jit
    def log_p_s(params, *inputs):
        decoder = model.bind({"params": params}).decoder
        return jax.vmap(lambda *turn: decoder(*turn, train=False))(*inputs).mean()

    reconstruction = functools.partial(log_p_s, params, turns.tokens)

    other = np.random.default_rng(0).permutation(len(z))
    return {
        "kl_z": kl_z.mean(),
        "reconstruction": reconstruction(z, c),
        "with_another_z": reconstruction(z[other], c),
        "with_another_c": reconstruction(z, c[other]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("workdir", type=Workdir, help="a normmark run with links between turns")
    workdir = parser.parse_args().workdir

    tagger = Tagger(workdir.path)
    dev = reliance(tagger.model, tagger.params, *dev_turns(workdir, tagger))
    name = workdir.path.name
    logged = map(json.loads, (workdir.path / "metrics.jsonl").read_text().splitlines())
    results = {
        "command": f"python experiments/normmark_terms.py runs/{name}",
        "dev": {name: round(float(value), 2) for name, value in dev.items()},
        "training": [
            {k: round(x, 2) for k, x in row.items() if not k.endswith(("split", "_per_second"))}
            for row in logged
            if row["split"] == "train"
        ],
    }
    RESULTS.write_text(json.dumps(results, indent=2) + "\n")
    print(json.dumps(results["dev"]))


if __name__ == "__main__":
    main()
