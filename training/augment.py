"""Variations on the training text that bring it closer to what is read from a photograph."""

import hashlib
import random
import unicodedata

from texts import Row


def stable_hash(text: str) -> int:
    """Unlike `hash`, the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def as_on_a_sign(english: str, other: str) -> Row:
    """Signs start with a capital and often have no full stop. Seeded by the English, so languages agree."""
    roll = stable_hash(english) % 100
    if english[0].islower() and roll < 70:
        english, other = english[0].upper() + english[1:], other[0].upper() + other[1:]
    if len(english) < 60 and english.endswith(".") and other.endswith(".") and roll % 10 < 4:
        english, other = english.rstrip("."), other.rstrip(".")
    return english, other


def as_misread(text: str, rng: random.Random) -> str:
    """What reaches the translator from capitals, headlines and imperfect recognition."""
    roll = rng.random()
    if roll < 0.35:
        return text.capitalize()
    if roll < 0.5 and len(text) < 60:
        return text.title()
    if roll < 0.75:
        plain = unicodedata.normalize("NFD", text.capitalize())
        return "".join(c for c in plain if not unicodedata.combining(c))
    if roll < 0.9 or len(text) < 12:
        return text.replace(",", "").replace(":", "").replace(". ", " ")
    at = rng.randrange(1, len(text))
    return text if text[at].isdigit() else text[:at] + rng.choice(["", "", "l", "i", "o", "e"]) + text[at + 1 :]
