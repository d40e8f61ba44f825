"""How often `detect` flags JPEGs by their coefficients: clean ones of many makes, and carriers.

Needs steghide, outguess, cjpeg, ImageMagick and ffmpeg. A JPEG in the folder is the cover as it is;
any other picture is saved at quality 75, 85, 90 or 95 in turn.
"""

import argparse
import io
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

import underprint as up
from underprint.coding.envelope import OVERHEAD
from underprint.detection.coefficients import detector, embedders
from underprint.detection.coefficients.quantised import Quantised
from underprint.evaluation.roc import auc
from underprint.models import load_model
from underprint.pictures import Metadata, jpeg, load
from underprint.pictures.folders import files_under

rng = np.random.default_rng(0)


def saved(image, quality=None, **options):
    quality = quality or int(rng.choice([60, 75, 80, 85, 90, 95]))
    image.save(file := io.BytesIO(), "JPEG", quality=quality, **options)
    return file.getvalue()


def piped(command, image):
    image.save(file := io.BytesIO(), "PPM")
    words = command.format(rng.choice([70, 80, 90, 97]), rng.integers(2, 8)).split()
    return subprocess.run(words, input=file.getvalue(), capture_output=True, check=True).stdout


def reopened(data):
    return Image.open(io.BytesIO(data)).convert("RGB")


def through_webp(image):
    image.save(file := io.BytesIO(), "WebP", quality=75, method=0)
    return reopened(file.getvalue())


FFMPEG = "ffmpeg -v error -i - -f mjpeg -q:v {1}"
CLEAN = {
    "Pillow": lambda image: saved(image, progressive=True, subsampling=int(rng.integers(3))),
    "quality 30": lambda image: saved(image, 30),
    "quality 100": lambda image: saved(image, 100, subsampling=0),
    "Photoshop tables": lambda image: saved(image, rng.choice(["web_medium", "web_high", "high"])),
    "fast DCT": partial(piped, "cjpeg -dct fast -quality {0}"),
    "float DCT": partial(piped, "cjpeg -dct float -optimize -quality {0}"),
    "ImageMagick sharpened": partial(piped, "convert - -unsharp 0x1 -quality {0} jpg:-"),
    "ffmpeg": partial(piped, f"{FFMPEG} -"),
    "ffmpeg trellis": partial(piped, f"{FFMPEG} -trellis 1 -"),
    "saved twice": lambda image: saved(reopened(saved(image))),
    "saved, cropped, saved": lambda image: saved(ImageOps.crop(reopened(saved(image)), 4)),
    "sharpened": lambda image: saved(image.filter(ImageFilter.UnsharpMask())),
    "grey": lambda image: saved(image.convert("L")),
    "thumbnail": lambda image: saved(ImageOps.contain(image, (180, 180))),
    "once WebP": lambda image: saved(through_webp(image)),
    "palette": lambda image: saved(image.convert("P").convert("RGB")),
    "saturated": lambda image: saved(ImageEnhance.Color(ImageOps.equalize(image)).enhance(1.6)),
    "denoised": lambda image: saved(
        Image.fromarray(cv2.bilateralFilter(np.array(image), 5, 30, 3))
    ),
}


def by_program(program, share, cover):
    """At this share of the capacity that the program states."""
    with tempfile.TemporaryDirectory() as folder:

        def run(command, secret=b"x"):
            Path(folder, "secret").write_bytes(secret)
            done = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
            return done.stdout + done.stderr

        Path(folder, "in.jpg").write_bytes(cover)
        if program == "steghide":
            number, unit = re.search(
                r"capacity: (\S+) (.)", run("steghide info in.jpg -p x")
            ).groups()
            room = float(number) * {"B": 1, "K": 1 << 10, "M": 1 << 20}[unit]
            command = "steghide embed -cf in.jpg -ef secret -sf out.jpg -p x"
        else:
            command = "outguess -k x -d secret in.jpg out.jpg"
            stated = re.search(r"message size: (\d{1,9}) ", run(command))
            room = int(stated[1]) / 8 if stated else 0
            if not room:  # it refuses some files, and its estimate can wrap around
                return b""
        (out := Path(folder, "out.jpg")).unlink(missing_ok=True)
        run(command, rng.bytes(int(share * room)))
        return out.read_bytes() if out.exists() else b""


def simulated(embed, rate, cover):
    file = jpeg.read(cover)
    embed(Quantised.of(file), rate, rng)
    return jpeg.write(file, Metadata())


def in_luma(embed):
    return lambda file, rate, rng: embed(Quantised(file.planes[:1], file.steps), rate, rng)


def by_underprint(rate, cover):
    size = round(rate * Quantised.of(jpeg.read(cover)).non_zero / 8) - OVERHEAD
    try:
        carrier = up.hide(cover, data=os.urandom(max(1, size)), password="x", format="jpeg")
    except up.InputError:
        return b""
    return carrier.encode("jpeg")


CARRIERS = {
    **{
        f"{program} {share}": partial(by_program, program, share)
        for program in ("steghide", "outguess")
        for share in (0.5, 0.1)
    },
    **{
        f"{name} {rate}": partial(simulated, embed, rate)
        for name, embed, rates in (
            ("JSteg", embedders.jsteg, (0.5, 0.1)),
            ("F5", embedders.f5, (0.4,)),
            ("nsF5", embedders.nsf5, (0.4, 0.2)),
            ("nsF5 in luma", in_luma(embedders.nsf5), (0.4,)),
            ("UERD", in_luma(embedders.uerd), (0.4,)),
            ("J-UNIWARD", in_luma(embedders.j_uniward), (0.4,)),
        )
        for rate in rates
    },
    **{f"underprint {rate}": partial(by_underprint, rate) for rate in (0.05, 0.1, 0.2, 0.4, 1)},
}


def suspects(folder, patterns, limit=None):
    """Each case's name and a file, which is empty if the secret did not fit."""
    for path, quality in zip(files_under(folder)[:limit], cycle((75, 85, 90, 95))):
        picture = load(path)
        image = Image.fromarray(picture.rgb)
        cover = picture.source if jpeg.is_jpeg(picture.source) else saved(image, quality)
        yield "cover", cover
        for name, make in (CLEAN | CARRIERS).items():
            if any(fnmatchcase(name, pattern) for pattern in patterns):
                yield name, make(image if name in CLEAN else cover)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", help="cases, by a pattern such as 'nsF5*'")
    parser.add_argument("--limit", type=int, help="the most pictures to use")
    parser.add_argument("--weights", type=Path)
    arguments = parser.parse_args()
    model, results = load_model(detector.MODEL, arguments.weights), defaultdict(list)
    for name, data in suspects(arguments.folder, arguments.only or ["*"], arguments.limit):
        if data:
            results[name].append(detector.examine_coefficients(jpeg.read(data), model))
    print(f"{'':24}{'files':>8}{'flagged':>8}{'in doubt':>9}{'AUC':>6}")
    for name, found in results.items():
        flagged, doubted = sum(bool(e.findings) for e in found), sum(bool(e.doubt) for e in found)
        area = auc([e.score for e in results["cover"]], [e.score for e in found])
        print(f"{name:24}{len(found):8}{flagged:8}{doubted:9}{area:6.2f}")


if __name__ == "__main__":
    main()
