"""The judge as a pure function of its parameters, for `jit`, `grad` and `vmap`."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from deontic_jax.data.files.rows import quoted
from deontic_jax.errors import InputError
from deontic_jax.judging.classifiers import Inputs
from deontic_jax.judging.nli import nli_logits
from deontic_jax.judging.passages import Report
from deontic_jax.judging.plans import planned, terms_of
from deontic_jax.judging.scorer import Case, Scorer
from deontic_jax.judging.tuned import has_origin, is_fine_tuned, unconditional
from deontic_jax.models import entailment
from deontic_jax.models.layers import Params
from deontic_jax.models.meshes import on_any_mesh
from deontic_jax.pretrained.tokenizer import Tokens
from deontic_jax.runs.stored import StoredModel

Batch = dict[str, Any]

_TOKEN_STEP = 16  # Lengths are rounded up to a multiple, so that few shapes compile.


class JudgeFunction:
    """A batch has the model's inputs as [pair, question, token], and an NLI model's `plan`."""

    def __init__(self, stored: StoredModel, labels: Sequence[str] | None, scorer: Scorer):
        self._stored, self._tokenizer, self._scorer = stored, stored.tokenizer(), scorer
        self._max_length = stored.model.config.max_length
        self._asks = stored.task != "action"
        if self._asks:
            self._columns = np.array(nli_logits(stored.model, stored.name, labels).columns)

    def encode(self, cases: Sequence[Case]) -> Batch:
        if not cases:
            raise InputError("There are no pairs to encode.")
        for case in cases:
            if case.problem:
                raise _refusal(case, case.problem)
            if len(Report(case.action).spans) > 1:
                raise _refusal(
                    case, "a long report is read in passages: encode a verdict's `evidence` instead"
                )
        if not self._asks:
            data = self._stored.config.data
            shown = Inputs(self._tokenizer, min(data.max_length, self._max_length), data.inputs)
            return self._padded(cases, [shown([(case.norm, case.action)]) for case in cases])
        if has_origin(self._stored):
            cases = unconditional(cases, self._scorer.p_applies(cases))
        hypotheses, plan = planned(cases, [terms_of(c, is_fine_tuned(self._stored)) for c in cases])
        tokens = [
            self._tokenizer.encode_keeping(
                [(case.action, text) for text in texts or [""]], 1, max_length=self._max_length
            )
            for case, texts in zip(cases, hypotheses, strict=True)
        ]
        return self._padded(cases, tokens) | {"plan": plan}

    @on_any_mesh
    def apply(self, params: Params, batch: Batch) -> Float[Array, "*b"]:
        shape = batch["attention_mask"].shape[:-1]  # [*b, question]
        inputs: Batch = {
            name: jnp.reshape(x, (-1, *x.shape[len(shape) :]))
            for name, x in batch.items()
            if name != "plan"
        }
        logits = self._stored.model.apply({"params": params}, **inputs)
        logits = jnp.reshape(logits, (*shape, -1))  # type: ignore[arg-type]
        if not self._asks:
            return jax.nn.sigmoid(logits[..., 0, 1] - logits[..., 0, 0])
        return entailment.p_comply(entailment.three_way(logits[..., self._columns]), batch["plan"])

    def _padded(self, cases: Sequence[Case], tokens: Sequence[Sequence[Tokens | None]]) -> Batch:
        """A pair with fewer questions repeats its last, since a row of padding has no output."""
        rows: list[Tokens] = []
        count = max(map(len, tokens))
        for case, questions in zip(cases, tokens, strict=True):
            whole = [x for x in questions if x and not x.was_cut]
            if len(whole) < len(questions):
                raise _refusal(case, "the pair is too long for the model to read at once")
            rows += whole + whole[-1:] * (count - len(whole))
        length = -(-max(len(x.ids) for x in rows) // _TOKEN_STEP) * _TOKEN_STEP
        padded = self._tokenizer.padded(rows, min(length, self._max_length))
        return {name: x.reshape(len(cases), count, -1) for name, x in padded.items()}


def _refusal(case: Case, why: str) -> InputError:
    return InputError(f"Cannot encode {quoted(case.norm)} with {quoted(case.action)}: {why}.")
