"""Capacity and whole-process speed in JPEG files, beside steghide.

    apt-get install steghide
    python benchmarks/jpeg.py PHOTO.jpg --covers FOLDER

The covers are saved at quality 90, and each must give back 4 KB. Needs Linux or macOS.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from hiding import PSNR, python, run


def compare_speed(photo, size, repeats, folder):
    secret, carrier, found = (folder / name for name in ("secret.bin", "carrier.jpg", "found.bin"))
    secret.write_bytes(os.urandom(size))
    ours, quietly = [sys.executable, "-m", "underprint"], ["-p", "benchmark", "-f", "-q"]
    tools = {
        "Underprint": (
            [*ours, "hide", photo, "--file", secret, "-o", carrier, "--force"],
            [*ours, "reveal", carrier, "-o", found, "--force"],
        ),
        "steghide": (
            ["steghide", "embed", "-cf", photo, "-ef", secret, "-sf", carrier, *quietly],
            ["steghide", "extract", "-sf", carrier, "-xf", found, *quietly],
        ),
    }
    print(f"{f'{size} bytes':20}wall, s  CPU, s  peak, MB  cover, dB")
    results = {}
    for name, commands in tools.items():
        found.unlink(missing_ok=True)
        usages = [min(run(command) for _ in range(repeats)) for command in commands]
        if found.read_bytes() != secret.read_bytes():
            sys.exit(f"{name} returned other bytes")
        quality = float(python(PSNR, photo, carrier))
        for job, usage in zip(("hide", "reveal"), usages, strict=True):
            results[name, job] = usage
            figures = f"{usage.wall:7.2f}{usage.cpu:8.2f}{usage.megabytes:10.0f}{quality:11.1f}"
            print(f"{name:12}{job:8}{figures}")
    for job in ("hide", "reveal"):
        mine, theirs = results["Underprint", job], results["steghide", job]
        print(f"{job}: {theirs.wall / mine.wall:.1f}× as fast, {theirs.cpu / mine.cpu:.1f}× by CPU")


def steghide_capacity(path):
    text = subprocess.run(["steghide", "info", "-p", "x", path], capture_output=True).stdout
    number, unit = re.search(rb"capacity: ([\d.]+) (\w)", text).groups()
    return float(number) * {b"B": 1, b"K": 1024, b"M": 1024**2}[unit]


def compare_capacity(covers, folder):
    import underprint as up  # only now: a child's peak memory starts at its parent's
    from underprint.pictures import load

    ours, theirs, qualities, path = [], [], [], folder / "cover.jpg"
    for cover in sorted(covers.iterdir()):
        load(cover).to_pil().save(path, quality=90)
        ours.append(up.capacity(path, format="jpeg"))
        theirs.append(steghide_capacity(path))
        secret = os.urandom(4096)
        carrier = up.hide(path, data=secret, password="benchmark", format="jpeg")
        if up.reveal(carrier.encode("jpeg"), password="benchmark").data != secret:
            sys.exit(f"{cover} returned other bytes")
        qualities.append(carrier.report["cover_psnr"])
    print(f"{len(ours)} covers, 4 KB exact in each{'least':>10}{'median':>10}{'most':>10}")
    for label, values in {
        "Underprint, bytes": ours,
        "steghide, bytes": theirs,
        "ratio": [mine / other for mine, other in zip(ours, theirs, strict=True)],
        "cover with 4 KB, dB": qualities,
    }.items():
        print(f"{label:29}{min(values):10.1f}{statistics.median(values):10.1f}{max(values):10.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photo", type=Path, help="a JPEG file of about 12 megapixels")
    parser.add_argument("--covers", type=Path, help="a folder of 512×512 pictures")
    parser.add_argument("--bytes", type=int, nargs="*", default=[4096, 60_000, 100_000])
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for size in options.bytes:
            compare_speed(options.photo, size, options.repeats, Path(folder))
        if options.covers:
            compare_capacity(options.covers, Path(folder))


if __name__ == "__main__":
    main()
