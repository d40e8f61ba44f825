"""How the statistics on pixels fare, by a picture's source and history.

python benchmarks/detect_sources.py PHOTOS... [--only HISTORY]... [--payload NAME]...

Each folder is a source, and should be held out from the detector's training.
"""

import argparse
import io
import zlib
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageEnhance, ImageFilter, ImageOps

from underprint.detection import histories, simulations
from underprint.detection.statistics import examine_pixels
from underprint.pictures import Picture, load
from underprint.pictures.folders import files_under

SIDE = 512


def trained(step, pixels, rng):
    return histories.rounded(step(pixels.astype(np.float32), rng))


def by_pillow(edit):
    return lambda pixels, rng: np.asarray(edit(Image.fromarray(pixels)).convert("RGB"))


def decoded(format, **options):
    def edit(image):
        image.save(file := io.BytesIO(), format, **options)
        return Image.open(file)

    return by_pillow(edit)


def local_contrast(pixels, rng):
    lightness, *colour = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB))
    return cv2.cvtColor(
        cv2.merge([cv2.createCLAHE(2).apply(lightness), *colour]), cv2.COLOR_LAB2RGB
    )


def vignetted(image):
    shade = Image.radial_gradient("L").resize(image.size).point(lambda level: 255 - level // 2)
    return ImageChops.multiply(image, shade.convert("RGB"))


TRAINED = {
    "unchanged": lambda pixels, rng: pixels,
    **{step.__name__: partial(trained, step) for step, _ in histories.STEPS},
    # The same kinds of edit, as another program makes them.
    "UnsharpMask": by_pillow(lambda image: image.filter(ImageFilter.UnsharpMask())),
    "Sharpness": by_pillow(lambda image: ImageEnhance.Sharpness(image).enhance(2)),
    "Color": by_pillow(lambda image: ImageEnhance.Color(image).enhance(1.5)),
    "autocontrast": by_pillow(lambda image: ImageOps.autocontrast(image, 1)),
    "reduce": by_pillow(lambda image: image.reduce(2)),
}
HELD_OUT = {
    "AVIF": decoded("AVIF", quality=80, speed=10),
    "JPEG-2000": decoded("JPEG2000", irreversible=True, mct=1, quality_layers=[10]),
    "rotated": by_pillow(lambda image: image.rotate(3, Image.Resampling.BICUBIC)),
    "equalised": by_pillow(ImageOps.equalize),
    "local-contrast": local_contrast,
    "vignetted": by_pillow(vignetted),
}
HISTORIES = TRAINED | HELD_OUT
HISTORIES |= {
    f"{name}+grey": lambda pixels, rng, first=first: histories.grey(first(pixels, rng))
    for name, first in HISTORIES.items()
}
PAYLOADS = {
    "clean": lambda cover, rng: cover,
    "replacement": lambda cover, rng: simulations.lsb_replacement(cover, 0.25, rng),
    "sequential": lambda cover, rng: simulations.lsb_sequential(cover, 0.25, rng),
    "matching": lambda cover, rng: simulations.lsb_matching(cover, 0.4, rng),
}


def photos(folder):
    """The middle of each, on the grid of a JPEG's blocks."""
    for path in files_under(folder):
        pixels = load(path).rgb
        top, left = (max(0, side - SIDE) // 32 * 16 for side in pixels.shape[:2])
        yield path.name, np.ascontiguousarray(pixels[top : top + SIDE, left : left + SIDE])


def cases(source, history, payloads):
    for name, pixels in source:
        rng = np.random.default_rng(zlib.crc32(f"{name} {history}".encode()))
        cover = HISTORIES[history](pixels, rng)
        for payload in payloads:
            yield name, payload, PAYLOADS[payload](cover, rng)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--only", action="append", choices=HISTORIES, metavar="HISTORY")
    parser.add_argument("--payload", action="append", choices=PAYLOADS, default=["clean"])
    options = parser.parse_args()

    print(f"{'flagged / cannot tell':40}", *(f"{name:>12}" for name in options.payload))
    for folder in options.photos:
        source = list(photos(folder))
        for history in options.only or HISTORIES:
            counts = {payload: np.zeros(2, int) for payload in options.payload}
            for _, payload, pixels in cases(source, history, options.payload):
                seen = examine_pixels(Picture(pixels), weights=options.weights)
                counts[payload] += bool(seen.findings), bool(seen.doubt)
            figures = (f"{flagged:7} /{doubted:3}" for flagged, doubted in counts.values())
            print(f"{folder.name:12}{len(source):4} {history:23}", *figures, flush=True)


if __name__ == "__main__":
    main()
