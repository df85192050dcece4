"""The training loop for a GPU: PyTorch's own LSTMs, with dropout and label smoothing."""

import torch
import torch.nn.functional as F

from model import PAD
from run import Options, Run

LOSS_SCALE = 256.0  # cuDNN runs LSTMs in float16
LABEL_SMOOTHING = 0.1


def train(options: Options) -> None:
    run = Run(options, torch.bfloat16)
    stream = run.start()
    while run.progress < 1:
        source, target = next(stream)
        wanted = target[:, 1:].flatten()
        with torch.autocast(options.device, torch.float16):
            logits, _, _ = run.model.decode(target[:, :-1], run.model.encode(source))
            loss = F.cross_entropy(
                logits.flatten(0, 1), wanted, ignore_index=PAD, label_smoothing=LABEL_SMOOTHING, reduction="sum"
            )
        (loss * LOSS_SCALE / options.tokens).backward()
        if run.prepare_step(LOSS_SCALE, loss.detach(), (wanted != PAD).sum()):
            for optimizer in run.optimizers:
                optimizer.step()
        run.model.zero_grad()
        run.report_and_save_if_due()
    run.finish()
