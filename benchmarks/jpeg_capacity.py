"""What a JPEG holds in place, beside steghide, which must be on the PATH.

    python benchmarks/jpeg_capacity.py PHOTOS

Each picture is saved at quality 90, and must give back 4 KB.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import underprint as up
from underprint.pictures import load


def steghide_capacity(path):
    text = subprocess.run(["steghide", "info", "-p", "x", path], capture_output=True).stdout
    number, unit = re.search(rb"capacity: ([\d.]+) (\w)", text).groups()
    return float(number) * {b"B": 1, b"K": 1024, b"M": 1024**2}[unit]


def compare_capacity(covers, folder):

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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, help="a folder of 512×512 pictures")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare_capacity(options.photos, Path(folder))
