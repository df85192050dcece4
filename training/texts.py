"""Reads parallel text: the project's phrases, a corpus folder, and test lines."""

import csv
import lzma
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from project import LANGUAGES, PHRASES, SIGN_TEST, SOURCE_WEIGHTS

SIGN_SOURCES = {"signs", "street", "notices", "wayside", "labels", "everyday", "dishes", "kitchen", "town"}
WORD = re.compile(r"[^\W\d_²³¹¼-¾⁰-₉⅐-↉]+")  # to `re`, superscripts and fractions are word characters but not digits
COMBINING_MARK = re.compile("[\u0300-\u036f]")
NOT_ALPHANUMERIC = re.compile(r"[\W_]+")

Row = tuple[str, str]  # English, then the other language


@dataclass(frozen=True)
class Bitext:
    """What one source has in English and one other language."""

    source: str
    language: str
    path: Path

    @property
    def name(self) -> str:
        return f"{self.source}.en-{self.language}"

    def rows(self) -> list[Row]:
        if self.path.suffix == ".tsv":
            columns = read_columns(self.path)
            return [row for row in zip(columns["en"], columns[self.language], strict=True) if all(row)]
        with lzma.open(self.path, "rt", encoding="utf-8") as file:
            return [(english, other) for english, other in (line.rstrip("\n").split("\t") for line in file)]


def read_columns(path: Path) -> dict[str, list[str]]:
    """A TSV whose header names its languages."""
    header, *rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    for number, row in enumerate(rows, 2):
        if len(row) != len(header):
            raise ValueError(f"{path}:{number}: {len(row)} cells under a header of {len(header)}")
    return {language: [row[i].strip() for row in rows] for i, language in enumerate(header)}


def bitexts(corpus: Path) -> list[Bitext]:
    """The phrases, and the corpus's files from every other source."""
    found = []
    for path in sorted(PHRASES.glob("*.tsv")):
        columns = read_columns(path)
        found += [Bitext(path.stem, language, path) for language in LANGUAGES[1:] if any(columns.get(language, []))]
    phrase_sources = {bitext.source for bitext in found}
    paths = sorted(corpus.glob("*.en-??.tsv.xz"))
    if not paths:
        raise SystemExit(f"{corpus} holds no SOURCE.en-XX.tsv.xz files")
    for path in paths:
        source, pair = path.name.split(".")[:2]
        if source not in phrase_sources:
            found.append(Bitext(source, pair.removeprefix("en-"), path))
    return found


def source_weights() -> dict[str, tuple[float, float]]:
    """How often each source is drawn in the main part of a run, and at its close."""
    with open(SOURCE_WEIGHTS, encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {row["source"]: (float(row["main"]), float(row["closing"])) for row in rows}


def test_sets(folder: Path | None) -> dict[str, dict[str, list[str]]]:
    """Lines by set and language: the project's signs, and every other SET.LANGUAGE.txt in `folder`."""
    sets: dict[str, dict[str, list[str]]] = {}
    paths = sorted(folder.glob("*.*.txt")) if folder else []
    if folder and not paths:
        raise SystemExit(f"{folder} holds no SET.LANGUAGE.txt files")
    for path in paths:
        name, language = path.stem.rsplit(".", 1)
        sets.setdefault(name, {})[language] = path.read_text(encoding="utf-8").splitlines()
    return sets | {"signs": read_columns(SIGN_TEST)}


def plain(text: str) -> str:
    """Lower case, without accents or ligatures."""
    lower = text.lower().replace("ß", "ss").replace("œ", "oe").replace("æ", "ae")
    return COMBINING_MARK.sub("", unicodedata.normalize("NFD", lower))


def folded(line: str) -> str:
    """Equal for lines that differ only in case, accents, punctuation and spacing."""
    return NOT_ALPHANUMERIC.sub("", plain(line))
