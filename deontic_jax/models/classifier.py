"""Sequence classification on top of an encoder."""

import flax.linen as nn
from jaxtyping import Array, Float, Int

from deontic_jax.models.dropout import Dropout
from deontic_jax.models.encoder import Encoder, EncoderConfig
from deontic_jax.models.layers import ACTIVATIONS, Dense
from deontic_jax.models.meshes import on_any_mesh


class Head(nn.Module):
    """Every family's head has this form; they differ in activation and dropout."""

    num_labels: int
    activation: str
    dropout: float
    input_dropout: float = 0.0

    @nn.compact
    def __call__(self, pooled: Float[Array, "*b d"], train: bool) -> Float[Array, "*b labels"]:
        pooled = Dropout(self.input_dropout, name="input_dropout")(pooled, train)
        x = ACTIVATIONS[self.activation](Dense(pooled.shape[-1], name="pooler")(pooled))
        x = Dropout(self.dropout)(x, train)
        return Dense(self.num_labels, name="output")(x)


class Classifier(nn.Module):
    """Token ids to one logit for each of `labels`, read off each sequence's first token."""

    config: EncoderConfig
    labels: tuple[str, ...]
    head_activation: str = "tanh"
    head_dropout: float = 0.1
    head_input_dropout: float = 0.0

    @nn.compact
    @on_any_mesh
    def __call__(
        self,
        input_ids: Int[Array, "*b t"] | None = None,
        attention_mask: Int[Array, "*b t"] | None = None,
        token_type_ids: Int[Array, "*b t"] | None = None,
        position_ids: Int[Array, "*b t"] | None = None,
        starts: Int[Array, "n 2"] | None = None,
        *,
        inputs_embeds: Float[Array, "*b t e"] | None = None,
        train: bool = False,
    ) -> Float[Array, "... labels"]:
        """One row of logits for each row of ids or, for a `Packed` batch, for each of `starts`."""
        first_tokens = (..., 0, slice(None)) if starts is None else (starts[:, 0], starts[:, 1])
        pooled = Encoder(self.config, name="backbone")(
            input_ids,
            attention_mask,
            token_type_ids,
            position_ids,
            inputs_embeds=inputs_embeds,
            read_at=first_tokens,
            train=train,
        )
        head = Head(
            len(self.labels),
            self.head_activation,
            self.head_dropout,
            self.head_input_dropout,
            name="head",
        )
        return head(pooled, train)
