"""Draws training batches from the weighted examples."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import corpus
from decode import wordpieces
from model import EOS, PAD, Config
from project import LANGUAGES

UNKNOWN_SOURCE_SHARE = 0.3
ROUND = 200_000  # examples drawn at a time, or as many as fill a few hundred batches

Batch = tuple[Tensor, Tensor]  # sources and targets


class Batches:
    """Samples examples by weight and cuts them into batches whose sources have one length."""

    def __init__(self, corpus_folder: Path, test_folder: Path, device: str, tokens: int) -> None:
        table, examples, main, closing = corpus.load(corpus_folder, test_folder)
        self.tokens = tokens
        self.table = torch.from_numpy(table).to(device)
        self.lengths = (self.table != PAD).sum(1)
        self.examples = torch.from_numpy(examples).to(device)
        usable = (self.lengths[self.examples[:, :2]] > 0).all(1)
        self.weights = [torch.from_numpy(w).to(device).double() * usable for w in (main, closing)]
        pieces = wordpieces()
        self.to_tag = torch.tensor([pieces.piece_to_id(f"<2{x}>") for x in LANGUAGES], device=device)
        self.from_tag = torch.tensor([pieces.piece_to_id(f"<{x}>") for x in LANGUAGES], device=device)
        self.auto_tag = pieces.piece_to_id("<auto>")
        weighted_pieces = (self.lengths[self.examples[:, 1]] * self.weights[0]).sum()
        print(f"{len(examples)} examples, {weighted_pieces / 1e6:.0f}M weighted target pieces", flush=True)

    def frequency(self) -> Tensor:
        """Each piece's share of all targets."""
        rows = torch.bincount(self.examples[:, 1], self.weights[0], len(self.table))
        used = self.table != PAD
        counts = torch.bincount(self.table[used].long(), rows.repeat_interleave(self.lengths), Config.vocabulary) + 1
        counts[EOS] = rows.sum()
        return (counts / counts.sum()).float()

    def stream(self, closing: Callable[[], bool]) -> Iterator[Batch]:
        while True:
            yield from self.round(closing())

    def round(self, closing: bool) -> Iterator[Batch]:
        weights = self.weights[closing]
        expected = weights * (max(ROUND, self.tokens * 40) / weights.sum())
        chosen = self.examples.repeat_interleave((expected + torch.rand_like(expected)).long(), 0)
        chosen = chosen[torch.randperm(len(chosen), device=chosen.device)]
        lengths = self.lengths[chosen[:, :2]]
        order = (lengths[:, 0] * 128 + lengths[:, 1]).argsort(stable=True)
        chosen, (sources, targets) = chosen[order], lengths[order].cpu().numpy().T
        spans = []
        for length in np.unique(sources):
            start, stop = np.searchsorted(sources, [length, length + 1])
            cost = (targets[start:stop] + length + 4).sum() / 2
            edges = np.linspace(start, stop, int(cost // self.tokens) + 2).astype(int)
            spans += [(a, b, length, targets[b - 1]) for a, b in pairwise(edges) if b > a]
        np.random.shuffle(spans)
        for start, stop, source_length, target_length in spans:
            rows = chosen[start : min(stop, start + 3 * self.tokens // target_length)]
            yield self.batch(rows, source_length, target_length)

    def batch(self, rows: Tensor, source_length: int, target_length: int) -> Batch:
        to = self.to_tag[rows[:, 3], None]
        hidden = torch.rand(len(rows), 1, device=rows.device) < UNKNOWN_SOURCE_SHARE
        from_ = self.from_tag[rows[:, 2], None].masked_fill(hidden, self.auto_tag)
        source = torch.cat([to, from_, self.table[rows[:, 0], :source_length], torch.full_like(to, EOS)], 1)
        target = torch.cat([to, self.table[rows[:, 1], :target_length], torch.full_like(to, PAD)], 1)
        return source, target.scatter(1, self.lengths[rows[:, 1], None] + 1, EOS)
