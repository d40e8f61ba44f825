"""Real programs that open a picture and save it again: as a JPEG of some quality, or as pixels."""

import base64
import io
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import cv2
import numpy as np
from PIL import Image

Resaver = Callable[[bytes, int | None], bytes]

PROGRAMS = "convert", "cjpeg", "djpeg", "ffmpeg", "chromium"
CANVAS = """async ([data, type, quality]) => {
  const image = new Image();
  image.src = `data:image/jpeg;base64,${data}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [image.width, image.height];
  canvas.getContext("2d").drawImage(image, 0, 0);
  return canvas.toDataURL(type, quality).split(",")[1];
}"""


def pillow(file: bytes, quality: int | None) -> bytes:
    options = {"format": "JPEG", "quality": quality} if quality else {"format": "BMP"}
    Image.open(io.BytesIO(file)).save(saved := io.BytesIO(), **options)
    return saved.getvalue()


def opencv(file: bytes, quality: int | None) -> bytes:
    """Without chroma subsampling, which Pillow has."""
    pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
    full = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
    options = (".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality, *full])
    return cv2.imencode(*(options if quality else (".bmp", pixels)))[1].tobytes()


def imagemagick(file: bytes, quality: int | None) -> bytes:
    return _run(file, f"convert - -quality {quality} jpg:-" if quality else "convert - bmp3:-")


def cjpeg(file: bytes, quality: int | None, *, decoding: str = "int") -> bytes:
    """With the fast DCT, of a JPEG file only."""
    pixels = _run(file, f"djpeg -dct {decoding} -bmp")
    return _run(pixels, f"cjpeg -dct fast -quality {quality}") if quality else pixels


def ffmpeg(file: bytes, quality: int | None) -> bytes:
    """It has tables of its own. In the lowest frequencies, `-q:v 2` is about quality 80."""
    codec = f"mjpeg -qmin 1 -q:v {max(1, (100 - quality) // 10)}" if quality else "bmp"
    return _run(file, f"ffmpeg -v error -threads 1 -i - -threads 1 -c:v {codec} -f image2pipe -")


@contextmanager
def resavers() -> Iterator[dict[str, Resaver]]:
    """All of them by name, while a browser runs."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def chromium(file: bytes, quality: int | None) -> bytes:
            target = ["image/jpeg", quality / 100] if quality else ["image/png", 1]
            data = page.evaluate(CANVAS, [base64.b64encode(file).decode(), *target])
            return base64.b64decode(data)

        yield {
            "Pillow": pillow,
            "OpenCV": opencv,
            "ImageMagick": imagemagick,
            "cjpeg -dct fast": cjpeg,
            "djpeg and cjpeg -dct fast": partial(cjpeg, decoding="fast"),
            "ffmpeg": ffmpeg,
            "Chromium": chromium,
        }


def _run(file: bytes, command: str) -> bytes:
    return subprocess.run(command.split(), input=file, stdout=subprocess.PIPE, check=True).stdout
