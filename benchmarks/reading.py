"""Time the cold commands and `read_all` on PDFs, and count the stamps of a simulated scan.

python benchmarks/reading.py
"""

import io
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image

import underprint as up
from underprint.api.proof import PAGE, SAMPLE, proof_sheet
from underprint.channels.halftone import DOTS_PER_CM, halftone

SCAN_DPI = 300


def cpu_seconds() -> float:
    users = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return sum(usage.ru_utime + usage.ru_stime for usage in map(resource.getrusage, users))


@contextmanager
def timed(name: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    yield
    print(f"{name}: {time.perf_counter() - wall:.2f} s, {cpu_seconds() - cpu:.2f} s of CPU")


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


def count(name: str, pdf: bytes) -> None:
    with timed(name):
        readings = up.read_all(pdf)
    print(
        f"  {len(readings)} stamps:", *sorted({(r.text or "")[:9] for r in readings})[:14], sep="|"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        out = str(Path(folder) / "stamped.png")
        for command in (["stamp", str(SAMPLE), "--text", "cold", "-o", out], ["read", out]):
            with timed(f"cold {command[0]}"):
                subprocess.run([sys.executable, "-m", "underprint", *command], check=True)
        stamped = np.asarray(Image.open(out))
    sheet = proof_sheet()
    count("proof sheet", sheet)
    count("its simulated scan", simulated_scan(sheet))
    for length in (25, 100):
        pages = [Image.fromarray(cv2.add(stamped, (i % 10, i // 10, 0))) for i in range(length)]
        count(f"{length} pages of one stamped photo each", as_pdf(pages))
