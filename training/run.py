"""What the CPU and CUDA loops have in common: the clock, the schedule, reports, and resuming."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

import storage
from batches import Batch, Batches
from model import Config, Gnmt
from optimizers import optimizers_for, set_rate

CLOSING_SHARE = 0.15  # the end of the run samples by the closing weights
MEANING_SHARE = 0.75  # of the first embedding's length; the rest is random, and tells languages apart
FEWEST_REPORTS, MOST_SECONDS_UNSAVED = 8, 240


@dataclass(frozen=True)
class Options:
    output: Path
    corpus: Path
    test: Path
    seconds: float
    start_from: Path | None
    embeddings: Path | None
    width: int
    lr: float
    dropout: float
    tokens: int
    device: str


def first_model(options: Options) -> Gnmt:
    if options.start_from:
        model = storage.load(options.start_from).train()
        model.dropout.p = options.dropout
        return model
    assert options.embeddings
    model = Gnmt(Config(width=options.width, dropout=options.dropout))
    meanings = F.normalize(torch.from_numpy(np.load(options.embeddings))[:, : options.width].float())
    table = model.embedding.weight.data
    table.copy_(F.normalize(MEANING_SHARE * meanings + (1 - MEANING_SHARE**2) ** 0.5 * table))
    return model


class Run:
    """Goes on from `OUTPUT.state`, where there is one, for `seconds` more."""

    def __init__(self, options: Options, muon_dtype: torch.dtype) -> None:
        self.options = options
        self.batches = Batches(options.corpus, options.test, options.device, options.tokens)
        self.model = first_model(options).to(options.device)
        self.optimizers = optimizers_for(self.model, options.lr, muon_dtype)
        self.state = Path(f"{options.output}.state")
        self.step, self.begun = 0, 0.0
        self.from_scratch = not options.start_from and not self.state.exists()
        if self.state.exists():
            self.step, self.begun, *saved = torch.load(self.state, map_location=options.device)
            for part, values in zip([self.model, *self.optimizers], saved, strict=True):
                part.load_state_dict(values)
            print(f"resuming at {self.begun:.0%}, step {self.step}", flush=True)
        self.progress = self.begun
        self.started = self.reported = time.monotonic()
        self.loss: float | Tensor = 0.0
        self.pieces: int | Tensor = 0
        self.skipped = 0

    def start(self) -> Iterator[Batch]:
        self.started = self.reported = time.monotonic()
        return self.batches.stream(closing=lambda: self.progress > 1 - CLOSING_SHARE)

    def prepare_step(self, longest_gradient: float, loss: float | Tensor, pieces: int | Tensor) -> bool:
        """Moves the schedule on and clips the gradients. False if they overflowed, and the step must be skipped."""
        self.step += 1
        self.progress = self.begun + (1 - self.begun) * (time.monotonic() - self.started) / self.options.seconds
        if not torch.nn.utils.clip_grad_norm_(self.model.parameters(), longest_gradient).isfinite():
            self.skipped += 1
            return False
        set_rate(self.optimizers, self.options.lr, self.step, min(self.progress, 1))
        self.loss, self.pieces = self.loss + loss, self.pieces + pieces
        return True

    def report_and_save_if_due(self) -> None:
        elapsed = time.monotonic() - self.reported
        if elapsed <= min(self.options.seconds / FEWEST_REPORTS, MOST_SECONDS_UNSAVED):
            return
        loss = self.loss / self.pieces if self.pieces else float("nan")
        skipped = f", {self.skipped} steps overflowed" if self.skipped else ""
        rate = self.pieces / elapsed
        print(f"{self.progress:.0%} step {self.step} loss {loss:.3f}, {rate:.0f} pieces/s{skipped}", flush=True)
        unfinished = Path(f"{self.state}.part")
        torch.save([self.step, self.progress, *(p.state_dict() for p in [self.model, *self.optimizers])], unfinished)
        unfinished.replace(self.state)
        storage.save(self.model, self.options.output)
        self.reported, self.loss, self.pieces, self.skipped = time.monotonic(), 0.0, 0, 0

    def finish(self) -> None:
        storage.save(self.model, self.options.output)
        self.state.unlink(missing_ok=True)
