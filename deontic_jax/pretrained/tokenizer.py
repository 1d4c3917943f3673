"""A checkpoint's tokenizer, without the seconds that importing transformers takes."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tokenizers

from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles
from deontic_jax.pretrained.vocabularies import assemble_tokenizer

_CHARACTERS_A_TOKEN = 100  # Far more than any text has: what lies beyond need not be tokenized.
_MOST_SPECIAL_TOKENS = 4  # RoBERTa's, in a pair.
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # As in an argument that is not UTF-8.


class Tokens(NamedTuple):
    ids: list[int]
    type_ids: list[int]
    was_cut: bool


class Tokenizer:
    """Text to token ids and back."""

    def __init__(self, backend: tokenizers.Tokenizer, pad_id: int):
        backend.no_padding()
        backend.encode_special_tokens = True  # "[SEP]" in a user's text is text.
        self._backend = backend
        self.pad_id = pad_id
        found = (backend.token_to_id(token) for token in ("[UNK]", "<unk>"))
        self.unknown_id: int = next((i for i in found if i is not None), -1)

    @classmethod
    def load(cls, name: str | os.PathLike[str]) -> "Tokenizer":
        files = ModelFiles(name)
        path = files.find("tokenizer.json")
        try:
            backend = (
                tokenizers.Tokenizer.from_file(str(path)) if path else assemble_tokenizer(files)
            )
        except InputError:
            raise
        except Exception as error:  # The Rust library raises no narrower type.
            raise InputError(f"Cannot read the tokenizer of {files.name}: {error}") from error
        if backend.get_vocab_size() > files.config.get("vocab_size", np.inf):
            raise InputError(
                f"The tokenizer of {files.name} has more tokens than its model has embeddings. "
                "Check that the two belong together."
            )
        return cls(backend, files.config.get("pad_token_id") or 0)

    def __call__(
        self, texts: Sequence[str], pairs: Sequence[str] | None = None, *, max_length: int = 512
    ) -> dict[str, np.ndarray]:
        """A batch padded to its longest row, for `model.apply(variables, **batch)`."""
        return self.padded(self.encode(texts, pairs, max_length=max_length))

    def padded(self, encoded: Sequence[Tokens], least_length: int = 0) -> dict[str, np.ndarray]:
        lengths = np.array([len(tokens.ids) for tokens in encoded])
        mask = np.arange(lengths.max(initial=least_length)) < lengths[:, None]
        ids, type_ids = np.full(mask.shape, self.pad_id, np.int32), np.zeros(mask.shape, np.int32)
        ids[mask] = [i for tokens in encoded for i in tokens.ids]
        type_ids[mask] = [i for tokens in encoded for i in tokens.type_ids]
        return {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int32),
            "token_type_ids": type_ids,
        }

    def encode(
        self,
        texts: Sequence[str],
        pairs: Sequence[str] | None = None,
        *,
        max_length: int = 512,
        special_tokens: bool = True,
    ) -> list[Tokens]:
        """Unpadded ids. A pair that is too long loses the end of its longer text."""
        if isinstance(texts, str):
            raise TypeError("Give a list of texts, not one string.")
        sides = [texts] if pairs is None else [texts, pairs]
        rows = list(zip(*sides, strict=True))
        room = _CHARACTERS_A_TOKEN * max_length
        shown = [tuple(_HALF_CHARACTER.sub("\ufffd", text[:room]) for text in row) for row in rows]
        self._backend.enable_truncation(max_length)
        encodings = self._backend.encode_batch_fast(
            [text for (text,) in shown] if pairs is None else shown,
            add_special_tokens=special_tokens,
        )
        return [
            Tokens(e.ids, e.type_ids, bool(e.overflowing) or max(map(len, row)) > room)
            for e, row in zip(encodings, rows, strict=True)
        ]

    def encode_keeping(
        self, pairs: Sequence[tuple[str, str]], whole: int, *, max_length: int
    ) -> list[Tokens | None]:
        """Like `encode`, but None for a pair that would lose some of its text number `whole`.

        The longer text is cut first, so one that takes up to half the room is never cut.
        """
        kept = list(dict.fromkeys(pair[whole] for pair in pairs))
        alone = self.encode(kept, max_length=max_length, special_tokens=False)
        lengths = {text: len(x.ids) for text, x in zip(kept, alone, strict=True) if not x.was_cut}
        # The backend pairs every cut piece of one text with every piece of the other.
        fitting = list(dict.fromkeys(pair for pair in pairs if pair[whole] in lengths))
        firsts, seconds = ([pair[side] for pair in fitting] for side in (0, 1))
        encoded = self.encode(firsts, seconds, max_length=max_length)
        half = (max_length - _MOST_SPECIAL_TOKENS) // 2
        found = {
            pair: tokens
            for pair, tokens in zip(fitting, encoded, strict=True)
            if not tokens.was_cut or lengths[pair[whole]] <= half
        }
        return [found.get(pair) for pair in pairs]

    def decode(self, ids: Sequence[int]) -> str:
        return self._backend.decode([int(i) for i in ids]).strip()

    def lost_characters(self, text: str, ids: Sequence[int]) -> set[str]:
        """Those that the ids do not spell. T5 has no token for <, {, ~ or most other scripts."""
        wanted, spelled = (
            set("".join(unicodedata.normalize("NFKC", version).split()))
            for version in (text, self.decode(ids))
        )
        return wanted - spelled

    def token(self, token_id: int | None) -> str | None:
        """None if there is no such token."""
        return None if token_id is None or token_id < 0 else self._backend.id_to_token(token_id)

    def save(self, folder: Path) -> None:
        self._backend.no_truncation()
        # The backend's own `save` would report a full disk as a bare Exception.
        (folder / "tokenizer.json").write_text(self._backend.to_str(pretty=True), encoding="utf-8")
