"""The training loop for a machine without a GPU: a thread a core on fused kernels, and a sampled softmax."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import torch
from torch import Tensor

import cpu_model
from batches import Batch
from cpu_model import Weights
from model import PAD
from run import CLOSING_SHARE, Options, Run

CANDIDATES = 3000  # pieces that a batch's softmax ranks, until the end of the run ranks them all
BATCHES_A_THREAD = 2


def candidates(targets: Tensor, frequency: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The targets and a sample of the other pieces, with the log of how many pieces each stands for."""
    if count >= len(frequency):
        return torch.arange(len(frequency)), torch.zeros_like(frequency)
    drawn = (count * frequency.sqrt() / frequency.sqrt().sum()).clamp(max=1)
    luck = (torch.rand_like(drawn) / drawn).index_fill(0, targets, -1)
    chosen = luck.argsort()[: (int((luck < 1).sum()) + 127) // 128 * 128].sort().values
    chance = 1 - (1 - drawn) * (-len(targets) * frequency).exp()
    return chosen, -chance[chosen].log()


def gradients(w: Weights, batches: list[Batch], frequency: Tensor, count: int) -> tuple[float, int, Weights]:
    """Summed loss, target pieces and gradients."""
    table, bias = w["embedding.weight"], w["output_bias"]
    inner = {name: tensor for name, tensor in w.items() if tensor.requires_grad}
    total = {"embedding.weight": torch.zeros(table.shape), "output_bias": torch.zeros_like(bias)}
    scale, loss, pieces = table.shape[1] ** 0.5, 0.0, 0
    for source, target in batches:
        ids = [source.T.contiguous(), target[:, :-1].T.contiguous()]
        embedded = [(table[i] * scale).requires_grad_() for i in ids]
        wanted = target[:, 1:].T
        x, wanted = cpu_model.states(w, *embedded)[wanted != PAD], wanted[wanted != PAD]
        chosen, boost = candidates(wanted, frequency, count)
        part, dx, d_table, d_bias = cpu_model.softmax(
            x.detach(), table[chosen], bias[chosen], boost, torch.searchsorted(chosen, wanted)
        )
        found = torch.autograd.grad(x, [*embedded, *inner.values()], dx)
        total["output_bias"].index_add_(0, chosen, d_bias)
        for rows, d in (chosen, d_table), (ids[0], found[0] * scale), (ids[1], found[1] * scale):
            total["embedding.weight"].index_add_(0, rows.flatten(), d.flatten(0, -2).float())
        for name, d in zip(inner, found[2:], strict=True):
            total[name] = total[name].add_(d) if name in total else d.clone() if d.ndim == 1 else d
        loss, pieces = loss + part, pieces + len(wanted)
    return loss, pieces, total


def single_threaded() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def working_copy(parameters: Weights) -> Weights:
    """The table and the output bias get their gradients from the sampled softmax, not from autograd."""
    w = {name: p.data.to(cpu_model.REAL) if p.ndim == 2 else p.data for name, p in parameters.items()}
    for name, tensor in w.items():
        tensor.requires_grad_(name not in ("embedding.weight", "output_bias"))
    return w


def set_mean_gradient(parameters: Weights, totals: tuple[Weights, ...], pieces: int, name: str) -> None:
    parameters[name].grad = sum((t[name] for t in totals[1:]), totals[0][name]).contiguous().float().div_(pieces)


def train(options: Options) -> None:
    single_threaded()
    threads = len(os.sched_getaffinity(0))
    run = Run(options, cpu_model.REAL)
    frequency, parameters = run.batches.frequency(), dict(run.model.named_parameters())
    if run.from_scratch:
        run.model.output_bias.data = frequency.log() - frequency.log().mean()

    stream = run.start()
    with ThreadPoolExecutor(threads, initializer=single_threaded) as pool:
        while run.progress < 1:
            w = working_copy(parameters)
            work = sorted(islice(stream, threads * BATCHES_A_THREAD), key=lambda b: b[0].numel() + b[1].numel())
            work[threads:] = work[: threads - 1 : -1]  # the smallest goes with the largest
            count = len(frequency) if run.progress > 1 - CLOSING_SHARE / 2 else CANDIDATES
            jobs = [pool.submit(gradients, w, work[i::threads], frequency, count) for i in range(threads)]
            losses, pieces, totals = zip(*(job.result() for job in jobs), strict=True)
            list(pool.map(partial(set_mean_gradient, parameters, totals, sum(pieces)), parameters))
            if run.prepare_step(1.0, sum(losses), sum(pieces)):
                list(pool.map(lambda optimizer: optimizer.step(), run.optimizers))
            run.report_and_save_if_due()
    run.finish()
