"""The languages, and where the project keeps its files."""

from pathlib import Path

LANGUAGES = ("en", "es", "fr", "de", "pt", "it")

TRAINING = Path(__file__).resolve().parent
PHRASES = TRAINING / "phrases"
SIGN_TEST = TRAINING / "test" / "signs.tsv"
SOURCE_WEIGHTS = TRAINING / "weights.tsv"
WORDPIECES = TRAINING.parent / "models" / "wordpieces.spm"
