"""Muon and AdamW, and their learning rate."""

from collections import defaultdict

import torch
from torch import Tensor

from model import Gnmt

WARM_UP_STEPS = 100
DECAY_SHARE = 0.8  # the rate falls to zero over this last part of a run


class Muon(torch.optim.Optimizer):
    """Momentum made orthogonal by Newton-Schulz steps; matrices of one shape go through together."""

    def __init__(self, matrices: list[Tensor], lr: float, weight_decay: float, dtype: torch.dtype) -> None:
        self.dtype = dtype
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": p} for p in by_shape.values()], {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            gradient = torch.stack([p.grad for p in group["params"]])
            momentum = group.setdefault("momentum", torch.zeros_like(gradient)).lerp_(gradient, 0.05)
            x = gradient.lerp_(momentum, 0.95).mT.to(self.dtype)
            x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
            for _ in range(5):
                gram = x @ x.mT
                x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
            update = x.mT.float().contiguous() * 0.2 * x.shape[-1] ** 0.5
            torch._foreach_mul_(group["params"], 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(group["params"], list(update), alpha=-group["lr"])


def optimizers_for(model: Gnmt, lr: float, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    """AdamW for the table and vectors; Muon for the matrices, in halves that can step side by side."""
    matrices = [p for name, p in model.named_parameters() if p.ndim == 2 and "embedding" not in name]
    vectors = [p for p in model.parameters() if p.ndim == 1]
    groups = [{"params": [model.embedding.weight], "weight_decay": 0.02}, {"params": vectors, "weight_decay": 0}]
    halves = [Muon(matrices[i::2], lr, weight_decay=0.05, dtype=dtype) for i in range(2)]
    return [*halves, torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)]


def set_rate(optimizers: list[torch.optim.Optimizer], peak: float, step: int, progress: float) -> None:
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = peak * min(step / WARM_UP_STEPS, 1, (1 - progress) / DECAY_SHARE)
