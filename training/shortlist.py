"""Prints models/shortlist.tsv: for each language, a 1 for each wordpiece that its text uses and a 0 for the rest."""

import argparse
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from project import LANGUAGES, WORDPIECES
from texts import bitexts, source_weights

COVERAGE = 0.9985  # of the pieces that a translation does not copy from its source


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="folder of SOURCE.en-XX.tsv.xz files")
    pieces, weights = SentencePieceProcessor(model_file=str(WORDPIECES)), source_weights()
    counts = {language: np.zeros(pieces.vocab_size()) for language in LANGUAGES}
    for bitext in bitexts(parser.parse_args().corpus):
        english, other = (pieces.encode(list(side)) for side in zip(*bitext.rows(), strict=True))
        for language, sources, targets in (bitext.language, english, other), ("en", other, english):
            written = [piece for old, new in zip(sources, targets, strict=True) for piece in new if piece not in old]
            counts[language] += weights[bitext.source][0] * np.bincount(written, minlength=pieces.vocab_size())
    for language, count in counts.items():
        falling = np.sort(count)[::-1]
        least = falling[np.searchsorted(falling.cumsum(), COVERAGE * falling.sum())]
        print(language, "".join("01"[int(is_used)] for is_used in count >= least), sep="\t")


if __name__ == "__main__":
    main()
