"""Time `stamp` and `read`, warm and file to file, beside blind-watermark at 256 bits.

pip install --no-deps blind-watermark==0.4.4 PyWavelets
python benchmarks/stamping.py LARGE_PHOTO
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import blind_watermark
import numpy as np
from PIL import Image, ImageOps

import underprint as up
from underprint.channels.camera import photograph_print

MESSAGE = bytes(range(32))
BITS = np.unpackbits(np.frombuffer(MESSAGE, np.uint8)).astype(bool)


def seconds(job: Callable[[], object], repeats: int, *, warm: bool = True) -> float:
    if warm:
        job()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare(photo: Image.Image, size: tuple[int, int], repeats: int, folder: Path) -> None:
    source, ours, theirs = (str(folder / f"{name}.png") for name in ("source", "ours", "theirs"))
    ImageOps.fit(photo, size, Image.Resampling.LANCZOS).save(source)

    def their_stamp() -> None:
        marker = blind_watermark.WaterMark()
        marker.read_img(source)
        marker.read_wm(BITS, mode="bit")
        marker.embed(theirs)

    def their_read() -> None:
        blind_watermark.WaterMark().extract(theirs, wm_shape=len(BITS), mode="bit")

    def our_read() -> None:
        assert up.read(ours).message == MESSAGE

    jobs = {
        "stamp": (lambda: up.stamp(source, MESSAGE).save(ours), their_stamp),
        "read": (our_read, their_read),
    }
    for name, (our_job, their_job) in jobs.items():
        mine, peer = seconds(our_job, 7), seconds(their_job, repeats, warm=repeats > 1)
        print(f"{size[0]}×{size[1]} {name}: {mine:.3f} s against {peer:.2f} s, {peer / mine:.1f}×")


def pages(photo: Image.Image, folder: Path) -> None:
    picture = np.asarray(ImageOps.fit(photo, (768, 512), Image.Resampling.LANCZOS))
    stamped = up.stamp(picture, MESSAGE, medium="print").pixels
    for name, pixels in (("stamped", stamped), ("clean", picture)):
        page = photograph_print(pixels, 2, "laser", np.random.default_rng(0), frame=(4000, 3000))
        Image.fromarray(page.pixels).save(folder / "page.jpg", quality=92)

        def read() -> bool:
            try:
                return up.read(folder / "page.jpg").message == MESSAGE
            except up.NothingFound:
                return False

        print(f"12 MP simulated page, {name}: {seconds(read, 3):.2f} s, read: {read()}")


if __name__ == "__main__":
    blind_watermark.bw_notes.close()
    with tempfile.TemporaryDirectory() as scratch, Image.open(sys.argv[1]) as original:
        compare(original, (768, 512), 7, Path(scratch))
        compare(original, (4000, 3000), 1, Path(scratch))
        pages(original, Path(scratch))
