"""The reference beam search, with GNMT's length normalisation and coverage penalty, and teacher-forced scoring."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import torch
import torch.nn.functional as F
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from model import EOS, PAD, UNK, Gnmt, LstmState
from project import WORDPIECES

BEAM = 4
LENGTH_ALPHA = 0.8
COVERAGE_BETA = 0.02


@cache
def wordpieces() -> SentencePieceProcessor:
    return SentencePieceProcessor(model_file=str(WORDPIECES))


@torch.no_grad()
def search(model: Gnmt, source: Tensor, beam: int) -> list[list[int]]:
    rows, length = source.shape
    memory = model.encode(source).repeat_interleave(beam, 0)
    output = source[:, :1].repeat_interleave(beam, 0)
    log_p = memory.new_full((rows, beam), -1e9, dtype=torch.float)
    log_p[:, 0] = 0
    first = torch.arange(rows, device=source.device)[:, None] * beam
    coverage = memory.new_zeros((rows * beam, length), dtype=torch.float)
    best_score = log_p.new_full((rows,), -1e8)
    limit = 2 * length + 8
    best = source.new_full((rows, limit), PAD)
    states: list[LstmState] | None = None
    done = torch.zeros_like(best_score, dtype=torch.bool)
    for step in range(1, limit + 1):
        logits, states, attention = model.decode(output[:, -1:], memory, states)
        coverage = coverage + attention[:, 0]
        scores = logits[:, 0].float().log_softmax(-1) + log_p.view(-1, 1)
        scores[:, [PAD, UNK]] = -1e9
        covered = coverage[:, 2:-1].clamp(1e-3, 1).log().sum(-1)
        ended = scores[:, EOS] / ((5 + step) / 6) ** LENGTH_ALPHA + COVERAGE_BETA * covered
        # A hypothesis may end only where </s> ranks among its sentence's top `beam` choices.
        floor = scores.view(rows, -1).topk(beam).values[:, -1].repeat_interleave(beam)
        may_end = (scores[:, EOS] >= floor) & (step > 1) | (step == limit)
        score, which = ended.masked_fill(~may_end, -1e9).view(rows, beam).max(-1)
        better = (score > best_score) & ~done
        best_score = torch.where(better, score, best_score)
        best[better, : step - 1] = output[(first[:, 0] + which)[better], 1:]
        scores[:, EOS] = -1e9
        log_p, choice = scores.view(rows, -1).topk(beam)
        done |= log_p[:, 0] / ((5 + step + 3) / 6) ** LENGTH_ALPHA < best_score
        if done.all():
            break
        parent = (first + choice // logits.shape[-1]).flatten()
        output = torch.cat([output[parent], choice.view(-1, 1) % logits.shape[-1]], 1)
        states = [(h[:, parent], c[:, parent]) for h, c in states]
        coverage = coverage[parent]
    return [[piece for piece in row if piece != PAD] for row in best.tolist()]


def source_batches(model: Gnmt, lines: list[str], source: str, target: str) -> Iterator[tuple[list[int], Tensor]]:
    """Line numbers and their pieces, grouped by length because the network has no padding mask."""
    prefix = wordpieces().piece_to_id([f"<2{target}>", f"<{source}>"])
    encoded = [[*prefix, *ids, EOS] for ids in wordpieces().encode(lines)]
    by_length = defaultdict(list)
    for i, ids in enumerate(encoded):
        by_length[len(ids)].append(i)
    for indices in by_length.values():
        yield indices, torch.tensor([encoded[i] for i in indices], device=model.output_bias.device)


def translate(model: Gnmt, lines: list[str], source: str, target: str) -> list[str]:
    result = [""] * len(lines)
    for indices, batch in source_batches(model, lines, source, target):
        for i, ids in zip(indices, search(model, batch, BEAM), strict=True):
            result[i] = wordpieces().decode(ids)
    return result


@torch.no_grad()
def log_perplexity(model: Gnmt, lines: list[str], references: list[str], source: str, target: str) -> float:
    """Nats for each piece of the references, `</s>` included."""
    start = wordpieces().piece_to_id(f"<2{target}>")
    encoded = [torch.tensor([start, *ids, EOS]) for ids in wordpieces().encode(references)]
    loss = 0.0
    for indices, batch in source_batches(model, lines, source, target):
        wanted = pad_sequence([encoded[i] for i in indices], batch_first=True, padding_value=PAD).to(batch.device)
        logits, _, _ = model.decode(wanted[:, :-1], model.encode(batch))
        loss += F.cross_entropy(logits.flatten(0, 1), wanted[:, 1:].flatten(), ignore_index=PAD, reduction="sum").item()
    return loss / sum(len(ids) - 1 for ids in encoded)
