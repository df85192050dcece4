"""Finds rare names and swaps them about, so that the network learns to copy a name rather than to recall it."""

import random
import re
from collections import Counter
from dataclasses import dataclass, field

from texts import WORD, Row

MOST_SIGHTINGS = 40  # in all the English text; places known well enough to be translated have more
# Not after an apostrophe or in a compound, where another name might not fit: "d'Orly", "Stratford-upon-Avon".
CAPITALISED = re.compile(r"(?<![\w'’-])[A-ZÀ-Þ][a-zß-ÿ]{3,}(?![\w-])")


def copied_words(english: str, other: str) -> set[str]:
    return set(CAPITALISED.findall(english)).intersection(CAPITALISED.findall(other))


@dataclass
class Census:
    english: Counter[str] = field(default_factory=Counter)
    copied: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, rows: list[Row]) -> "Census":
        words = Counter(WORD.findall(" ".join(english for english, _ in rows)))
        return cls(words, {word for row in rows for word in copied_words(*row)})

    def add(self, other: "Census") -> None:
        self.english.update(other.english)
        self.copied |= other.copied

    def rare_names(self) -> list[str]:
        """A word that English also has in lower case is no name."""
        rare = (word for word in self.copied if self.english[word] <= MOST_SIGHTINGS)
        return sorted(word for word in rare if word.lower() not in self.english)


def renamed(rows: list[Row], names: list[str], copies: int, rng: random.Random) -> list[Row]:
    """`copies` of each row that has one of `names` on both sides, with another in its place."""
    known, result = set(names), []
    for english, other in rows:
        found = sorted(copied_words(english, other) & known)
        for _ in range(copies if found else 0):
            swaps = {name: rng.choice(names) for name in found}
            result.append((swapped(english, swaps), swapped(other, swaps)))
    return result


def swapped(text: str, swaps: dict[str, str]) -> str:
    return CAPITALISED.sub(lambda match: swaps.get(match[0], match[0]), text)
