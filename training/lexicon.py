"""Writes the lexicon: how common each word is in each language, and how it is usually spelt.

One line a key, sorted by its bytes: `key<TAB>entry<TAB>entry...`. The key is the word in lower case without accents
or ligatures. An entry is the language, a two-digit cost, round(-4 ln frequency), and the word as it stands inside a
sentence, left out when that equals the key. A language's entries go most frequent first.
"""

import argparse
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from project import LANGUAGES
from texts import SIGN_SOURCES, WORD, Bitext, bitexts, plain

SOFTWARE = {"ddtp", "docs", "games", "ui"}
SIGN_LIKE = SIGN_SOURCES | {"signwords"}
CURATED = SIGN_LIKE | {"cldr", "facts", "food", "hazard", "phrases", "places", "storybooks", "tatoeba", "tatoebapivot"}
CURATED |= {"things", "vocabulary", "words", "basics", "news", "knowledge", "reading"}
HEADWORDS = {"cldr", "facts", "words"}  # a word alone in a row has its true case
WEIGHT = dict.fromkeys(SOFTWARE, 0.1) | dict.fromkeys(SIGN_LIKE, 8.0)
WEIGHT |= {"food": 2.0, "hazard": 3.0, "places": 3.0, "vocabulary": 2.0, "europarl": 0.5, "services": 0.5}

SHARED_WORD_RATE = 0.3  # translators leave a word such as "hotel" as it is at least this often
RAREST_SPELLING = 0.03  # of its key's count
CAPITAL_MAJORITY = 3.0  # outside German, capitals must outnumber lower case by this much
LONGEST_ENDING, SHORTEST_STEM = 2, 4
LEAST_COUNT = 0.95  # one sighting in prose, or ten in software
LONGEST_RARE_WORD = 9  # letters; longer ones cost the most bytes and are the least likely to come again

INSIDE_SENTENCE = re.compile(rf"(?:(?<=[^\W\d_][ '’])|(?<=, )){WORD.pattern}")
LATIN = re.compile("[a-zà-ɏ]+")

Weighted = defaultdict[str, float]


def weighted() -> Weighted:
    return defaultdict(float)


def add(total: Weighted, counts: Counter[str], weight: float) -> None:
    for word, count in counts.items():
        total[word] += count * weight


@dataclass
class Tally:
    """One language's words, in lower case but for `cased`. A copy is a word that the row's other half also has."""

    own: Weighted = field(default_factory=weighted)
    copies: dict[str, Weighted] = field(default_factory=lambda: defaultdict(weighted))  # by the other half's language
    cased: Weighted = field(default_factory=weighted)
    sightings: Weighted = field(default_factory=weighted)  # 2 or more earns an entry
    sentences: set[str] = field(default_factory=set)
    rows_with: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # outside software
    rows_sharing: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


def case_evidence(sentence: str, words: list[str], language: str, source: str) -> list[str]:
    """The words whose case is their own, and not that of a sentence's start, a title or a line in capitals."""
    if len(words) == 1 and source in HEADWORDS:
        return words
    if sentence.isupper():
        return []
    long_words = [word for word in words[1:] if len(word) > 3]
    if language != "de" and 2 * sum(map(str.islower, long_words)) < max(len(long_words), 1):
        return [word for word in words if word.islower()]
    return INSIDE_SENTENCE.findall(sentence) + [word for word in words[:1] if word.islower()]


def count_bitext(bitext: Bitext, tallies: dict[str, Tally]) -> None:
    rows = [[unicodedata.normalize("NFC", half) for half in row] for row in bitext.rows()]
    lower = [[WORD.findall(half.lower()) for half in row] for row in rows]
    shared = [set(english).intersection(other) for english, other in lower]
    weight = WEIGHT.get(bitext.source, 1.0)
    sighting = 2.0 if bitext.source in CURATED else 0.5 if bitext.source in SOFTWARE else 1.0
    for side, (language, partner) in enumerate([("en", bitext.language), (bitext.language, "en")]):
        tally = tallies[language]
        own, copies, cased = [], [], []
        for row, halves, in_both in zip(rows, lower, shared, strict=True):
            sentence, words = row[side], halves[side]
            if len(words) > 3 and halves[0] == halves[1]:  # left untranslated
                continue
            if bitext.source not in SOFTWARE:
                tally.rows_with[partner].update(set(words))
                tally.rows_sharing[partner].update(in_both)
            if sentence not in tally.sentences:
                tally.sentences.add(sentence)
                own += [word for word in words if word not in in_both]
                copies += [word for word in words if word in in_both]
                cased += case_evidence(sentence, WORD.findall(sentence), language, bitext.source)
        add(tally.own, Counter(own), weight)
        add(tally.copies[partner], Counter(copies), weight)
        add(tally.cased, Counter(cased), weight)
        add(tally.sightings, Counter(own + copies), sighting)


