"""Turns the phrases and a corpus folder into weighted, directed training examples."""

import itertools
import random
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from augment import as_misread, as_on_a_sign, stable_hash
from names import Census, renamed
from project import LANGUAGES, SOURCE_WEIGHTS, WORDPIECES
from texts import SIGN_SOURCES, Bitext, bitexts, folded, source_weights, test_sets

LONGEST = 72  # pieces
ZERO_SHOT = {"de", "pt"}  # never seen together, to measure zero-shot translation
# Spanish comes first; French and German have the most text.
LANGUAGE_WEIGHT = {"en": 1.0, "es": 2.0, "fr": 0.7, "de": 0.7, "pt": 1.1, "it": 1.1}
DIRECT_PAIR_WEIGHT = 0.12  # a pair without English, relative to one with it
NOISY_SHARE = 0.15
SIGN_NOISY_COPIES = 3  # of each row; together they weigh this many times NOISY_SHARE
COPY_WEIGHT = 0.02  # text already in the target language stays as it is
RENAMED_COPIES, RENAMED_WEIGHT = 16, 1 / 16  # many light copies, so that no one name is worth remembering


@dataclass
class Part:
    """One bitext: row `i` of `english` translates row `i` of `other`."""

    source: str
    language: str
    keys: np.ndarray  # equal where the English is equal, to join languages
    english: np.ndarray
    other: np.ndarray
    noisy_rows: np.ndarray
    noisy_english: np.ndarray
    noisy_other: np.ndarray
    renamed_english: np.ndarray
    renamed_other: np.ndarray
    dropped: int  # rows that equal a test line


def padded(pieces: SentencePieceProcessor, texts: list[str]) -> np.ndarray:
    """Rows that are too long come out empty and are never sampled."""
    table = np.zeros((len(texts), LONGEST), np.int16)
    for row, ids in zip(table, pieces.encode(texts, num_threads=2), strict=True):
        if len(ids) <= LONGEST:
            row[: len(ids)] = ids
    return table


def census(bitext: Bitext) -> Census:
    return Census.of(bitext.rows())


def read(bitext: Bitext, test_lines: set[str], names: list[str]) -> Part:
    everything = bitext.rows()
    rows = [as_on_a_sign(*row) for row in everything if test_lines.isdisjoint(map(folded, row))]
    pieces = SentencePieceProcessor(model_file=str(WORDPIECES))
    rng, signs = random.Random(bitext.name), bitext.source in SIGN_SOURCES
    noisy = rng.choices(range(len(rows)), k=int(len(rows) * (SIGN_NOISY_COPIES if signs else NOISY_SHARE)))
    renamed_rows = renamed(rows, names, RENAMED_COPIES, rng) if signs else []
    return Part(
        bitext.source,
        bitext.language,
        np.array([stable_hash(english) for english, _ in rows], np.int64),
        padded(pieces, [english for english, _ in rows]),
        padded(pieces, [other for _, other in rows]),
        np.array(noisy, np.int64),
        padded(pieces, [as_misread(rows[i][0], rng) for i in noisy]),
        padded(pieces, [as_misread(rows[i][1], rng) for i in noisy]),
        padded(pieces, [english for english, _ in renamed_rows]),
        padded(pieces, [other for _, other in renamed_rows]),
        dropped=len(everything) - len(rows),
    )


def read_all(corpus: Path, test: Path) -> list[Part]:
    found = sorted(bitexts(corpus), key=lambda bitext: -bitext.path.stat().st_size)
    if unweighted := {bitext.source for bitext in found} - source_weights().keys():
        raise SystemExit(f"{SOURCE_WEIGHTS} has no row for {', '.join(sorted(unweighted))}")
    columns = (lines for test_set in test_sets(test).values() for lines in test_set.values())
    test_lines = {folded(line) for lines in columns for line in lines} - {""}
    whole = Census()
    with Pool() as pool:
        for counted in pool.imap_unordered(census, found):
            whole.add(counted)
        parts = pool.map(partial(read, test_lines=test_lines, names=whole.rare_names()), found, chunksize=1)
    print(f"{sum(part.dropped for part in parts)} rows dropped because they equal a test line")
    print(f"{sum(len(part.renamed_english) for part in parts)} rows added with names swapped")
    return parts


def load(corpus: Path, test: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Returns sentences, examples (source row, target row, their languages), and main and closing weights."""
    weights = source_weights()
    tables: list[np.ndarray] = []
    examples, shares = [], []

    def keep(table: np.ndarray) -> np.ndarray:
        start = sum(map(len, tables))
        tables.append(table)
        return np.arange(start, start + len(table))

    def add(source: str, a: np.ndarray, b: np.ndarray, from_: str, to: str, share: float) -> None:
        languages = np.tile([LANGUAGES.index(from_), LANGUAGES.index(to)], (len(a), 1))
        examples.append(np.column_stack([a, b, languages]))
        share *= LANGUAGE_WEIGHT[to] * min(LANGUAGE_WEIGHT[from_], 1.2)
        shares.append(np.tile(np.array(weights[source], np.float32) * share, (len(a), 1)))

    by_source = defaultdict(list)
    for part in read_all(corpus, test):
        english, other = keep(part.english), keep(part.other)
        renamed_english, renamed_other = keep(part.renamed_english), keep(part.renamed_other)
        noisy_share = NOISY_SHARE * len(english) / max(len(part.noisy_rows), 1)
        noisy_share *= SIGN_NOISY_COPIES if part.source in SIGN_SOURCES else 1
        add(part.source, english, other, "en", part.language, 1)
        add(part.source, other, english, part.language, "en", 1)
        add(part.source, keep(part.noisy_english), other[part.noisy_rows], "en", part.language, noisy_share)
        add(part.source, keep(part.noisy_other), english[part.noisy_rows], part.language, "en", noisy_share)
        add(part.source, renamed_english, renamed_other, "en", part.language, RENAMED_WEIGHT)
        add(part.source, renamed_other, renamed_english, part.language, "en", RENAMED_WEIGHT)
        add(part.source, other, other, part.language, part.language, COPY_WEIGHT)
        add(part.source, english, english, "en", "en", COPY_WEIGHT / 4)
        by_source[part.source].append((part, other))
    for source, group in by_source.items():
        for (a, a_rows), (b, b_rows) in itertools.combinations(group, 2):
            if {a.language, b.language} != ZERO_SHOT:
                _, i, j = np.intersect1d(a.keys, b.keys, return_indices=True)
                add(source, a_rows[i], b_rows[j], a.language, b.language, DIRECT_PAIR_WEIGHT)
                add(source, b_rows[j], a_rows[i], b.language, a.language, DIRECT_PAIR_WEIGHT)
    share = np.concatenate(shares)
    return np.concatenate(tables), np.concatenate(examples), share[:, 0], share[:, 1]
