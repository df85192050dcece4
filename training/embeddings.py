"""Writes the start of the wordpiece table for a run from scratch: pieces of like meaning begin near each other.

The meanings come from paraphrase-multilingual-MiniLM-L12-v2 (Reimers and Gurevych, Apache-2.0).
Columns are principal components, largest first, so a narrower network takes the first ones.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from decode import wordpieces

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@torch.no_grad()
def meanings_of(words: list[str]) -> Tensor:
    """Zero for pieces that are too short to mean anything."""
    tokenizer, teacher = AutoTokenizer.from_pretrained(TEACHER), AutoModel.from_pretrained(TEACHER).bfloat16()
    meanings = torch.zeros(len(words), teacher.config.hidden_size)
    worded = torch.tensor([i for i, word in enumerate(words) if word.isalpha() and len(word) > 2])
    for rows in worded.split(256):
        batch = tokenizer([words[i] for i in rows], padding=True, return_tensors="pt")
        mask = batch.attention_mask[..., None]
        meanings[rows] = (teacher(**batch).last_hidden_state.float() * mask).sum(1) / mask.sum(1)
    left, strengths, _ = torch.linalg.svd(meanings[worded] - meanings[worded].mean(0), full_matrices=False)
    meanings[worded] = F.normalize(left * strengths.sqrt())  # half whitened, so that no direction dominates
    return meanings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a .npy file")
    args = parser.parse_args()
    pieces = wordpieces()
    meanings = meanings_of([pieces.id_to_piece(i).replace("▁", " ").strip() for i in range(len(pieces))])
    np.save(args.output, (meanings * 127 / meanings.abs().max()).round().to(torch.int8).numpy())


if __name__ == "__main__":
    main()
