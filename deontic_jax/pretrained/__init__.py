"""Hugging Face checkpoints as parameter trees, and their tokenizers."""
