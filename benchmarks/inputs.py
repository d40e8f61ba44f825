"""The files that jobs start from, each made from one photo when it is first needed."""

import io
import os
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageOps

import underprint as up
from benchmarks.jobs import LARGE, MEDIUM, MESSAGE, PACKAGE, SMALL
from underprint.api.proof import PAGE, proof_sheet
from underprint.channels.camera import photograph_print
from underprint.channels.halftone import DOTS_PER_CM, halftone
from underprint.pictures import load

SHAPES = {SMALL: (640, 480), MEDIUM: (4000, 3000), LARGE: (12640, 9500)}
CAMERA = (1280, 960)
SCAN_DPI = 300
PAINTING = PACKAGE / "web" / "static" / "paintings" / "night.webp"


class Inputs:
    def __init__(self, photo: Path, top: Path) -> None:
        self._original, self._top = Image.fromarray(load(photo).rgb), top
        self._page, self._proof = cache(self._simulate_page), cache(proof_sheet)

    def folder(self, size: float) -> Path:
        """With the small files that many jobs name beside their source."""
        folder = self._top / f"{size}mp"
        if not folder.exists():
            folder.mkdir()
            share = np.prod(SHAPES[size]) / np.prod(SHAPES[MEDIUM])
            for name, count in (("large", share * 2**22), ("small", share * 1e5), ("note", 4096)):
                (folder / f"{name}.bin").write_bytes(os.urandom(int(count)))
            Image.open(PAINTING).save(folder / "painting.jpg", quality=92)
        return folder

    def make(self, name: str, size: float) -> None:
        made, path = self._makers(size)[name](), self.folder(size) / name
        if isinstance(made, bytes):
            path.write_bytes(made)
        else:
            Image.fromarray(made).save(path, quality=92, compress_level=1)

    def _makers(self, size):
        return {
            "photo.png": lambda: self._photo(size),
            "photo.jpg": lambda: self._photo(size),
            "other.jpg": lambda: self._photo(size)[::-1, ::-1],
            "768x512.png": lambda: self._fitted((768, 512)),
            "page.jpg": lambda: self._photo_of_page(size, stamped=True),
            "clean-page.jpg": lambda: self._photo_of_page(size, stamped=False),
            "frame.jpg": lambda: self._page(CAMERA, True),
            "clean-frame.jpg": lambda: self._page(CAMERA, False),
            "proof.pdf": self._proof,
            "scan.pdf": lambda: simulated_scan(self._proof()),
            "book.pdf": self._book,
        }

    def _fitted(self, shape):
        return np.asarray(ImageOps.fit(self._original, shape, Image.Resampling.LANCZOS))

    def _photo(self, size):
        """The largest is the next one in mirrored tiles, since an enlargement would be smooth."""
        pixels = self._fitted(SHAPES[min(size, MEDIUM)])
        width, height = SHAPES[size]
        more = ((0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0))
        return np.pad(pixels, more, "symmetric")

    def _photo_of_page(self, size, *, stamped):
        return cv2.resize(self._page(SHAPES[min(size, MEDIUM)], stamped), SHAPES[size])

    def _simulate_page(self, frame, stamped):
        pixels = self._fitted((768, 512))
        if stamped:
            pixels = up.stamp(pixels, MESSAGE, medium="print").pixels
        return photograph_print(pixels, 2, "laser", np.random.default_rng(0), frame=frame).pixels

    def _book(self):
        """Each page is tinted differently, or the reader would search only the first."""
        stamped = up.stamp(self._photo(SMALL), MESSAGE).pixels
        return as_pdf([Image.fromarray(cv2.add(stamped, (i % 5, i // 5, 0))) for i in range(25)])


def as_pdf(pages: list[Image.Image]) -> bytes:
    file = io.BytesIO()
    pages[0].save(file, "PDF", append_images=pages[1:], resolution=SCAN_DPI, quality=85)
    return file.getvalue()


def simulated_scan(pdf: bytes) -> bytes:
    """The page from a laser printer, scanned a little askew."""
    rng, zoom = np.random.default_rng(0), SCAN_DPI / 2.54 / DOTS_PER_CM
    page = np.asarray(pypdfium2.PdfDocument(pdf)[0].render(400 / 72).to_pil())
    light = cv2.resize(
        halftone(page, PAGE[0], "laser", rng), None, None, zoom, zoom, cv2.INTER_AREA
    )
    levels = 250 * cv2.GaussianBlur(light, (0, 0), 0.7) ** (1 / 2.2) + rng.normal(0, 2, light.shape)
    scan = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    return as_pdf([scan.rotate(1.2, Image.Resampling.BICUBIC, fillcolor="white")])
