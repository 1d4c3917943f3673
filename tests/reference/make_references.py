"""Writes tiny random checkpoints, and what transformers on PyTorch computes from them.

Run `python tests/reference/make_references.py`; it needs the `reference` extra.
"""

import json
from pathlib import Path

import numpy as np
import torch
import transformers as hf

FOLDER = Path(__file__).parent
LENGTHS = (23, 5, 14, 9)
LABELS = {0: "contradiction", 1: "neutral", 2: "entailment"}

SIZES = {"vocab_size": 40, "max_position_embeddings": 32, "id2label": LABELS}
BERT = SIZES | {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
BART = SIZES | {
    "d_model": 16,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
}
T5 = {
    "vocab_size": 40,
    "d_model": 16,
    "d_ff": 24,
    "d_kv": 4,
    "num_heads": 3,
    "num_layers": 3,
    "num_decoder_layers": 2,
    "relative_attention_num_buckets": 8,
    "relative_attention_max_distance": 12,
    "decoder_start_token_id": 0,
}
GENERATORS = {
    "t5": hf.T5Config(**T5),
    "flan-t5": hf.T5Config(**T5, feed_forward_proj="gated-gelu", tie_word_embeddings=False),
    "bart": hf.BartConfig(**BART),
}
BEAMS = {"max_length": 16, "num_beams": 3}
NEVER = BEAMS | {"length_penalty": 2.0, "early_stopping": "never"}
FORCED = {"forced_bos_token_id": 3, "forced_eos_token_id": 2, "no_repeat_ngram_size": 2}
SEARCHES = {
    "greedy": {"max_length": 16},
    "beams": BEAMS,
    "long": BEAMS | {"length_penalty": 2.0},
    "early": BEAMS | {"length_penalty": 2.0, "early_stopping": True},
    "never": NEVER,
    "no_repeats": NEVER | {"no_repeat_ngram_size": 3},
    "short": BEAMS | {"length_penalty": -0.5},
    "cut": BEAMS | {"max_length": 6},
    "greedy_constrained": FORCED | {"max_length": 16, "min_length": 13},
    "beams_constrained": BEAMS | FORCED | {"max_length": 9, "min_length": 4},
}
CLASSIFIERS = {
    "bart-classifier": hf.BartConfig(**BART),
    "bert": hf.BertConfig(**BERT),
    "roberta": hf.RobertaConfig(**BERT, type_vocab_size=1, layer_norm_eps=1e-5),
    "distilbert": hf.DistilBertConfig(**SIZES, dim=16, hidden_dim=24, n_layers=2, n_heads=2),
    "albert": hf.AlbertConfig(**BERT, embedding_size=8),
    "deberta": hf.DebertaV2Config(
        **BERT,
        pooler_hidden_size=16,
        relative_attention=True,
        position_buckets=8,  # So few that most offsets fall in the logarithmic ones.
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
    ),
    "gpt-neo": hf.GPTNeoConfig(
        **SIZES,
        hidden_size=16,
        num_layers=2,
        num_heads=2,
        attention_types=[[["global", "local"], 1]],
        window_size=6,  # Longer than one row, and shorter than the others.
        resid_dropout=0.1,
        bos_token_id=2,
        eos_token_id=2,
        pad_token_id=0,
    ),
}


def randomized(model):
    """At their initial values, biases, norms and attention would hide mistakes."""
    torch.manual_seed(0)
    for name, weights in model.named_parameters():
        is_scale = ("norm" in name.lower() or ".ln_" in name) and name.endswith("weight")
        torch.nn.init.normal_(weights, mean=float(is_scale), std=0.3)
    return model.eval()


def padded_batch(config, lengths, seed):
    mask = np.arange(max(lengths)) < np.array(lengths)[:, None]
    ids = np.random.default_rng(seed).integers(4, config.vocab_size, mask.shape)
    if config.is_encoder_decoder:
        ids[np.arange(len(ids)), np.array(lengths) - 1] = config.eos_token_id
    batch = {"input_ids": np.where(mask, ids, config.pad_token_id), "attention_mask": mask}
    if getattr(config, "type_vocab_size", 0) > 1:
        batch["token_type_ids"] = mask & (np.arange(max(lengths)) >= 3)
    return {name: torch.tensor(array).long() for name, array in batch.items()}


def save(name, model, arrays):
    """Stores the model, the arrays, and the gradient that the model holds."""
    model.save_pretrained(FOLDER / name)
    (FOLDER / name / "generation_config.json").unlink(missing_ok=True)
    for key, weights in model.named_parameters():
        arrays[f"gradient/{key.removeprefix(f'{model.base_model_prefix}.')}"] = weights.grad
    arrays = {key: tensor.detach().numpy() for key, tensor in arrays.items()}
    np.savez_compressed(FOLDER / name / "expected.npz", **arrays)


def write_classifier(name, config):
    model = randomized(hf.AutoModelForSequenceClassification.from_config(config))
    batch = padded_batch(config, LENGTHS, seed=0)
    labels = torch.arange(len(LENGTHS)) % len(LABELS)
    output = model(**batch, labels=labels)
    output.loss.backward()
    hidden = model.base_model(**batch).last_hidden_state
    save(name, model, batch | {"labels": labels, "hidden": hidden, "logits": output.logits})


def teach_to_count(model):
    """Up from the input's first token, in random strides, until the vocabulary runs out.

    Outputs then end at many lengths, and beams have real choices to make.
    """
    config, optimizer = model.config, torch.optim.Adam(model.parameters(), 1e-2)
    for step in range(200):
        batch = padded_batch(config, (3, 6) * 16, seed=step)
        counts = batch["input_ids"][:, :1] + torch.randint(1, 6, (32, 15)).cumsum(1)
        is_past = counts >= config.vocab_size
        labels = counts.masked_fill(is_past, config.eos_token_id)
        model(**batch, labels=labels.masked_fill(is_past.cumsum(1) > 1, -100)).loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def generated(model, batch, settings):
    """`generate` with nothing but these settings, and padded to `max_length` with the pad id."""
    model.generation_config.forced_eos_token_id = None
    ids = model.generate(**batch, **settings)
    is_end = ids[:, 1:] == model.config.eos_token_id
    ids[:, 1:][is_end.cumsum(1) > is_end] = model.config.pad_token_id
    width = settings["max_length"] - ids.shape[1]
    return torch.nn.functional.pad(ids, (0, width), value=model.config.pad_token_id)


def write_generator(name, config):
    model = hf.AutoModelForSeq2SeqLM.from_config(config)
    if name == "flan-t5":  # transformers ties them whatever the config says.
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
        model.config.tie_word_embeddings = False
    teach_to_count(randomized(model))

    batch = padded_batch(config, LENGTHS * 4, seed=100)
    targets, mask = padded_batch(config, (7, 18, 3, 9) * 4, seed=101).values()
    output = model(**batch, labels=torch.where(mask > 0, targets, -100))
    output.loss.backward()
    arrays = batch | {"target_ids": targets, "target_mask": mask}
    arrays |= {"hidden": output.encoder_last_hidden_state[:4], "logits": output.logits[:4]}
    arrays |= {f"generated/{key}": generated(model, batch, s) for key, s in SEARCHES.items()}
    save(name, model, arrays)


if __name__ == "__main__":
    for name, config in CLASSIFIERS.items():
        write_classifier(name, config)
    for name, config in GENERATORS.items():
        write_generator(name, config)
    (FOLDER / "searches.json").write_text(json.dumps(SEARCHES, indent=2) + "\n")
