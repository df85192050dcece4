"""Checks that a batch's time grows with its count, that its memory does not, and that it survives being cut off.

    python benches/batch_scale.py target/release/imgtrans PHOTOS --count 1000

The batch repeats the pictures in PHOTOS, with every tenth enlarged to 12 megapixels. Needs Pillow and Linux.
The disk that fills is a limit on the size of files, or with --small-disk a folder on a file system of a few megabytes.
"""

import argparse
import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

LARGE_PIXELS = 12_000_000
LARGE_EVERY = 10
# The smaller batch holds each picture once, and the whole batch holds it this often.
REPEATS = 5
MOST_MEGABYTES = 1000
MOST_GROWTH = 1.25
MOST_FILE_BYTES = 500_000


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float


def make_part(photos: Path, folder: Path, count: int) -> None:
    sources = sorted(path for path in photos.iterdir() if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    folder.mkdir(parents=True)
    for index, source in zip(range(count), itertools.cycle(sources)):
        if index % LARGE_EVERY:
            (folder / f"{index:04}{source.suffix}").symlink_to(source.resolve())
            continue
        with Image.open(source) as picture:
            scale = (LARGE_PIXELS / (picture.width * picture.height)) ** 0.5
            large = picture.convert("RGB").resize((round(picture.width * scale), round(picture.height * scale)))
        large.save(folder / f"{index:04}.jpg", quality=92)


def command(binary: Path, source: Path, target: Path, *flags: str) -> list[str]:
    return [str(binary), str(source), "--to", "es", "-o", str(target), "--json", *flags]


def measure(arguments: list[str]) -> Cost:
    started = time.monotonic()
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    require(status == 0, f"{arguments} failed")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def require(condition: bool, complaint: str) -> None:
    if not condition:
        sys.exit(complaint)


def count_whole(folder: Path) -> int:
    """Decodes every output, and raises at a broken one."""
    outputs = [path for path in folder.rglob("[!.]*") if path.is_file()]
    for path in outputs:
        with Image.open(path) as picture:
            picture.load()
    return len(outputs)


def resume(what: str, binary: Path, source: Path, target: Path, count: int) -> None:
    whole = count_whole(target)
    require(0 < whole < count, f"{what} did not come midway")
    measure(command(binary, source, target, "--skip-existing"))
    require(count_whole(target) == count and not any(target.rglob(".*")), f"resuming after {what} left work or drafts")
    print(f"{what}: {whole} whole outputs, none broken; --skip-existing made the other {count - whole}")


def kill_midway(arguments: list[str], rows: int) -> None:
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        for _ in itertools.islice(process.stdout or (), rows):
            pass
        process.kill()


def limit_file_size() -> None:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (MOST_FILE_BYTES, MOST_FILE_BYTES))


def fill_disk(binary: Path, source: Path, target: Path, small_disk: Path | None) -> None:
    with tempfile.TemporaryDirectory(dir=small_disk) as cramped:
        limit = None if small_disk else limit_file_size
        ended = subprocess.run(command(binary, source, Path(cramped)), capture_output=True, preexec_fn=limit)
        require(ended.returncode == 1 and b"cannot write" in ended.stderr, f"the disk did not fill: {ended.stderr!r}")
        shutil.copytree(cramped, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--small-disk", type=Path)
    args = parser.parse_args()
    binary, part = args.binary.resolve(), args.count // REPEATS

    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        first = work / "in" / "0"
        make_part(args.photos, first, part)
        for repeat in range(1, REPEATS):
            shutil.copytree(first, first.with_name(str(repeat)), symlinks=True)

        costs = []
        for source, count in [(first, part), (first.parent, part * REPEATS)]:
            report = str(work / f"{count}.html")
            cost = measure(command(binary, source, work / f"out-{count}", "--report", report))
            print(
                f"{count} photos with a report: {cost.wall_s:.1f} s, {cost.cpu_s:.1f} s of CPU "
                f"({1000 * cost.cpu_s / count:.0f} ms a photo), {cost.peak_mb:.0f} MB at the peak"
            )
            costs.append(cost)

        kill_midway(command(binary, first, work / "killed"), part // 2)
        resume("kill -9", binary, first, work / "killed", part)
        fill_disk(binary, first, work / "full", args.small_disk)
        resume("a full disk", binary, first, work / "full", part)

    small, whole = costs
    require(whole.peak_mb < MOST_MEGABYTES, "the batch took too much memory")
    require(whole.cpu_s < MOST_GROWTH * REPEATS * small.cpu_s, "the time grew faster than the count")


if __name__ == "__main__":
    main()
