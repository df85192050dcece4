"""Learns a SentencePiece unigram table from a weighted sample of the text. A new table needs new weights."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

from sentencepiece import SentencePieceTrainer

from model import EOS, PAD, UNK, Config
from project import LANGUAGES
from texts import bitexts, source_weights

SAMPLE = 500_000
NOT_ENGLISH_SHARE = 0.7


def sample(corpus: Path) -> Iterator[str]:
    weights = source_weights()
    rows, shares = [], []
    for bitext in bitexts(corpus):
        found = bitext.rows()
        rows += found
        shares += [weights[bitext.source][0]] * len(found)
    rng = random.Random(0)
    return (row[rng.random() < NOT_ENGLISH_SHARE] for row in rng.choices(rows, shares, k=SAMPLE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="folder of SOURCE.en-XX.tsv.xz files")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    sentences = sample(args.corpus)
    with open(args.output, "wb") as file:
        SentencePieceTrainer.train(
            sentence_iterator=sentences,
            model_writer=file,
            vocab_size=Config.vocabulary,
            character_coverage=0.9998,
            byte_fallback=True,
            split_digits=True,
            pad_id=PAD,
            unk_id=UNK,
            eos_id=EOS,
            bos_id=-1,
            control_symbols=[*(f"<2{x}>" for x in LANGUAGES), *(f"<{x}>" for x in LANGUAGES), "<auto>"],
            minloglevel=2,
        )


if __name__ == "__main__":
    main()
