"""Linen modules and pure functions. No files, tokenizers or ConfigDicts."""
