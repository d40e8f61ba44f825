"""Draw the sheet of crops in docs/stamps.md: sky, skin, a white backdrop and a logo.

python examples/stamp_crops.py OUT.webp

Each pair is the original and the stamped picture, pixel for pixel, in the order that is printed.
"""

import sys

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

import underprint as up

MESSAGE = "© 2027 example.org/photo/000123"
SIDE, GAP = 240, 8


def logo():
    image = Image.new("RGB", (600, 600), "#f4f1ea")
    draw = ImageDraw.Draw(image)
    draw.ellipse((160, 60, 440, 340), "#d8232a")
    draw.regular_polygon((300, 210, 100), 3, fill="#ffc72c")
    draw.text((300, 420), "EXAMPLE", "#0b2265", anchor="mm", font_size=100)
    return np.asarray(image)


def main(out):
    on_white = np.pad(data.chelsea(), [(90, 90), (60, 60), (0, 0)], constant_values=255)
    crops = {
        "sky": (data.rocket(), 90, 10),
        "skin": (data.astronaut(), 105, 20),
        "backdrop": (on_white, 0, 20),
        "logo": (logo(), 130, 190),
    }
    sheet = Image.new("RGB", (4 * (SIDE + GAP) - GAP, 2 * SIDE + GAP), "grey")
    rows = np.random.default_rng(3).permutation([0, 0, 1, 1])
    for column, (name, (original, x, y)) in enumerate(crops.items()):
        stamped = up.stamp(original, MESSAGE)
        for row, pixels in ((rows[column], stamped.pixels), (1 - rows[column], original)):
            crop = Image.fromarray(pixels[y : y + SIDE, x : x + SIDE])
            sheet.paste(crop, (column * (SIDE + GAP), row * (SIDE + GAP)))
        print(f"{name}: stamped {('above', 'below')[rows[column]]}, {dict(stamped.report)}")
    sheet.save(out, lossless=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
