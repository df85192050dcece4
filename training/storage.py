"""Reads and writes a network's weights."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from model import Config, Gnmt


def load(path: Path) -> Gnmt:
    """Reads float weights, or int8 rows with a `NAME.scale` beside each matrix."""
    stored = load_file(path)
    weights = {
        name: tensor.float() * stored[f"{name}.scale"][:, None] if tensor.dtype == torch.int8 else tensor
        for name, tensor in stored.items()
        if not name.endswith(".scale")
    }
    vocabulary, width = weights["embedding.weight"].shape
    model = Gnmt(Config(vocabulary, width))
    model.load_state_dict(weights)
    return model.eval()


def save(model: Gnmt, path: Path) -> None:
    """Each matrix becomes int8 with a scale a row, as in the paper."""
    stored = {}
    for name, tensor in model.state_dict().items():
        if tensor.ndim == 2:
            stored[f"{name}.scale"] = scale = tensor.abs().amax(1).cpu() / 127
            tensor = (tensor.cpu() / scale[:, None]).round().to(torch.int8)
        stored[name] = tensor.cpu()
    part = Path(f"{path}.part")
    save_file(stored, part)
    part.replace(path)
