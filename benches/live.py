"""Measures `imgtrans live` on clips in which a known camera moves over still photos.

    python benches/live.py motion [PHOTO...]     frames shown, first overlay, presence, slip, and the cut
    python benches/live.py still [PHOTO]         the cost of a scene that does not move
    python benches/live.py memory [PHOTO...]     resident memory over --minutes
    python benches/live.py clips VIDEO...        the figures that need no known motion, on real videos
    python benches/live.py all [PHOTO...]        motion, still and memory

The photos default to `samples/`. It needs Linux, ffmpeg, numpy and opencv-python.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
WIDTH, HEIGHT, RATE = 1280, 720, 30
MOVING_FRAMES, FRAMES_AFTER_CUT = 180, 20
Row = dict[str, Any]


def camera(photo: np.ndarray, frame: int) -> np.ndarray:
    """From the photo to a frame, with pixel (0, 0) covering 0..1: a hand that pans, rolls, zooms, tilts and shakes."""
    height, width = photo.shape[:2]

    def wave(period: float) -> float:
        return math.sin(2 * math.pi * frame / RATE / period)

    zoom = 0.9 * min(WIDTH / width, HEIGHT / height) * (1 + 0.12 * wave(5.3))
    cos, sin = zoom * math.cos(0.07 * wave(3.1)), zoom * math.sin(0.07 * wave(3.1))
    x, y = WIDTH / 2 + 110 * wave(3.7) + 3 * wave(0.23), HEIGHT / 2 + 25 * wave(2.3) + 2 * wave(0.31)
    centred = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])
    turned = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    tilted = np.array([[1, 0, 0], [0, 1, 0], [1.5e-4 * wave(4.3), 1e-4 * wave(2.9), 1]])
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]) @ tilted @ turned @ centred


def load(path: Path) -> np.ndarray:
    """Shrunk to about the size that it is filmed at, so that warping does not alias."""
    photo = cv2.imread(str(path))
    if photo is None:
        raise SystemExit(f"cannot read {path}")
    scale = min(1.0, 1.1 * min(WIDTH / photo.shape[1], HEIGHT / photo.shape[0]))
    return cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def film(photo: np.ndarray, frames: Iterable[int]) -> Iterator[np.ndarray]:
    # OpenCV puts whole numbers at the pixels' middles.
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    for frame in frames:
        matrix = np.linalg.inv(half) @ camera(photo, frame) @ half
        view = cv2.warpPerspective(photo, matrix, (WIDTH, HEIGHT), borderValue=(90, 100, 110))
        yield cv2.convertScaleAbs(view, alpha=1 - 0.15 * math.sin(frame / 25) ** 2)


def encode(path: Path, *shots: Iterable[np.ndarray]) -> Path:
    """With a sensor's noise."""
    source = f"-f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r {RATE} -i -"
    codec = "-vf format=yuv420p,noise=c0s=4:c0f=t -c:v libx264 -preset veryfast -crf 23"
    command = ["ffmpeg", "-v", "error", "-y", *source.split(), *codec.split(), str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin
        ffmpeg.stdin.writelines(frame.tobytes() for shot in shots for frame in shot)
    return path


def looped(clip: Path, times: int) -> Path:
    path = clip.with_stem("looped")
    command = ["ffmpeg", "-v", "error", "-y", "-stream_loop", str(times - 1), "-i", str(clip), "-c", "copy", str(path)]
    subprocess.run(command, check=True)
    return path


@dataclass
class Run:
    rows: list[Row]
    #: CPU seconds of imgtrans and its ffmpeg, start-up included, for each second of video.
    cores: float
    #: Resident megabytes of imgtrans, once a second.
    megabytes: list[float]


def play(args: argparse.Namespace, clip: Path) -> Run:
    command = [args.binary.resolve(), "live", "--to", args.to, "--input", clip, "--device=cpu", "--headless", "--json"]
    with tempfile.TemporaryFile() as output:
        process, megabytes = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL), []
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            megabytes += [pages * os.sysconf("SC_PAGE_SIZE") / 1e6] * (pages > 0)
            time.sleep(1)
        if ended[1]:
            raise SystemExit(f"this failed: {' '.join(map(str, command))}")
        output.seek(0)
        rows = [json.loads(line) for line in output]
    return Run(rows, (ended[2].ru_utime + ended[2].ru_stime) / rows[-1]["time"], megabytes)


