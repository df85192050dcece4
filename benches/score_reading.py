#!/usr/bin/env python3
"""Scores what was read from scene photos against their published word labels.

usage: score_reading.py TRUTH.jsonl RESULTS.jsonl

RESULTS is what `imgtrans --json` prints, one picture a line; only `input` and
`blocks[].lines[].{text,quad}` are used. A labelled word counts as read when a line whose
box covers its centre, and is not many times too large for its text, holds that word; case,
accents and punctuation are folded. A picture that is missing from RESULTS counts as unread.
"""

import json
import sys
import unicodedata
from pathlib import Path

Polygon = list[list[float]]


def fold(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if c.isalnum())


def centre(polygon: Polygon) -> tuple[float, float]:
    return sum(x for x, _ in polygon) / len(polygon), sum(y for _, y in polygon) / len(polygon)


def covers(polygon: Polygon, point: tuple[float, float]) -> bool:
    xs, ys = zip(*polygon, strict=False)
    return min(xs) <= point[0] <= max(xs) and min(ys) <= point[1] <= max(ys)


def area(polygon: Polygon) -> float:
    xs, ys = zip(*polygon, strict=False)
    return (max(xs) - min(xs)) * (max(ys) - min(ys))


def holds(line: dict, word: dict) -> bool:
    word_share = len(word["text"]) / max(len(line["text"]), len(word["text"]))
    return covers(line["quad"], centre(word["polygon"])) and area(line["quad"]) * word_share <= 12 * area(
        word["polygon"]
    )


def count(words: list[dict], lines: list[dict]) -> tuple[int, int, int]:
    """Returns (right, labelled, read) for one picture."""
    unmatched = [[fold(w) for w in line["text"].split() if fold(w)] for line in lines]
    wanted = [(fold(part), w) for w in words if not w["ignore"] for part in w["text"].split() if fold(part)]
    right = 0
    for text, word in wanted:
        for line, rest in zip(lines, unmatched, strict=False):
            if text in rest and holds(line, word):
                rest.remove(text)
                right += 1
                break
    ignored = [w["polygon"] for w in words if w["ignore"]]
    wrong = sum(
        len(rest)
        for line, rest in zip(lines, unmatched, strict=False)
        if not any(covers(line["quad"], centre(p)) or covers(p, centre(line["quad"])) for p in ignored)
    )
    return right, len(wanted), right + wrong


def score(truth: str, results: str) -> tuple[float, float, float]:
    """Returns precision, recall and F1, in percent."""
    read = {}
    for row in map(json.loads, Path(results).read_text(encoding="utf-8").splitlines()):
        read[Path(row["input"]).name] = [line for block in row.get("blocks", []) for line in block["lines"]]
    pictures = map(json.loads, Path(truth).read_text(encoding="utf-8").splitlines())
    right, labelled, found = map(
        sum, zip(*(count(p["words"], read.get(p["file"], [])) for p in pictures), strict=False)
    )
    return 100 * right / max(found, 1), 100 * right / labelled, 200 * right / (found + labelled)


if __name__ == "__main__":
    print("precision {:.1f}  recall {:.1f}  F1 {:.1f}".format(*score(*sys.argv[1:3])))
