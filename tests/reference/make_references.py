"""Writes tiny random checkpoints, and what transformers on PyTorch computes from them.

Run `python tests/reference/make_references.py`; it needs the `reference` extra.
"""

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
CLASSIFIERS = {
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
}


def randomized(model):
    """At their initial values, biases, norms and attention would hide mistakes."""
    torch.manual_seed(0)
    for name, weights in model.named_parameters():
        is_scale = "norm" in name.lower() and name.endswith("weight")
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


if __name__ == "__main__":
    for name, config in CLASSIFIERS.items():
        write_classifier(name, config)