def painted(row: Row) -> list[Row]:
    return [block for block in row["blocks"] if "painted" in block]


def coverage(rows: list[Row], frames: int) -> str:
    first = next((row["frame"] for row in rows if painted(row)), None)
    later = [bool(painted(row)) for row in rows if first is not None and row["frame"] >= first]
    ids = {block["id"] for row in rows for block in painted(row)}
    most = max(len(painted(row)) for row in rows)
    return (
        f"shown {len(rows) / frames:.1%}, first overlay at {first}, then on {sum(later) / max(len(later), 1):.1%}, "
        f"{len(ids)} ids for {most} blocks"
    )


def slips(rows: list[Row], photo: np.ndarray) -> list[float]:
    """For each corner of each painted quad: how far it is from where the known motion carries its first place."""
    starts: dict[int, np.ndarray] = {}
    misses: list[float] = []
    for row in rows:
        pose = camera(photo, row["frame"])
        for block in painted(row):
            quad = np.array([block["painted"]["quad"]], float)
            start = starts.setdefault(block["id"], cv2.perspectiveTransform(quad, np.linalg.inv(pose)))
            misses += np.linalg.norm(cv2.perspectiveTransform(start, pose) - quad, axis=2)[0].tolist()
    return misses


def motion(args: argparse.Namespace, folder: Path) -> None:
    for path in args.inputs:
        photo = load(path)
        # The hardest cut: to its mirror image, with the same colours and lines in the same place.
        other = film(cv2.flip(photo, 1), range(MOVING_FRAMES, MOVING_FRAMES + FRAMES_AFTER_CUT))
        run = play(args, encode(folder / f"{path.stem}.mp4", film(photo, range(MOVING_FRAMES)), other))
        before = [row for row in run.rows if row["frame"] < MOVING_FRAMES]
        ids = {block["id"] for row in before for block in painted(row)}
        last = max((row["frame"] for row in run.rows if any(block["id"] in ids for block in painted(row))), default=0)
        slip = np.percentile(slips(before, photo) or [math.nan], 95)
        print(
            f"{path.name}: {coverage(before, MOVING_FRAMES)}, slip p95 {slip:.2f} px, "
            f"lingers {max(last + 1 - MOVING_FRAMES, 0)} frames after the cut, {run.cores:.2f} cores"
        )


def still(args: argparse.Namespace, folder: Path) -> None:
    run = play(args, looped(encode(folder / "still.mp4", film(load(args.inputs[0]), [0] * 2 * RATE)), 10))
    print(f"still scene: {coverage(run.rows, 20 * RATE)}, {run.cores:.2f} cores with decoding and start-up")


def memory(args: argparse.Namespace, folder: Path) -> None:
    """A cut every three seconds, so that the reader never rests for long."""
    clip = encode(folder / "cuts.mp4", *(film(load(path), range(3 * RATE)) for path in args.inputs))
    run = play(args, looped(clip, math.ceil(args.minutes * 20 / len(args.inputs))))
    tenths = " ".join(f"{np.median(part):.0f}" for part in np.array_split(run.megabytes, 10))
    print(f"memory in each tenth of {len(run.megabytes)} s: {tenths} MB; peak {max(run.megabytes):.0f} MB")


def clips(args: argparse.Namespace, _: Path) -> None:
    for path in args.inputs:
        run = play(args, path)
        print(f"{path.name}: {coverage(run.rows, run.rows[-1]['frame'] + 1)}, {run.cores:.2f} cores")


def main() -> None:
    measures: dict[str, list[Callable[[argparse.Namespace, Path], None]]]
    measures = {"motion": [motion], "still": [still], "memory": [memory], "clips": [clips]}
    measures["all"] = [motion, still, memory]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("inputs", nargs="*", type=Path, default=sorted(ROOT.glob("samples/*.jpg")))
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/imgtrans")
    parser.add_argument("--to", default="es")
    parser.add_argument("--minutes", type=float, default=10, help="the length of the memory run")
    parser.add_argument("--keep", type=Path, help="a folder to leave the clips in")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for measure in measures[args.measure]:
            measure(args, args.keep or Path(folder))


if __name__ == "__main__":
    main()
