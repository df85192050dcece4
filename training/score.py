"""Prints BLEU, chrF and log perplexity for each test set and direction."""

import argparse
import subprocess
from itertools import pairwise
from pathlib import Path

import sacrebleu

from project import LANGUAGES
from texts import test_sets

WITH_ENGLISH = [route for other in LANGUAGES[1:] for route in (f"en-{other}", f"{other}-en")]
DEFAULT_ROUTES = [*WITH_ENGLISH, "de-fr", "de-pt", "de-en-pt"]
DEFAULT_SETS = ["signs", "flores"]


class Network:
    """Weights, run by the reference decoder. PyTorch is imported late, so that scoring a program needs none."""

    def __init__(self, weights: Path) -> None:
        import torch

        import storage

        self.model = storage.load(weights).to("cuda" if torch.cuda.device_count() else "cpu")

    def translate(self, lines: list[str], source: str, target: str) -> list[str]:
        import decode

        return decode.translate(self.model, lines, source, target)

    def log_perplexity(self, lines: list[str], references: list[str], source: str, target: str) -> float:
        import decode

        return decode.log_perplexity(self.model, lines, references, source, target)


class Program:
    """An imgtrans binary, with the weights built into it."""

    def __init__(self, binary: Path) -> None:
        self.binary = binary.resolve() if binary.exists() else binary

    def translate(self, lines: list[str], source: str, target: str) -> list[str]:
        command = [str(self.binary), "text", "--translator", "gnmt", "--from", source, "--to", target]
        text = "".join(f"{line}\n" for line in lines)
        output = subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
        translations = output.splitlines()
        if len(translations) != len(lines):
            raise SystemExit(f"{self.binary} gave {len(translations)} lines for {len(lines)}")
        return translations


def scores(translator: Network | Program, lines: list[str], references: list[str], route: list[str]) -> str:
    translations = lines
    for source, target in pairwise(route):
        translations = translator.translate(translations, source, target)
    bleu = sacrebleu.corpus_bleu(translations, [references]).score
    chrf = sacrebleu.corpus_chrf(translations, [references]).score
    result = f"BLEU {bleu:.1f}\tchrF {chrf:.1f}"
    if isinstance(translator, Network) and len(route) == 2:
        result += f"\tlog perplexity {translator.log_perplexity(lines, references, *route):.3f}"
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    scored = parser.add_mutually_exclusive_group(required=True)
    scored.add_argument("--weights", type=Path, help="score these weights")
    scored.add_argument("--imgtrans", type=Path, help="score this binary's `text --translator gnmt`")
    parser.add_argument("--test", type=Path, help="folder of SET.LANGUAGE.txt files; without it, only signs")
    parser.add_argument("--lines", type=int, help="score only the first lines of each set")
    parser.add_argument("jobs", nargs="*", metavar="SET:ROUTE", help="such as signs:en-es, or flores:de-en-pt to pivot")
    args = parser.parse_args()

    sets = test_sets(args.test)
    jobs = args.jobs or [f"{name}:{route}" for name in DEFAULT_SETS if name in sets for route in DEFAULT_ROUTES]
    translator = Network(args.weights) if args.weights else Program(args.imgtrans)
    for job in jobs:
        name, _, languages = job.partition(":")
        route = languages.split("-")
        if len(route) < 2 or not {route[0], route[-1]} <= sets.get(name, {}).keys():
            parser.error(f"no test lines for {job}")
        lines, references = (sets[name][language][: args.lines] for language in (route[0], route[-1]))
        print(f"{job}\t{scores(translator, lines, references, route)}", flush=True)


if __name__ == "__main__":
    main()
