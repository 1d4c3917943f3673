"""Greedy search, sampling and beam search for any model, each a `while_loop` that stops early.

Under the same settings they choose as transformers' `generate` does.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

# step(state, tokens, parents, position) gives the next token's logits [rows, beams, vocabulary]
# and a new state. tokens[r, i] stands at `position` and continues the last step's beam
# parents[r, i]. The state is the model's own: a search neither reads nor reorders it.
Step = Callable[[Any, Array, Array, Array], tuple[Array, Any]]

_BLOCK = 128


class SpecialTokens(NamedTuple):
    start: int
    end: int
    pad: int


@dataclasses.dataclass(frozen=True)
class Search:
    """The fields have the names and meanings of transformers' `GenerationConfig`."""

    max_length: int = 32  # Like `min_length`, it counts the start token.
    min_length: int = 0
    num_beams: int = 1
    length_penalty: float = 1.0
    early_stopping: bool | Literal["never"] = False
    no_repeat_ngram_size: int = 0
    forced_bos_token_id: int | None = None
    forced_eos_token_id: int | None = None
    temperature: float = 1.0  # This and the rest are for sampling, which takes a key.
    top_k: int = 0  # 0 for all tokens.
    top_p: float = 1.0

    def __post_init__(self) -> None:
        if self.max_length < 2 or self.num_beams < 1:
            raise ValueError("A search needs max_length of at least 2 and num_beams of at least 1.")
        if self.early_stopping not in (True, False, "never"):
            raise ValueError(f"early_stopping is {self.early_stopping!r}, not a bool or 'never'.")
        if not (self.temperature >= 0 and self.top_k >= 0 and 0 < self.top_p <= 1):
            raise ValueError("Give a temperature and top_k of 0 or more, and a top_p in (0, 1].")


def decode(
    step: Step,
    state: Any,
    num_rows: int,
    tokens: SpecialTokens,
    search: Search,
    key: jax.Array | None = None,
) -> Int[Array, "rows max_length"]:
    """For each row, the start token, up to the end token, then padding.

    It is the best sequence that the search finds or, with a `key`, a sample.
    """
    is_shaped = (search.temperature, search.top_k, search.top_p) != (1, 0, 1)
    if key is None and is_shaped and search.temperature:
        raise ValueError("temperature, top_k and top_p are for sampling. Give a key too.")
    if key is not None and search.num_beams > 1:
        raise ValueError("Sampling takes one beam. Drop the key or num_beams.")
    empty = jnp.full((num_rows, search.num_beams, search.max_length), tokens.pad)
    run = functools.partial(_one_path, key=key) if search.num_beams == 1 else _beam_search
    return run(step, state, empty.at[..., 0].set(tokens.start), tokens, search)[:, 0]


class _Path(NamedTuple):
    length: Int[Array, ""]
    sequences: Int[Array, "rows 1 max_length"]
    is_open: Bool[Array, "rows 1"]
    state: Any


def _one_path(
    step: Step,
    state: Any,
    sequences: Array,
    tokens: SpecialTokens,
    search: Search,
    key: jax.Array | None,
) -> Array:
    parents = jnp.zeros(sequences.shape[:2], jnp.int32)

    def extend(now: _Path) -> _Path:
        logits, state = step(now.state, now.sequences[..., now.length - 1], parents, now.length - 1)
        logits = _constrain(logits, now.sequences, now.length, tokens, search)
        if key is None or not search.temperature:
            chosen = top_k(logits, 1)[1][..., 0]
        else:
            chosen = jax.random.categorical(
                jax.random.fold_in(key, now.length), _shaped(logits, search)
            )
        chosen = jnp.where(now.is_open, chosen, tokens.pad)
        sequences = now.sequences.at[..., now.length].set(chosen)
        return _Path(now.length + 1, sequences, now.is_open & (chosen != tokens.end), state)

    first = _Path(jnp.int32(1), sequences, jnp.ones(parents.shape, bool), state)
    return _until_closed(extend, first, search).sequences


