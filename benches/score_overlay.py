#!/usr/bin/env python3
"""Has an independent reader (RapidOCR) look at pictures before and after translation.

usage: score_overlay.py RESULTS.jsonl        from `imgtrans ... --json`, into a language with spaces

replaced   words that the reader finds in the input and no longer finds in that place, %;
           names and words that both languages share stay, so 100 is not expected
legible    words of the translations that it finds where they were painted, %;
           blocks whose original it cannot read either (arcs, mostly) are left out
ghosts     words of the originals, absent from the translation, that it still finds there, %
same size  blocks painted at 0.8 to 1.1 of the original's size, %; the reader's own line
           heights, which are good to about 15%, must roughly agree
overlaps   pairs of painted blocks that share a tenth of the smaller one more than their originals did

Numbers do not replace looking at the pictures.
"""

import itertools
import json
import math
import statistics
import sys
from pathlib import Path

from shapely import Polygon, union_all

from run_peer import flush_denormals, rapidocr
from score_reading import fold


def words(text: str) -> list[str]:
    return [word for word in map(fold, text.split()) if len(word) >= 3]


def shape(quad: list) -> Polygon:
    return Polygon(quad).convex_hull


def within(area: Polygon, lines: list[dict]) -> list[dict]:
    return [line for line in lines if area.contains(shape(line["quad"]).centroid)]


def text(lines: list[dict]) -> str:
    return " ".join(line["text"] for line in lines)


def height(lines: list[dict]) -> float:
    return statistics.median(min(math.dist(a, b), math.dist(b, c)) for a, b, c, _ in (line["quad"] for line in lines))


def score(results: str) -> dict[str, float]:
    flush_denormals()
    read = rapidocr(cuda=False)
    replaced, legible, ghosts, sized, overlaps = [], [], [], [], 0
    for row in map(json.loads, Path(results).read_text(encoding="utf-8").splitlines()):
        if "error" in row:
            continue
        blocks = [block for block in row["blocks"] if block["status"] == "translated"]
        before = read(Path(row["input"]).read_bytes())
        after = read(Path(row["output"]).read_bytes()) if blocks else before
        for line in before:
            left = words(text([other for other in after if shape(other["quad"]).intersects(shape(line["quad"]))]))
            replaced += [word not in left for word in words(line["text"]) if word.isalpha()]
        places = []
        for block in blocks:
            painted, original = (
                shape(block["painted"]["quad"]),
                union_all([shape(line["quad"]) for line in block["lines"]]),
            )
            places.append((painted, original))
            was, now = within(original, before), within(painted.union(original.convex_hull), after)
            if 2 * sum(word in fold(text(was)) for word in words(block["text"])) >= len(words(block["text"])):
                legible += [word in fold(text(now)) for word in words(block["translation"])]
            ghosts += [
                word in words(text(now)) for word in words(block["text"]) if word not in fold(block["translation"])
            ]
            agrees = not was or bool(now) and 0.7 <= height(now) / height(was) <= 1.4
            sized.append(agrees and 0.8 <= block["painted"]["size_px"] / block["style"]["size_px"] <= 1.1)
        for (a, old_a), (b, old_b) in itertools.combinations(places, 2):
            overlaps += a.intersection(b).area - old_a.intersection(old_b).area > min(a.area, b.area) / 10
    shares = {"replaced": replaced, "legible": legible, "ghosts": ghosts, "same size": sized}
    return {name: 100 * sum(hits) / max(len(hits), 1) for name, hits in shares.items()} | {
        "overlaps": overlaps,
        "blocks": len(sized),
    }


if __name__ == "__main__":
    print("  ".join(f"{name} {value:.1f}" for name, value in score(sys.argv[1]).items()))
