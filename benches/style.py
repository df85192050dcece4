"""Draws signs with known faces, sizes, colours and grounds, and scores imgtrans's styles and erasing on them.

usage: style.py IMGTRANS FOLDER [COUNT] [SEED]

Needs Pillow, numpy, fontconfig and these Debian packages:
fonts-noto-core fonts-liberation fonts-dejavu fonts-urw-base35
fonts-roboto-unhinted fonts-open-sans fonts-lato fonts-crosextra-carlito fonts-crosextra-caladea fonts-freefont-ttf
fonts-linuxlibertine fonts-sil-charis fonts-paratype.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SANS = ["Noto Sans", "Liberation Sans", "DejaVu Sans", "Nimbus Sans", "Roboto", "Open Sans", "Lato", "Carlito"]
SANS += ["Liberation Sans Narrow", "PT Sans"]
SERIF = ["Noto Serif", "Liberation Serif", "DejaVu Serif", "C059", "P052", "Caladea", "FreeSerif", "Charis SIL"]
SERIF += ["Linux Libertine O", "PT Serif"]
TEXTS = ["Emergency exit", "Please close the gate", "No smoking", "Fresh bread every morning", "Danger", "Private road"]
TEXTS += ["Keep off the grass", "Open every day", "Wash your hands", "Customer parking only", "Tickets", "Way out"]
TEXTS += ["no access", "Beware of the dog", "Welcome to our garden", "Staff entrance", "Drinking water"]

Pixels = NDArray[np.float64]


@dataclass
class Sign:
    name: str
    family: str
    size: int
    color: Pixels
    bold: bool
    italic: bool
    ground: Pixels
    cover: Pixels


@cache
def font_file(family: str, bold: bool, italic: bool) -> str:
    pattern = f"{family}:weight={200 if bold else 80}:slant={100 if italic else 0}"
    found = subprocess.check_output(["fc-match", "-f", "%{family}\t%{file}", pattern], text=True).split("\t")
    if family not in found[0]:
        sys.exit(f"{family} is not installed")
    return found[1]


def ground(rng: np.random.Generator, base: Pixels, width: int, height: int) -> Pixels:
    """A gradient, with blotches or streaks of some size, and grain."""
    y, x = np.mgrid[:height, :width]
    shade = (x / width - 0.5) * rng.uniform(-40, 40) + (y / height - 0.5) * rng.uniform(-25, 25)
    across, down = [(40, 40), (14, 14), (120, 6), (8, 8)][rng.integers(4)]
    coarse = rng.normal(size=(height // down + 2, width // across + 2)).astype(np.float32)
    shade += np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)) * rng.uniform(0, 6)
    return np.clip(base + (shade + rng.normal(size=shade.shape) * rng.uniform(0.5, 3))[..., None], 0, 255)


def draw(rng: np.random.Generator, path: Path) -> Sign:
    family, text = str(rng.choice(SANS + SERIF)), str(rng.choice(TEXTS))
    bold, italic, size = bool(rng.random() < 0.5), bool(rng.random() < 0.3), int(np.exp(rng.uniform(3.0, 4.5)))
    text = text.upper() if rng.random() < 0.35 else text
    font = ImageFont.truetype(font_file(family, bold, italic), 2 * size)
    width, height = int(font.getlength(text) / 2) + 5 * size, 4 * size
    mask = Image.new("L", (2 * width, 2 * height))
    ImageDraw.Draw(mask).text((width, height), text, 255, font, "mm")
    mask = mask.rotate(rng.choice([0, rng.uniform(-4, 4)]), Image.Resampling.BICUBIC).reduce(2)
    cover = np.asarray(mask.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.8)))) / 255
    light, dark = rng.uniform(165, 240, 3), rng.uniform(10, 110, 3)
    color, base = (light, dark + 15) if rng.random() < 0.4 else (dark, light)
    plate = ground(rng, base, width, height)
    Image.fromarray((plate + (color - plate) * cover[..., None]).round().astype(np.uint8)).save(path, compress_level=1)
    return Sign(path.name, family, size, color, bold, italic, plate, cover)


def main(imgtrans: str, folder: str, count: str = "200", seed: str = "1") -> None:
    rng, root = np.random.default_rng(int(seed)), Path(folder)
    root.mkdir(parents=True, exist_ok=True)
    signs = [draw(rng, root / f"{i:04}.png") for i in range(int(count))]
    command = [imgtrans, *(str(root / sign.name) for sign in signs), "--from", "en", "--to", "es", "--erase-only"]
    printed = subprocess.check_output([*command, "--json", "--overwrite", "-o", str(root / "erased")], text=True)
    rows = {Path(row["input"]).name: row for row in map(json.loads, printed.splitlines())}
    right: dict[str, list[bool]] = {name: [] for name in ("size", "colour", "bold", "italic", "serif")}
    errors = []
    for sign in signs:
        block = max(rows[sign.name]["blocks"], key=lambda block: len(block["text"]), default=None)
        style: dict = block["style"] if block else {"size_px": 0, "color": "#ff00ff"}
        right["size"].append(abs(style["size_px"] / sign.size - 1) <= 0.08)
        right["colour"].append(bool(np.abs(list(bytes.fromhex(style["color"][1:])) - sign.color).max() <= 16))
        for name, truth in ("bold", sign.bold), ("italic", sign.italic), ("serif", sign.family in SERIF):
            right[name].append(style.get(name) == truth)
        if block and block["status"] == "translated":
            erased = np.asarray(Image.open(rows[sign.name]["output"]))
            errors.append(float(np.mean((erased - sign.ground)[sign.cover > 0.02] ** 2)))
    print(*(f"{name} {100 * np.mean(hits):.1f}" for name, hits in right.items()), sep="  ", end="  ")
    print(f"PSNR over the letters' pixels {10 * np.log10(255**2 / np.mean(errors)):.1f} dB ({len(errors)} erased)")


if __name__ == "__main__":
    main(*sys.argv[1:])