def _shaped(logits: Array, search: Search) -> Array:
    """Tempered, then cut to the top k, then to the fewest tokens that hold top_p of the rest."""
    logits = logits.astype(jnp.float32) / search.temperature
    if not search.top_k and search.top_p == 1:
        return logits
    best, _ = top_k(logits, min(search.top_k or logits.shape[-1], logits.shape[-1]))
    if search.top_p < 1:
        probs = jax.nn.softmax(best)
        best = jnp.where(jnp.cumsum(probs, axis=-1) - probs < search.top_p, best, jnp.inf)
    return jnp.where(logits < best.min(-1, keepdims=True), -jnp.inf, logits)


class _Hypotheses(NamedTuple):
    sequences: Int[Array, "rows n max_length"]
    scores: Float[Array, "rows n"]  # -inf marks an empty place.

    def best(self, count: int) -> tuple["_Hypotheses", Int[Array, "rows count"]]:
        scores, places = top_k(self.scores, count)
        return _Hypotheses(_take(self.sequences, places), scores), places

    def only(self, kept: Bool[Array, "rows n"]) -> "_Hypotheses":
        return self._replace(scores=jnp.where(kept, self.scores, -jnp.inf))


class _Beams(NamedTuple):
    length: Int[Array, ""]
    live: _Hypotheses  # Scored by log probability.
    parents: Int[Array, "rows beams"]
    finished: _Hypotheses  # Scored by log probability over length ** length_penalty.
    is_open: Bool[Array, " rows"]
    state: Any


def _beam_search(
    step: Step, state: Any, sequences: Array, tokens: SpecialTokens, search: Search
) -> Array:
    num_rows, num_beams = sequences.shape[:2]

    def extend(now: _Beams) -> _Beams:
        length, sequences = now.length, now.live.sequences
        logits, state = step(now.state, sequences[..., length - 1], now.parents, length - 1)
        # Each beam can end in only one way, so half of these candidates can always go on.
        log_probs, words = _best_words(logits, sequences, length, tokens, search)
        totals = now.live.scores[..., None] + log_probs
        scores, flat = top_k(totals.reshape(num_rows, -1), 2 * num_beams)
        parents, chosen = flat // words.shape[-1], _take(words.reshape(num_rows, -1), flat)
        candidates = _Hypotheses(_take(sequences, parents).at[..., length].set(chosen), scores)
        ends = (chosen == tokens.end) | (length + 1 == search.max_length)
        live, places = candidates.only(~ends).best(num_beams)

        counts = ends & (jnp.arange(2 * num_beams) < num_beams) & now.is_open[:, None]
        ended = candidates._replace(scores=_penalized(scores, length, search)).only(counts)
        pooled = jax.tree.map(lambda *both: jnp.concatenate(both, axis=1), now.finished, ended)
        finished, _ = pooled.best(num_beams)
        is_open = now.is_open & _can_improve(live, finished, length, search)
        return _Beams(length + 1, live, _take(parents, places), finished, is_open, state)

    empty = _Hypotheses(sequences, jnp.full((num_rows, num_beams), -jnp.inf, jnp.float32))
    live = empty._replace(scores=empty.scores.at[:, 0].set(0))
    parents = jnp.zeros((num_rows, num_beams), jnp.int32)
    first = _Beams(jnp.int32(1), live, parents, empty, jnp.ones(num_rows, bool), state)
    return _until_closed(extend, first, search).finished.sequences


def _best_words(
    logits: Array, sequences: Array, length: Array, tokens: SpecialTokens, search: Search
) -> tuple[Float[Array, "rows beams n"], Int[Array, "rows beams n"]]:
    """Each beam's likeliest next words. Only they are given log probabilities, to save a pass."""
    logits, count = logits.astype(jnp.float32), min(2 * search.num_beams, logits.shape[-1])
    best, words = top_k(_constrain(logits, sequences, length, tokens, search), count)
    normalizer = jax.nn.logsumexp(logits, axis=-1, keepdims=True)
    for position in _forced(search):  # A forced token is certain.
        normalizer = jnp.where(length == position, 0, normalizer)
    return best - normalizer, words


