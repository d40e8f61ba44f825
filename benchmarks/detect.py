"""CPU time of the classical detectors and of all of `detect`, by size and from a cold command.

OMP_NUM_THREADS=1 python benchmarks/detect.py [--largest MEGAPIXELS]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from skimage import data

import underprint as up
from underprint.detection.classical import classical_scores

SIZES = ((512, 768), (3000, 4000), (6000, 8000), (12500, 20000))


def photo(height, width):
    tile = data.coffee()
    return np.pad(tile, ((0, height - len(tile)), (0, width - tile.shape[1]), (0, 0)), "symmetric")


def seconds(job, argument, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job(argument)
        times.append(time.process_time() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=float, default=12, metavar="MEGAPIXELS")
    largest = parser.parse_args().largest * 1e6

    print("pixels       classical, s  detect, s  peak, MB")
    for height, width in (size for size in SIZES if size[0] * size[1] <= largest):
        picture, repeats = up.Picture(photo(height, width)), 5 if height < 1000 else 1
        classical = seconds(classical_scores, picture.colour, repeats)
        whole = seconds(up.detect, picture, repeats)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak >> (20 if sys.platform == "darwin" else 10)
        print(f"{f'{width}×{height}':<13}{classical:12.3f}{whole:11.2f}{megabytes:10}")

    with tempfile.TemporaryDirectory() as folder:
        up.Picture(photo(*SIZES[0])).save(path := Path(folder, "photo.png"))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "underprint", "detect", path]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"a cold command at 768×512: {sum(after[:2]) - sum(before[:2]):.2f} s")


if __name__ == "__main__":
    main()