def count_words(corpus: Path) -> dict[str, Tally]:
    tallies = {language: Tally() for language in LANGUAGES}
    # Heaviest first, because a sentence counts only where it is first seen.
    for bitext in sorted(bitexts(corpus), key=lambda bitext: -WEIGHT.get(bitext.source, 1.0)):
        count_bitext(bitext, tallies)
    return tallies


def believed_counts(language: str, tallies: dict[str, Tally]) -> tuple[Weighted, Weighted]:
    """Weighted counts and sightings, less the copies that belong to the other half's language.

    "Hotel" nearly always survives translation, so it belongs to both languages; "the" does only inside titles.
    """
    tally = tallies[language]
    trusted, doubted = weighted(), weighted()
    for partner, copies in tally.copies.items():
        rows_with, rows_sharing = tallies[partner].rows_with[language], tallies[partner].rows_sharing[language]
        for word, count in copies.items():
            rate = rows_sharing[word] / (rows_with[word] + 0.5)
            trust = min(1.0, rate / SHARED_WORD_RATE) ** 3
            trusted[word] += count * trust
            doubted[word] += count * (1 - trust)
    counts, sightings = weighted(), weighted()
    for word, seen in tally.sightings.items():
        own = tally.own.get(word, 0.0)
        # A word with a life of its own, such as English "no", also meets its double by chance.
        chance = doubted[word] * min(1.0, 2 * own / (own + doubted[word])) ** 2 if own else 0.0
        counts[word] = own + trusted[word] + chance
        sightings[word] = seen * counts[word] / (own + trusted[word] + doubted[word])
    return counts, sightings


def usual_forms(language: str, cased: Weighted) -> dict[str, str]:
    """By lower-case spelling, for the words that were seen inside a sentence."""
    variants = defaultdict(list)
    for form in cased:
        variants[form.lower()].append(form)
    majority = 1.0 if language == "de" else CAPITAL_MAJORITY
    forms = {}
    for word, seen in variants.items():
        commonest = max(seen, key=lambda form: cased[form])
        forms[word] = commonest if cased[commonest] > majority * cased.get(word, 0.0) else word
    return forms


def german_form(word: str, forms: dict[str, str]) -> str:
    """A word seen only at the start of a line is a noun unless its longest known ending is not."""
    head = next((forms[word[i:]] for i in range(2, len(word) - 4) if word[i:] in forms), None)
    return word if head and head.islower() else word.capitalize()


def stems(word: str) -> list[str]:
    return [word[:end] for end in range(max(SHORTEST_STEM, len(word) - LONGEST_ENDING), len(word) + 1)]


def entries(language: str, tallies: dict[str, Tally]) -> Iterator[tuple[str, str]]:
    """Keys with their entries, most frequent first."""
    counts, sightings = believed_counts(language, tallies)
    forms = usual_forms(language, tallies[language].cased)
    total = sum(counts.values())
    keys = {word: plain(word) for word in counts}
    key_counts = weighted()
    for word, count in counts.items():
        key_counts[keys[word]] += count
    attested = {word for word, seen in sightings.items() if seen > 1.9}
    attested_stems = {stem for word in attested for stem in stems(word)}
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        key = keys[word]
        if not LATIN.fullmatch(key) or counts[word] < RAREST_SPELLING * key_counts[key]:
            continue
        form = forms.get(word) or (german_form(word, forms) if language == "de" else word)
        inflected = language != "en" and form.islower() and not attested_stems.isdisjoint(stems(word))
        name = language != "de" and not form.islower()
        least = LEAST_COUNT * (2 if name or len(word) > LONGEST_RARE_WORD else 1)
        if (word in attested or inflected) and counts[word] > least:
            cost = min(99, round(-4 * math.log(counts[word] / total)))
            yield key, f"{language}{cost:02}{'' if form == key else form}"


def write(tallies: dict[str, Tally], output: Path) -> None:
    lines = defaultdict(list)
    for language in LANGUAGES:
        for key, entry in entries(language, tallies):
            lines[key].append(entry)
    output.write_bytes("".join("\t".join([key, *lines[key]]) + "\n" for key in sorted(lines, key=str.encode)).encode())
    print(f"{len(lines)} keys, {output.stat().st_size / 1e6:.2f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="folder of SOURCE.en-XX.tsv.xz files")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    write(count_words(args.corpus), args.output)


if __name__ == "__main__":
    main()