def _can_improve(live: _Hypotheses, finished: _Hypotheses, length: Array, search: Search) -> Array:
    """Whether the best live beam is expected to displace the worst finished one."""
    worst = finished.scores[:, -1]
    if search.early_stopping == "never":
        hoped_length = search.max_length - 1 if search.length_penalty > 0 else length
        return _penalized(live.scores[:, 0], hoped_length, search) > worst
    if search.early_stopping:
        return jnp.isneginf(worst)
    return _penalized(live.scores[:, 0], length, search) > worst


def _penalized(scores: Array, length: Array | int, search: Search) -> Array:
    return scores / jnp.float32(length) ** search.length_penalty


def _until_closed(extend: Callable[[Any], Any], first: Any, search: Search) -> Any:
    return jax.lax.while_loop(
        lambda now: now.is_open.any() & (now.length < search.max_length), extend, first
    )


def _constrain(
    scores: Float[Array, "rows beams vocabulary"],
    sequences: Int[Array, "rows beams max_length"],
    length: Array,
    tokens: SpecialTokens,
    search: Search,
) -> Float[Array, "rows beams vocabulary"]:
    """Rules out the tokens that may not follow the first `length` of each sequence."""
    vocabulary = jnp.arange(scores.shape[-1])
    if 0 < search.no_repeat_ngram_size < search.max_length:
        scores = _ban_repeats(scores, sequences, length, search.no_repeat_ngram_size)
    if search.min_length:
        is_early_end = (vocabulary == tokens.end) & (length < search.min_length)
        scores = jnp.where(is_early_end, -jnp.inf, scores)
    for position, token in _forced(search).items():
        scores = jnp.where(length == position, jnp.where(vocabulary == token, 0, -jnp.inf), scores)
    return scores


def _forced(search: Search) -> dict[int, int]:
    """Tokens by their positions."""
    both = (1, search.forced_bos_token_id), (search.max_length - 1, search.forced_eos_token_id)
    return {position: token for position, token in both if token is not None}


def _ban_repeats(scores: Array, sequences: Array, length: Array, size: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(sequences.shape[-1]), size)
    ngrams = sequences[..., windows]  # [rows, beams, windows, size]
    latest = jax.lax.dynamic_slice_in_dim(sequences, length - size + 1, size - 1, axis=-1)
    repeats = (ngrams[..., :-1] == latest[..., None, :]).all(-1) & (windows[:, -1] < length)
    rows, beams, _ = jnp.indices(repeats.shape, sparse=True)
    return scores.at[rows, beams, ngrams[..., -1]].add(jnp.where(repeats, -jnp.inf, 0))


def top_k(scores: Array, count: int) -> tuple[Array, Array]:
    """As `lax.top_k`. Of a long row, only the blocks with the highest maxima can hold a winner."""
    *batch, size = scores.shape
    scores, num_blocks = scores.reshape(-1, size), -(-size // _BLOCK)
    if num_blocks <= count:
        values, places = jax.lax.top_k(scores, count)
    else:
        scores = jnp.pad(scores, [(0, 0), (0, -size % _BLOCK)], constant_values=-jnp.inf)
        blocks = scores.reshape(-1, num_blocks, _BLOCK)
        chosen = jnp.sort(jax.lax.top_k(blocks.max(-1), count)[1])  # In order, so ties fall alike.
        values, within = jax.lax.top_k(_take(blocks, chosen).reshape(len(blocks), -1), count)
        places = _take(chosen, within // _BLOCK) * _BLOCK + within % _BLOCK
    return values.reshape(*batch, count), places.reshape(*batch, count)


def _take(values: Array, places: Int[Array, "rows n"]) -> Array:
    return values[jnp.arange(len(places))[:, None], places]
