import numpy as np
import pytest
import tokenizers

from deontic_jax.errors import InputError
from deontic_jax.pretrained.tokenizer import Tokenizer
from tests.reference import stored

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "be", "kind", "##ly", "[", "]", "sep"]


@pytest.fixture
def folder(tmp_path):
    ids = {token: i for i, token in enumerate(VOCABULARY)}
    tokenizers.BertWordPieceTokenizer(ids).save(str(tmp_path / "tokenizer.json"))
    return stored.altered("bert", tmp_path, {})


def test_pairs_are_padded_and_typed(folder):
    batch = Tokenizer.load(folder)(["Be kindly", "be"], ["kind", "be"])
    np.testing.assert_array_equal(
        batch["input_ids"], [[2, 5, 6, 7, 3, 6, 3], [2, 5, 3, 5, 3, 0, 0]]
    )
    np.testing.assert_array_equal(batch["attention_mask"].sum(1), [7, 5])
    np.testing.assert_array_equal(batch["token_type_ids"][1], [0, 0, 0, 1, 1, 0, 0])


def test_a_long_pair_loses_the_end_of_its_longer_text_and_says_so(folder):
    long, short = Tokenizer.load(folder).encode(["be " * 20, "be"], ["kind"] * 2, max_length=6)
    assert (long.ids, long.was_cut, short.was_cut) == ([2, 5, 5, 3, 6, 3], True, False)


def test_a_special_tokens_name_is_plain_text(folder):
    assert Tokenizer.load(folder).encode(["[SEP]"])[0].ids == [2, 8, 10, 9, 3]


def test_a_bare_vocabulary_is_assembled(tmp_path):
    (stored.altered("bert", tmp_path, {}) / "vocab.txt").write_text("\n".join(VOCABULARY))
    assert Tokenizer.load(tmp_path).encode(["Be kindly"])[0].ids == [2, 5, 6, 7, 3]


def test_a_foreign_damaged_or_absent_tokenizer_is_refused(folder):
    with pytest.raises(InputError, match="more tokens than its model"):
        Tokenizer.load(stored.altered("bert", folder, {}, vocab_size=5))
    (folder / "tokenizer.json").write_text("{")
    with pytest.raises(InputError, match="Cannot read the tokenizer"):
        Tokenizer.load(folder)
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="has no tokenizer"):
        Tokenizer.load(folder)


@pytest.mark.parametrize("whole", [0, 1])
def test_the_text_to_keep_is_whole_or_the_pair_is_refused(folder, whole):
    sizes = [(kept, other) for kept in range(1, 20) for other in (*range(1, 20), 5000)]
    pairs = [("kind " * kept, "be " * other)[:: -1 if whole else 1] for kept, other in sizes]
    encoded = Tokenizer.load(folder).encode_keeping(pairs, whole, max_length=16)
    for (kept, other), tokens in zip(sizes, encoded, strict=True):
        if kept <= 6 or kept + other <= 13:
            assert (tokens.ids.count(6), tokens.ids.count(5)) == (kept, min(other, 13 - kept))
            assert tokens.was_cut == (kept + other > 13)
        else:
            assert tokens is None


def test_half_a_character_is_no_fault(folder):
    assert Tokenizer.load(folder).encode(["be \udceb kind"])[0].ids == [2, 5, 6, 3]
