"""Trains the translator for a fixed time, on a GPU if there is one, and writes int8 weights."""

import argparse
from pathlib import Path

import torch

from run import Options

DEFAULTS = {
    "cuda": {"width": 384, "dropout": 0.15, "tokens": 24000},
    "cpu": {"width": 256, "dropout": 0.0, "tokens": 2400},
}


def parse_options(device: str) -> Options:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="weights to write; OUTPUT.state resumes an interrupted run")
    parser.add_argument("--corpus", type=Path, required=True, help="folder of SOURCE.en-XX.tsv.xz files")
    parser.add_argument("--test", type=Path, required=True, help="folder of SET.LANGUAGE.txt lines to keep out")
    parser.add_argument("--seconds", type=float, required=True, help="the learning rate falls to zero over this time")
    start = parser.add_mutually_exclusive_group(required=True)
    start.add_argument("--start-from", type=Path, help="weights to continue from")
    start.add_argument("--embeddings", type=Path, help="start from scratch, with this output of embeddings.py")
    parser.add_argument("--width", type=int, choices=range(64, 385, 64), help="from scratch (default %(default)s)")
    parser.add_argument("--lr", type=float, default=2e-3, help="peak learning rate (default %(default)s)")
    parser.add_argument("--dropout", type=float, help="on a GPU only (default %(default)s)")
    parser.add_argument("--tokens", type=int, help="pieces in a batch (default %(default)s)")
    parser.set_defaults(**DEFAULTS[device])
    return Options(**vars(parser.parse_args()), device=device)


def main() -> None:
    options = parse_options("cuda" if torch.cuda.device_count() else "cpu")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    # Imported late, because importing the CPU loop compiles its kernels.
    if options.device == "cuda":
        from cuda_loop import train
    else:
        from cpu_loop import train
    train(options)


if __name__ == "__main__":
    main()
