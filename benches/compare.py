"""Times imgtrans through each interface beside two peers in one run, and prints a Markdown table.

usage: compare.py IMGTRANS SCENE_FOLDER PICTURE...

SCENE_FOLDER holds photos and their word labels in truth.jsonl. Each PICTURE gets a column of its own: give a small
sign, a 12-megapixel photo and a dense page. Needs the packages in benches/requirements.txt, ffmpeg, and the library
benchmark beside the binary (`cargo build --release --examples`). The peers only read; imgtrans does the whole job into
Spanish.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import live
from score_reading import score

HERE = Path(__file__).parent
REPEATS = 5
LIVE_FRAMES = 90


@dataclass
class Run:
    ms: float
    megabytes: float
    printed: str

    def rows(self) -> list[dict]:
        return [json.loads(line) for line in self.printed.splitlines()]


def run(*command: str | Path, stdin: str = "") -> Run:
    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile("w+") as printed:
        source.write(stdin)
        source.seek(0)
        started = time.perf_counter()
        child = subprocess.Popen(command, stdin=source, stdout=printed, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        ms = 1000 * (time.perf_counter() - started)
        if status:
            sys.exit(f"failed: {' '.join(map(str, command[:4]))}")
        printed.seek(0)
        return Run(ms, usage.ru_maxrss / 1000, printed.read())


def peer(name: str, pictures: list[Path]) -> Run:
    return run(sys.executable, HERE / "run_peer.py", name, *pictures)


def median_ms(rows: list[dict]) -> float:
    return statistics.median(row["ms"] for row in rows)


def f1(done: Run, folder: Path) -> float:
    with tempfile.NamedTemporaryFile("w") as results:
        results.write(done.printed)
        results.flush()
        return score(str(folder / "truth.jsonl"), results.name)[2]


def served(imgtrans: Path, picture: Path) -> float:
    with subprocess.Popen(
        [imgtrans, "serve", "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        assert server.stdout
        url = next(word for line in server.stdout for word in line.split() if word.startswith("http://"))
        times = []
        for _ in range(REPEATS + 1):
            started = time.perf_counter()
            urllib.request.urlopen(f"{url.rstrip('/')}/v1/translate?to=es", picture.read_bytes()).read()
            times.append(1000 * (time.perf_counter() - started))
        server.terminate()
    return statistics.median(times[1:])


def filmed(imgtrans: Path, picture: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        clip = live.encode(Path(folder) / "clip.mp4", live.film(live.load(picture), range(LIVE_FRAMES)))
        rows = run(imgtrans, "live", "--to", "es", "--input", clip, "--headless", "--json").rows()
    first = next((f"{1000 * row['time']:.0f}" for row in rows if live.painted(row)), "never")
    return f"{first} ({len(rows) / LIVE_FRAMES:.0%})"


def scene(imgtrans: Path, folder: Path, scratch: str) -> None:
    photos = sorted(folder.glob("*.jpg"))
    print("| Batch | Word F1 | ms a photo | Times as fast as faster-paddle | Peak MB |\n|---|---|---|---|---|")
    runs = {name: peer(name, photos) for name in ("faster-paddle-small", "rapidocr")}
    times = {name: sum(row["ms"] for row in done.rows()) for name, done in runs.items()}
    runs["imgtrans read"] = run(imgtrans, "read", "--json", *photos)
    runs["imgtrans, whole job"] = run(imgtrans, *photos, "--to", "es", "--json", "-o", scratch)
    for name, done in runs.items():
        ms = times.get(name, done.ms)
        ratio = times["faster-paddle-small"] / ms
        print(f"| {name} | {f1(done, folder):.1f} | {ms / len(photos):.0f} | {ratio:.2f} | {done.megabytes:.0f} |")


def singles(imgtrans: Path, pictures: list[Path], scratch: str) -> None:
    def line(name: str, cell: Callable[[Path], object]) -> None:
        print("|", " | ".join([name, *(str(cell(picture)) for picture in pictures)]), "|", flush=True)

    theirs = {picture: median_ms(peer("faster-paddle-small", [picture] * REPEATS).rows()) for picture in pictures}
    command: list[str | Path] = [imgtrans, "--to", "es", "--json", "--overwrite", "-o", scratch]
    cold = {
        picture: sorted((run(*command, picture) for _ in range(REPEATS)), key=lambda done: done.ms)[REPEATS // 2]
        for picture in pictures
    }
    warm = {
        picture: run(imgtrans.with_name("examples") / "timed", picture, str(REPEATS + 1)).rows()[1:]
        for picture in pictures
    }

    def beside(picture: Path, ms: float) -> str:
        return f"{ms:.0f} ({theirs[picture] / ms:.2f}x)"

    def stage_ms(stage: str, picture: Path) -> str:
        return f"{statistics.median(row['stages'][stage] for row in warm[picture]):.0f}"

    def text(picture: Path) -> str:
        blocks = "\n".join(block["text"] for block in cold[picture].rows()[0]["blocks"])
        return f"{run(imgtrans, 'text', '--to', 'es', stdin=blocks).ms:.0f}"

    line("One picture, ms", lambda picture: picture.stem)
    line("---", lambda _: "---")
    line("faster-paddle, warm, reading only", lambda picture: f"{theirs[picture]:.0f}")
    line("RapidOCR, warm, reading only", lambda picture: f"{median_ms(peer('rapidocr', [picture]).rows()):.0f}")
    line("Library, warm, bytes to bytes", lambda picture: beside(picture, median_ms(warm[picture])))
    for stage in "detect", "recognize", "layout", "translate", "render":
        line(f"of which {stage}", partial(stage_ms, stage))
    line("Server, warm", lambda picture: beside(picture, served(imgtrans, picture)))
    line("Command line, cold, start to exit", lambda picture: beside(picture, cold[picture].ms))
    line("its peak MB", lambda picture: f"{cold[picture].megabytes:.0f}")
    line("`text` on its blocks, cold", text)
    line("`live` at 720p, to the first overlay (frames shown)", partial(filmed, imgtrans))


def main(imgtrans: str, folder: str, *pictures: str) -> None:
    os.environ |= {"IMGTRANS_OFFLINE": "1", "ORT_DISABLE_TELEMETRY": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        scene(Path(imgtrans), Path(folder), scratch)
        print()
        singles(Path(imgtrans), [Path(picture) for picture in pictures], scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
