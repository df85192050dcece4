"""Draws the sample pictures, which imitate photographs of signs, and lists their text in texts.json."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SAMPLES = Path(__file__).resolve().parent
FONTS = SAMPLES.parent / "fonts"

Colour = tuple[int, int, int]
Size = tuple[int, int]
Point = tuple[float, float]
Random = np.random.Generator

WHITE, BLACK = (244, 243, 238), (28, 28, 30)


@dataclass(frozen=True)
class Sample:
    name: str
    language: str
    blocks: list[str]
    picture: Image.Image


def to_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8))


def noise(rng: Random, size: Size, across: float, down: float | None = None) -> np.ndarray:
    """Smooth noise of about unit strength, with features `across` by `down` pixels."""
    coarse = rng.standard_normal((int(size[1] / (down or across)) + 2, int(size[0] / across) + 2), np.float32)
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))[..., None]


def mottle(rng: Random, size: Size) -> np.ndarray:
    return np.mean([noise(rng, size, scale) for scale in (2, 5, 14, 50, 200)], axis=0) * 2


def brick_wall(rng: Random, size: Size) -> Image.Image:
    length, course, joint = 250, 86, 12
    colours, faces = Image.new("RGB", size), Image.new("L", size)
    for row, top in enumerate(range(-30, size[1], course)):
        for left in range(-length + row % 2 * length // 2, size[0], length):
            red, green, blue = np.array([158, 80, 58]) * rng.uniform(0.72, 1.15) + rng.normal(0, 3, 3)
            x, y = left + int(rng.integers(-3, 4)), top + int(rng.integers(-1, 2))
            ImageDraw.Draw(colours).rectangle(
                (left - 6, top - 6, left + length, top + course), (int(red), int(green), int(blue))
            )
            ImageDraw.Draw(faces).rounded_rectangle((x, y, x + length - joint, y + course - joint), 6, 255)
    soft = np.asarray(faces.filter(ImageFilter.GaussianBlur(3)))[..., None] / 255
    face = ((soft - 0.5 + 0.06 * noise(rng, size, 7)) * 5 + 0.5).clip(0, 1)
    height = soft + 0.05 * noise(rng, size, 6) + 0.09 * noise(rng, size, 22)
    relief = 1 + 0.42 * (height - np.roll(height, (5, 2), (0, 1)))
    pixels = np.asarray(colours) * face + np.array([176, 166, 150]) * (1 - face)
    return to_image(pixels * relief * (1 + 0.09 * mottle(rng, size)))


def plaster(rng: Random, size: Size, colour: Colour) -> Image.Image:
    return to_image(np.array(colour) * (1 + 0.03 * mottle(rng, size) + 0.012 * noise(rng, size, 40, 500)))


def tiles(rng: Random, size: Size, side: int) -> Image.Image:
    wall = plaster(rng, size, (176, 190, 192))
    draw = ImageDraw.Draw(wall)
    for at in range(side // 3, max(size), side):
        draw.line((at, 0, at, size[1]), (120, 126, 124), 6)
        draw.line((0, at, size[0], at), (120, 126, 124), 6)
    return wall


def sky_over_trees(rng: Random, size: Size) -> Image.Image:
    down = np.linspace(0, 1, size[1])[:, None, None]
    pixels = np.array([104, 156, 216]) * (1 - down) + np.array([212, 226, 238]) * down
    billows = np.sum([noise(rng, size, scale, scale / 2.5) * scale / 500 for scale in (500, 220, 90, 40)], axis=0)
    cloud = (0.4 * billows + 0.1).clip(0, 0.9)
    pixels = pixels * (1 - cloud) + 246 * cloud
    treeline = 0.83 + 0.035 * noise(rng, size, 220) + 0.012 * noise(rng, size, 40) + 0.008 * noise(rng, size, 12)
    leaves = np.array([66, 92, 52]) * (1 + 0.3 * mottle(rng, size) + 0.15 * noise(rng, size, 24))
    return to_image(np.where(down > treeline, leaves, pixels)).filter(ImageFilter.GaussianBlur(5))


def add_pole(scene: Image.Image, centre: int, top: int) -> None:
    across = np.linspace(-1, 1, 50)[None, :, None]
    shade = 0.45 + 0.6 * np.exp(-((across + 0.35) ** 2) / 0.35)
    scene.paste(to_image(np.full((scene.height - top, 1, 3), (168, 172, 178)) * shade), (centre - 25, top))


def plate(size: Size, colour: Colour, border: Colour, inset: int) -> Image.Image:
    sign = Image.new("RGBA", size, (*colour, 0))
    draw = ImageDraw.Draw(sign)
    draw.rounded_rectangle((0, 0, size[0] - 1, size[1] - 1), 40, colour, (150, 150, 150), 3)
    draw.rounded_rectangle((inset, inset, size[0] - inset, size[1] - inset), 24, None, border, 10)
    return sign


def add_screws(rng: Random, sign: Image.Image, inset: int) -> None:
    draw = ImageDraw.Draw(sign)
    for x in (inset, sign.width - inset):
        for y in (inset, sign.height - inset):
            draw.ellipse((x - 11, y - 10, x + 14, y + 15), (74, 68, 64))
            draw.ellipse((x - 12, y - 12, x + 11, y + 11), (168, 168, 170))
            draw.ellipse((x - 9, y - 9, x + 3, y + 3), (206, 206, 208))
            angle = rng.uniform(0, np.pi)
            dx, dy = 9 * np.cos(angle), 9 * np.sin(angle)
            draw.line((x - dx, y - dy, x + dx, y + dy), (84, 82, 82), 3)


def write(sign: Image.Image, at: Point, text: str, face: str, size: int, colour: Colour, anchor: str = "ms") -> None:
    # The basic layout, so that the pictures do not depend on whether Pillow was built with Raqm.
    font = ImageFont.truetype(FONTS / f"Noto{face}.ttf", size, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(sign).text(at, text, colour, font, anchor)


def add_arrow(sign: Image.Image, centre: Point, degrees: float) -> None:
    """Points right at 0 degrees, and turns clockwise."""
    half = [(62, 0), (8, 54), (-24, 54), (19, 11), (-62, 11)]
    outline = np.array([complex(x, y) for x, y in half] + [complex(x, -y) for x, y in half[::-1]])
    points = outline * np.exp(1j * np.radians(degrees)) + complex(*centre)
    ImageDraw.Draw(sign).polygon([(point.real, point.imag) for point in points], WHITE)


def hang(rng: Random, scene: Image.Image, sign: Image.Image, shadow: bool = True) -> None:
    """Puts the sign, a little weathered, in the middle of the scene."""
    left, top = (scene.width - sign.width) // 2, (scene.height - sign.height) // 2
    outline = sign.getchannel("A")
    if shadow:
        cast = Image.new("L", scene.size)
        cast.paste(170, (left + 12, top + 20), outline)
        scene.paste((18, 12, 12), mask=cast.filter(ImageFilter.GaussianBlur(12)))
    grime = 1 + 0.01 * mottle(rng, sign.size) + 0.006 * noise(rng, sign.size, 18, 400)
    scene.paste(to_image(np.asarray(sign.convert("RGB")) * grime), (left, top), outline)


def photograph(rng: Random, scene: Image.Image, view: list[Point], size: Size, grain: float = 2.5) -> Image.Image:
    """`view` is what the frame's corners see, clockwise from the top left, in fractions of the scene."""
    width, height = 2 * size[0], 2 * size[1]
    equations, seen = [], np.array(view) * scene.size
    for (x, y), (u, v) in zip([(0, 0), (width, 0), (width, height), (0, height)], seen, strict=True):
        equations += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    homography = np.linalg.solve(np.array(equations), seen.flatten()).tolist()
    frame = scene.transform((width, height), Image.Transform.PERSPECTIVE, homography, Image.Resampling.BICUBIC)
    pixels = np.asarray(frame.filter(ImageFilter.GaussianBlur(1.1)).reduce(2))
    across, down = np.linspace(-1, 1, size[0])[None, :, None], np.linspace(-1, 1, size[1])[:, None, None]
    light = 0.99 - 0.06 * across - 0.04 * down - 0.08 * (across**2 + down**2) + 0.015 * noise(rng, size, 300)
    warmth = np.array([1.02, 1.0, 0.97])
    return to_image(pixels * light * warmth + rng.normal(0, grain, (size[1], size[0], 1)))


