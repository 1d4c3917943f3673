"""The default NormMark's loss in PyTorch. Only what depends on the turn before is in the loop."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class NormMark(nn.Module):
    """Takes our parameters and batches. In eval mode there is no dropout and no noise."""

    def __init__(self, config: dict, params: dict, class_weights: Any):
        super().__init__()
        self.model, self.objective = config["model"], config["objective"]
        own = {path.removeprefix("normmark/"): torch.tensor(x) for path, x in params.items()}
        self.register_buffer("center", own.pop("scaling/center"))
        self.register_buffer("spread", own.pop("scaling/spread"))
        self.register_buffer("class_weights", torch.tensor(class_weights))
        size = self.model["decoder_size"]
        self.lstm = nn.LSTM(size, size, batch_first=True)
        self.lstm.load_state_dict(
            {
                "weight_ih_l0": own.pop("decoder/input_gates/kernel").T,
                "bias_ih_l0": own.pop("decoder/input_gates/bias"),
                "weight_hh_l0": own.pop("decoder/recurrent").T,
                "bias_hh_l0": torch.tensor([0.0, 2.0, 0.0, 0.0]).repeat_interleave(size),
            }
        )
        self.weights = nn.ParameterDict(
            {path: x.T.contiguous() if path.endswith("kernel") else x for path, x in own.items()}
        )

    def forward(
        self,
        source: Tensor,
        cues: Tensor,
        tokens: Tensor,
        label: Tensor,
        is_labelled: Tensor,
        is_real: Tensor,
        is_scored: Tensor,
    ) -> Tensor:
        (count, length), k = label.shape, len(self.class_weights)
        pooled = source[is_real.flatten().cumsum(0).view(count, length) - 1]
        scaled = (pooled - self.center) / self.spread
        encodings = torch.cat([scaled, cues * len(self.center) ** 0.5], -1)
        before = functional.pad(encodings * is_real[..., None], (0, 0, 1, -1))
        both = torch.cat([encodings, self.model["previous_weight"] * before], -1)
        h = self.dense("shared", self.dropout(both, "encoding"))
        h = self.dropout(functional.gelu(h, approximate="tanh"), "encoding")
        gold = functional.one_hot(label.long(), k).float() * is_labelled[..., None]

        start = torch.eye(k + 1, device=source.device)[-1].repeat(count, 1).requires_grad_()
        carry = start, start.clone(), self.weights["first_latent"].float().repeat(count, 1)
        outputs = []
        for given in zip(*(x.unbind(1) for x in (h, gold, is_labelled, is_real)), strict=True):
            carry, output = self.turn(*carry, *given)
            outputs.append(output)
        gain, z, c = (torch.stack(x, 1)[is_scored] for x in zip(*outputs, strict=True))
        return (self.reconstruction(tokens[is_scored].long(), z, c) - gain.sum()) / len(gain)

    def turn(
        self,
        labels: Tensor,
        beliefs: Tensor,
        latent: Tensor,
        h: Tensor,
        gold: Tensor,
        is_labelled: Tensor,
        is_real: Tensor,
    ) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
        """The next carry; and the objective without the reconstruction, z and c."""
        mean, log_var = self.mlp("latent_posterior", latent, h).chunk(2, -1)
        prior_mean, prior_log_var = self.mlp("latent_prior", latent).chunk(2, -1)
        z = mean + (log_var / 2).exp() * torch.randn_like(mean) * self.training
        ratio, distance = log_var - prior_log_var, (mean - prior_mean) ** 2
        kl_z = (ratio.exp() - ratio + distance / prior_log_var.exp() - 1).sum(-1) / 2

        states = torch.eye(labels.shape[1], device=h.device)
        log_p_c = self.mlp("label_prior", labels).log_softmax(-1)
        log_q_c = self.mlp("label_posterior", labels, h).log_softmax(-1)
        by_earlier = self.mlp("label_posterior", states, h[:, None]).log_softmax(-1)
        log_belief = (beliefs.clamp(min=1e-30).log()[..., None] + by_earlier).logsumexp(1)
        gumbel = -torch.empty_like(log_q_c).exponential_().log() * self.training
        drawn = ((log_q_c + gumbel) / self.model["temperature"]).softmax(-1)
        c = torch.where(is_labelled[:, None], gold, drawn)

        bound = (log_p_c * gold).sum(-1) - kl_z.clamp(min=self.objective["free_nats"])
        supervised = (log_belief * gold * self.class_weights).sum(-1) * self.objective["alpha"]
        news = functional.pad(c, (0, 1)), functional.pad(log_belief.exp(), (0, 1)), z
        olds = labels, beliefs, latent
        carry = tuple(torch.where(is_real[:, None], *x) for x in zip(news, olds, strict=True))
        return carry, (bound + supervised, z, c)

    def reconstruction(self, tokens: Tensor, z: Tensor, c: Tensor) -> Tensor:
        """The summed loss of all turns' words."""
        words = functional.embedding(tokens[:, :-1], self.weights["decoder/words/embedding"])
        prompt = [self.dense("decoder/from_latent", z), self.dense("decoder/from_label", c)]
        outputs, _ = self.lstm(
            torch.cat([torch.stack(prompt, 1), self.dropout(words, "decoder")], 1)
        )
        skip, is_word = self.dense("decoder/shortcut", torch.cat([z, c], -1)), tokens > 0
        logits = self.dense("decoder/output", (outputs[:, 1:] + skip[:, None])[is_word])
        return functional.cross_entropy(logits, tokens[is_word], reduction="sum")

    def mlp(self, name: str, earlier: Tensor, h: Tensor | None = None) -> Tensor:
        x = self.dense(f"{name}/earlier", earlier)
        x = x if h is None else x + self.dense(f"{name}/turn", h)
        return self.dense(f"{name}/output", x.tanh()).float()

    def dense(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(
            x, self.weights[f"{name}/kernel"], self.weights.get(f"{name}/bias")
        )

    def dropout(self, x: Tensor, part: str) -> Tensor:
        return functional.dropout(x, self.model[f"{part}_dropout"], self.training)
