"""The default NormMark's loss in PyTorch, as a loop over turns that is batched over windows."""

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
        (count, length), k, objective = label.shape, len(self.class_weights), self.objective
        pooled = source[is_real.flatten().cumsum(0).view(count, length) - 1]
        scaled = (pooled - self.center) / self.spread
        encodings = torch.cat([scaled, cues * len(self.center) ** 0.5], -1)
        states = torch.eye(k + 1, device=source.device)
        labels = beliefs = states[-1].expand(count, -1)
        latent = self.weights["first_latent"].expand(count, -1)
        before, total = torch.zeros_like(encodings[:, 0]), 0
        for t in range(length):
            before = self.model["previous_weight"] * before
            both = self.dropout(torch.cat([encodings[:, t], before], -1), "encoding")
            h = functional.gelu(self.dense("shared", both), approximate="tanh")
            h = self.dropout(h, "encoding")
            mean, log_var = self.mlp("latent_posterior", latent, h).chunk(2, -1)
            prior_mean, prior_log_var = self.mlp("latent_prior", latent).chunk(2, -1)
            z = mean + (log_var / 2).exp() * torch.randn_like(mean) * self.training
            ratio, distance = log_var - prior_log_var, (mean - prior_mean) ** 2
            kl_z = (ratio.exp() - ratio + distance / prior_log_var.exp() - 1).sum(-1) / 2

            log_p_c = self.mlp("label_prior", labels).log_softmax(-1)
            log_q_c = self.mlp("label_posterior", labels, h).log_softmax(-1)
            by_earlier = self.mlp("label_posterior", states, h[:, None]).log_softmax(-1)
            log_belief = (beliefs.clamp(min=1e-30).log()[..., None] + by_earlier).logsumexp(1)
            known = is_labelled[:, t]
            gold = functional.one_hot(label[:, t].long(), k).float() * known[:, None]
            gumbel = -torch.empty_like(log_q_c).exponential_().log() * self.training
            drawn = ((log_q_c + gumbel) / self.model["temperature"]).softmax(-1)
            c = torch.where(known[:, None], gold, drawn)

            bound = (log_p_c * gold).sum(-1) - kl_z.clamp(min=objective["free_nats"])
            if is_scored[:, t].any():
                bound = bound + self.reconstruction(tokens[:, t].long(), z, c)
            supervised = (log_belief * gold) @ self.class_weights * objective["alpha"]
            total = total - ((bound + supervised) * is_scored[:, t]).sum()

            real = is_real[:, t, None]
            labels = torch.where(real, functional.pad(c, (0, 1)), labels)
            beliefs = torch.where(real, functional.pad(log_belief.exp(), (0, 1)), beliefs)
            latent, before = torch.where(real, z, latent), encodings[:, t] * real
        return total / is_scored.sum()

    def reconstruction(self, tokens: Tensor, z: Tensor, c: Tensor) -> Tensor:
        words = functional.embedding(tokens[:, :-1], self.weights["decoder/words/embedding"])
        prompt = [self.dense("decoder/from_latent", z), self.dense("decoder/from_label", c)]
        outputs, _ = self.lstm(
            torch.cat([torch.stack(prompt, 1), self.dropout(words, "decoder")], 1)
        )
        skip = self.dense("decoder/shortcut", torch.cat([z, c], -1))
        logits = self.dense("decoder/output", outputs[:, 1:] + skip[:, None]).flatten(0, 1)
        losses = functional.cross_entropy(
            logits, tokens.flatten(), ignore_index=0, reduction="none"
        )
        return -losses.view_as(tokens).sum(-1)

    def mlp(self, name: str, earlier: Tensor, h: Tensor | None = None) -> Tensor:
        x = self.dense(f"{name}/earlier", earlier)
        x = x if h is None else x + self.dense(f"{name}/turn", h)
        return self.dense(f"{name}/output", x.tanh())

    def dense(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(
            x, self.weights[f"{name}/kernel"], self.weights.get(f"{name}/bias")
        )

    def dropout(self, x: Tensor, part: str) -> Tensor:
        return functional.dropout(x, self.model[f"{part}_dropout"], self.training)
