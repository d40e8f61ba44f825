"""Whole-process time and memory to hide 4 MB in a photo and get it back, beside stego-lsb.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install stego-lsb
    python benchmarks/hiding.py PHOTO --peer /tmp/peer/bin/stegolsb

Both tools start from the same PNG copy of the photo, and write a PNG. Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# Pictures are opened in child processes: on Linux, a child's peak memory starts at its parent's.
TO_PNG = "import sys, PIL.Image as I; I.open(sys.argv[1]).convert('RGB').save(sys.argv[2])"
PSNR = (
    "import sys; from underprint.pictures import load, psnr;"
    "print(psnr(load(sys.argv[1]).rgb, load(sys.argv[2]).rgb))"
)


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def run(command):
    start = time.perf_counter()
    environment = {**os.environ, "UNDERPRINT_PASSWORD": "benchmark"}
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak / 1e6)


def python(code, *arguments):
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", type=Path, help="about 12 megapixels")
    parser.add_argument("--peer", required=True, help="the stegolsb command")
    parser.add_argument("--bytes", type=int, default=4 << 20)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        cover, secret, carrier, found = (
            Path(folder, name) for name in ("cover.png", "secret.bin", "carrier.png", "found.bin")
        )
        python(TO_PNG, options.photo, cover)
        secret.write_bytes(os.urandom(options.bytes))
        ours, peer = [sys.executable, "-m", "underprint"], [options.peer, "steglsb", "-n", "1"]
        tools = {
            "Underprint": (
                [*ours, "hide", cover, "--file", secret, "-o", carrier, "--force"],
                [*ours, "reveal", carrier, "-o", found, "--force"],
            ),
            "stego-lsb": (
                [*peer, "-h", "-i", cover, "-s", secret, "-o", carrier],
                [*peer, "-r", "-i", carrier, "-o", found],
            ),
        }
        print(f"{'':20}wall, s  CPU, s  peak, MB  cover, dB")
        results = {}
        for name, commands in tools.items():
            found.unlink(missing_ok=True)
            usages = [min(run(command) for _ in range(options.repeats)) for command in commands]
            if found.read_bytes() != secret.read_bytes():
                sys.exit(f"{name} returned other bytes")
            quality = float(python(PSNR, cover, carrier))
            for job, usage in zip(("hide", "reveal"), usages, strict=True):
                results[name, job] = usage
                figures = f"{usage.wall:7.2f}{usage.cpu:8.2f}{usage.megabytes:10.0f}{quality:11.1f}"
                print(f"{name:12}{job:8}{figures}")
    for job in ("hide", "reveal"):
        mine, theirs = results["Underprint", job], results["stego-lsb", job]
        print(f"{job}: {theirs.wall / mine.wall:.1f}× as fast, {theirs.cpu / mine.cpu:.1f}× by CPU")


if __name__ == "__main__":
    main()
