#!/usr/bin/env python3
"""Scores grouping: how many labelled blocks of the wild pictures came out as one block, read right.

usage: score_blocks.py INDEX.jsonl RESULTS.jsonl

A labelled block counts when some block of the result is at least 90% similar, after folding
case, accents, spaces and punctuation. Only blocks in the default recogniser's scripts count.
The labels are model-labelled, and where a block ends is a judgement: 100 is not expected.
"""

import json
import sys
import unicodedata
from difflib import SequenceMatcher
from pathlib import Path

from score_reading import fold

SCRIPTS = ("LATIN", "CJK", "HIRAGANA", "KATAKANA")


def readable(text: str) -> bool:
    return all(unicodedata.name(c, "").startswith(SCRIPTS) for c in text if c.isalpha())


def score(index: str, results: str) -> tuple[float, list[str]]:
    """Returns the percentage found, and the blocks that were not."""
    found = {}
    for row in map(json.loads, Path(results).read_text(encoding="utf-8").splitlines()):
        found[Path(row["input"]).name] = [fold(block["text"]) for block in row.get("blocks", [])]
    total, missed = 0, []
    for picture in map(json.loads, Path(index).read_text(encoding="utf-8").splitlines()):
        for block in filter(readable, picture["blocks"] or []):
            total += 1
            ratios = (
                SequenceMatcher(None, fold(block), text, False).ratio() for text in found.get(picture["file"], [])
            )
            if max(ratios, default=0) < 0.9:
                missed.append(f"{picture['file']}: {block}")
    return 100 * (total - len(missed)) / total, missed


if __name__ == "__main__":
    percent, missed = score(*sys.argv[1:3])
    print(*missed, f"blocks found {percent:.1f}", sep="\n")