def car_park(rng: Random) -> Sample:
    heading, subheading, request = "NO PARKING", "Emergency exit", ["Please keep this door", "closed at all times"]
    red = (196, 32, 38)
    sign = plate((1400, 1000), WHITE, red, 26)
    ImageDraw.Draw(sign).rounded_rectangle((26, 26, 1374, 350), 24, red, corners=(True, True, False, False))
    write(sign, (700, 254), heading, "Sans-Bold", 172, WHITE)
    write(sign, (700, 548), subheading, "Sans-Bold", 122, BLACK)
    for i, line in enumerate(request):
        write(sign, (700, 742 + 112 * i), line, "Sans-Regular", 88, BLACK)
    add_screws(rng, sign, 74)
    scene = brick_wall(rng, (2200, 1700))
    hang(rng, scene, sign)
    picture = photograph(rng, scene, [(0.09, 0.1), (0.94, 0.02), (0.96, 0.95), (0.08, 0.88)], (1024, 768))
    return Sample("car-park.jpg", "en", [heading, subheading, " ".join(request)], picture)


def menu(rng: Random) -> Sample:
    heading = "Menu du jour"
    dishes = {
        "Soupe à l'oignon": "7,50 €",
        "Salade de tomates": "8,00 €",
        "Poulet rôti et frites": "14,50 €",
        "Saumon grillé": "16,00 €",
        "Tarte aux pommes": "6,50 €",
    }
    size, frame, yellow = (1480, 1160), 56, (240, 214, 130)
    board = to_image(np.array([42, 48, 47]) + 4 * mottle(rng, size) + 3 * noise(rng, size, 260, 60))
    chalk = board.copy()
    write(chalk, (740, 250), heading, "Serif-BoldItalic", 136, yellow)
    ImageDraw.Draw(chalk).line((400, 320, 1080, 316), yellow, 5)
    for i, (dish, price) in enumerate(dishes.items()):
        write(chalk, (140, 470 + 134 * i), dish, "Serif-Italic", 76, WHITE, "ls")
        write(chalk, (1340, 470 + 134 * i), price, "Serif-Italic", 76, yellow, "rs")
    board.paste(chalk, mask=to_image(228 + 34 * noise(rng, size, 2.5)[..., 0]))
    oak = np.array([142, 98, 58])
    uprights = to_image(oak * (0.92 + 0.09 * noise(rng, size, 4, 240)))
    rails = to_image(oak * (1 + 0.09 * noise(rng, size, 240, 4)))
    for x in (0, size[0] - frame):
        board.paste(uprights.crop((x, 0, x + frame, size[1])), (x, 0))
    for y in (0, size[1] - frame):
        board.paste(rails.crop((0, y, size[0], y + frame)), (0, y))
    ImageDraw.Draw(board).rectangle((frame, frame, size[0] - frame, size[1] - frame), None, (26, 22, 18), 5)
    sign = board.convert("RGBA")
    add_screws(rng, sign, frame // 2)
    scene = plaster(rng, (2100, 1600), (216, 198, 166))
    hang(rng, scene, sign)
    picture = photograph(rng, scene, [(0.04, 0.03), (0.94, 0.08), (0.93, 0.94), (0.03, 0.97)], (1024, 768))
    return Sample("menu.jpg", "fr", [heading, *(text for row in dishes.items() for text in row)], picture)


def platform(rng: Random) -> Sample:
    directions = {"Ausgang": 180, "Fahrkarten": 0, "Zu den Zügen": -90}
    sign = plate((1400, 780), (20, 48, 124), WHITE, 22)
    for i, (place, degrees) in enumerate(directions.items()):
        add_arrow(sign, (190, 160 + 230 * i), degrees)
        write(sign, (370, 204 + 230 * i), place, "Sans-Bold", 124, WHITE, "ls")
        if i:
            ImageDraw.Draw(sign).line((70, 45 + 230 * i, 1330, 45 + 230 * i), WHITE, 4)
    add_screws(rng, sign, 62)
    scene = sky_over_trees(rng, (2100, 1600))
    for centre in (560, 1540):
        add_pole(scene, centre, 370)
    hang(rng, scene, sign, shadow=False)
    picture = photograph(rng, scene, [(0.06, 0.11), (0.98, 0.05), (0.93, 0.99), (0.1, 0.93)], (1024, 768))
    return Sample("platform.jpg", "de", list(directions), picture)


def bilingual(rng: Random) -> Sample:
    english, spanish = "Wet floor", "Piso mojado"
    sign = plate((860, 540), (246, 200, 30), BLACK, 20)
    write(sign, (430, 212), english, "Sans-Bold", 112, BLACK)
    ImageDraw.Draw(sign).line((110, 270, 750, 270), BLACK, 6)
    write(sign, (430, 402), spanish, "Sans-Bold", 112, BLACK)
    add_screws(rng, sign, 60)
    scene = tiles(rng, (1200, 860), 230)
    hang(rng, scene, sign)
    picture = photograph(rng, scene, [(0.05, 0.07), (0.96, 0.03), (0.97, 0.96), (0.06, 0.93)], (400, 280), grain=1.2)
    return Sample("bilingual.png", "en+es", [english, spanish], picture)


def main() -> None:
    texts = {}
    for seed, draw in enumerate([car_park, menu, platform, bilingual]):
        sample = draw(np.random.default_rng(seed))
        sample.picture.save(SAMPLES / sample.name, quality=88, optimize=True)
        texts[sample.name] = {"language": sample.language, "blocks": sample.blocks}
    (SAMPLES / "texts.json").write_text(json.dumps(texts, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
