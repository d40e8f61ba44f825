"""CPU time to write and read one photo as PNG, beside Pillow and OpenCV at their fastest.

python benchmarks/picture_io.py PHOTO
"""

import io
import sys
import time
from functools import partial

import cv2
import numpy as np
from PIL import Image

from underprint.pictures import Metadata, load, png


def best_of_three(function):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = function()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def pillow_write(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


CODECS = {
    "Underprint": (lambda pixels: png.write(pixels, Metadata()), lambda data: load(data).colour),
    "OpenCV": (
        lambda pixels: cv2.imencode(".png", pixels)[1],
        lambda data: cv2.imdecode(data, cv2.IMREAD_COLOR),
    ),
    "Pillow": (pillow_write, lambda data: np.asarray(Image.open(io.BytesIO(data)))),
}


def main(path):
    pixels = load(path).rgb
    print(f"{pixels.shape[1]}×{pixels.shape[0]}\n{'':12}write, s  read, s      MB")
    for name, (write, read) in CODECS.items():
        write_seconds, data = best_of_three(partial(write, pixels))
        read_seconds, decoded = best_of_three(partial(read, data))
        assert np.array_equal(decoded, pixels)
        print(f"{name:12}{write_seconds:8.2f}{read_seconds:9.2f}{len(data) / 1e6:8.1f}")


if __name__ == "__main__":
    main(sys.argv[1])
