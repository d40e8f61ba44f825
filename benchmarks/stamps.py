"""Time stamping, reading and giving up, warm, as the table "Stamps" of docs/benchmarks.md.

python -m benchmarks.stamps SMALL_PHOTOS LARGE_PHOTO
"""

import argparse
import sys
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

import underprint as up
from benchmarks.jobs import MESSAGE
from underprint.channels.camera import photograph_print

COUNT = 8


def report(title, job, paths):
    """Print the mean seconds and CPU seconds, after one call that is not timed."""
    job(paths[0])
    wall, cpu = time.perf_counter(), time.process_time()
    for path in paths:
        job(path)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"| {title} | {wall / len(paths):.2f} | {cpu / len(paths):.2f} |", flush=True)


def give_up(path):
    with suppress(up.NothingFound):
        sys.exit(f"{path} has the stamp {up.read(path).message!r}; give clean photos")


def blind_watermark_read(path):
    from blind_watermark import WaterMark

    WaterMark().extract(str(path), wm_shape=8 * len(MESSAGE), mode="bit")


def main(photos, large, folder):
    small = sorted(photos.iterdir())[:COUNT]
    out = folder / "stamped.jpg"
    for size, paths in ((f"0.3 MP, mean of {COUNT}", small), ("12 MP", [large] * 3)):
        report(f"Stamp a JPEG of {size}", lambda path: up.stamp(path, MESSAGE).save(out), paths)
        report("Read it", up.read, [out] * 3)

    clean = [folder / f"{number}.png" for number in range(COUNT)]
    for source, path in zip(small, clean, strict=True):
        Image.open(source).convert("RGB").resize((768, 512)).save(path)
    report(f"Give up on a 768×512 photo, mean of {COUNT}", give_up, clean)
    if find_spec("blind_watermark"):
        report("One `blind-watermark` read of such a photo", blind_watermark_read, clean[:3])

    pages = [folder / f"page-{number}.jpg" for number in range(4)]
    for seed, path in enumerate(pages):
        picture, rng = np.asarray(Image.open(clean[seed])), np.random.default_rng(seed)
        photo = photograph_print(picture, 2, "laser", rng, frame=(4000, 3000))
        Image.fromarray(photo.pixels).save(path, quality=92)
    report("Give up on a simulated 12 MP photo of a page, mean of 4", give_up, pages)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photos of about 0.3 megapixels")
    parser.add_argument("large", type=Path, help="a JPEG of 12 megapixels")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.photos, arguments.large, Path(scratch))
