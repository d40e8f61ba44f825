"""How often, how exactly and how fast `find_quads` finds a picture in simulated scenes."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np

from underprint.channels.camera import photograph_print
from underprint.channels.screenshot import screenshot
from underprint.pictures import load
from underprint.stamping.quads import find_quads
from underprint.stamping.quads.geometry import overlap, side_lengths

PRINTERS = ("laser", "inkjet", "mono")


def measure(photo):
    """The picture's rank, its worst corner's error as a share of the short side, CPU seconds."""
    start = time.process_time()
    quads = find_quads(photo.pixels)
    seconds = time.process_time() - start
    for rank, quad in enumerate(quads, 1):
        if overlap(quad, photo.corners) > 0.6:
            error = min(np.hypot(*(np.roll(quad, i, 0) - photo.corners).T).max() for i in range(4))
            return rank, error / side_lengths(photo.corners).min(), seconds
    return np.inf, np.inf, seconds


def pictures_in(folders):
    return [load(path).rgb for folder in folders for path in sorted(folder.iterdir())]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="pictures to find")
    parser.add_argument("--backgrounds", type=Path, nargs="*", default=[], help="desks")
    options = parser.parse_args()
    pictures, desks = pictures_in(options.folders), pictures_in(options.backgrounds)
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)

    def photos(pictures, frame):
        for i, pixels in enumerate(pictures):
            yield photograph_print(pixels, 2, PRINTERS[i % 3], rng, frame=frame, backgrounds=desks)

    scenes = {
        "2 cm print, 1.2 MP": photos(pictures, None),
        "2 cm print, 12 MP": photos(pictures[::6], (4000, 3000)),
        "Screenshot": (screenshot(pixels, rng, others=desks) for pixels in pictures),
    }
    print("| Scene | Count | First | In five | Median corner error | Within 1% | CPU ms |")
    print("|---|---|---|---|---|---|---|")
    for name, scene in scenes.items():
        ranks, errors, seconds = np.array([measure(photo) for photo in scene]).T
        print(
            f"| {name} | {len(ranks)} | {np.mean(ranks == 1):.1%} | {np.mean(ranks <= 5):.1%} "
            f"| {np.median(errors):.2%} | {np.mean(errors < 0.01):.1%} "
            f"| {1000 * np.median(seconds):.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
