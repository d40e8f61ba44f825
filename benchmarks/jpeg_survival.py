"""What `survive_jpeg` keeps through real re-saves by Pillow and OpenCV.

    python benchmarks/jpeg_survival.py FOLDER

Each picture hides 4 KB, and then the next picture.
"""

import argparse
import io
import os
import statistics
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import underprint as up
from underprint.pictures import load, psnr


def resaves(file, qualities):
    """Pillow keeps or subsamples the chroma in turn, and OpenCV does the other."""
    full, halved = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420
    pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
    for turn, quality in enumerate(qualities):
        saved = io.BytesIO()
        Image.open(io.BytesIO(file)).save(saved, "JPEG", quality=quality, subsampling=turn % 2 * 2)
        yield saved.getvalue()
        sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, full if turn % 2 else halved
        yield cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality, *sampling])[1].data


def revealed(file):
    try:
        return up.reveal(file, password="benchmark").data
    except up.NothingFound:
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="of 512×512 pictures")
    parser.add_argument("--resaves", type=int, nargs="+", default=[75, 80, 87, 95])
    options = parser.parse_args()
    pictures = [load(path) for path in sorted(options.folder.iterdir())]
    settings = {"password": "benchmark", "survive_jpeg": min(options.resaves)}

    figures, exact, full_size = {}, {"4 KB": [], "picture": []}, 0
    for cover, secret in zip(pictures, pictures[1:] + pictures[:1], strict=True):
        data = os.urandom(4096)
        with_data = up.hide(cover, data=data, **settings).encode("jpeg")
        with_picture = up.hide(cover, image=secret, **settings).encode("jpeg")
        picture = up.reveal(with_picture, password="benchmark")
        exact["4 KB"] += [revealed(file) == data for file in resaves(with_data, options.resaves)]
        exact["picture"] += [
            revealed(file) == picture.data for file in resaves(with_picture, options.resaves)
        ]
        full_size += picture.pixels.shape[:2] == secret.colour.shape[:2]
        shown = picture.picture.to_pil().resize(secret.to_pil().size, Image.Resampling.LANCZOS)
        for label, value in {
            "capacity, bytes": up.capacity(cover, survive_jpeg=settings["survive_jpeg"]),
            "cover with 4 KB, dB": psnr(cover.rgb, load(with_data).rgb),
            "cover with a picture, dB": psnr(cover.rgb, load(with_picture).rgb),
            "secret picture, dB": psnr(secret.rgb, load(shown).rgb),
        }.items():
            figures.setdefault(label, []).append(value)

    for label, results in exact.items():
        print(f"{label}: unchanged after {sum(results)} of {len(results)} re-saves")
    print(f"{full_size} of {len(pictures)} secret pictures are full size")
    print(f"{'':26}{'least':>10}{'mean':>10}{'most':>10}")
    for label, values in figures.items():
        print(f"{label:26}{min(values):10.1f}{statistics.mean(values):10.1f}{max(values):10.1f}")
    print("secret pictures under 29 dB:", sum(v < 29 for v in figures["secret picture, dB"]))


if __name__ == "__main__":
    main()
