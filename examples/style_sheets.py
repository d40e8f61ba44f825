"""Draw the two picture sheets of docs/style.md from scikit-image's photos.

python examples/style_sheets.py OUT_FOLDER PAINTING PAINTING...
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from skimage import data

import underprint as up

SIDE, CAPTION = 512, 40


def square(pixels):
    return np.asarray(ImageOps.fit(Image.fromarray(pixels), (SIDE, SIDE)))


def save_sheet(rows, path, width):
    """`rows` holds (caption, pixels) pairs."""
    sheet = Image.new("RGB", (SIDE * len(rows[0]), (SIDE + CAPTION) * len(rows)), "white")
    for i, row in enumerate(rows):
        for j, (caption, pixels) in enumerate(row):
            left, top = SIDE * j, (SIDE + CAPTION) * i
            sheet.paste(Image.fromarray(square(pixels)), (left, top + CAPTION))
            ImageDraw.Draw(sheet).text((left + 4, top + 4), caption, "black", font_size=28)
    ImageOps.contain(sheet, (width, sheet.height), Image.Resampling.LANCZOS).save(path, quality=70)


def hiding_row(name, painting, **options):
    cover, secret = square(data.coffee()), data.astronaut()
    carrier = up.hide(cover, image=secret, style=painting, **options)
    found = up.reveal(carrier.encode("png"), **options).pixels
    difference = carrier.pixels.astype(int) - up.stylize(cover, painting).pixels
    return [
        ("Cover", cover),
        ("Style", painting),
        (f"Output: {name}", carrier.pixels),
        (f"Revealed: {carrier.report['secret_psnr']:.1f} dB", found),
        ("Difference from stylize, x10", (10 * np.abs(difference)).clip(0, 255).astype(np.uint8)),
    ]


def main(out, *paths):
    paintings = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    photos = [square(photo) for photo in (data.astronaut(), data.rocket(), data.chelsea())]
    rows = [
        [("Style", painting)] + [("", up.stylize(photo, painting).pixels) for photo in photos]
        for painting in paintings
    ]
    save_sheet(rows, Path(out, "stylize.webp"), 1280)
    rows = [
        hiding_row("grain", paintings[0], password="correct horse"),
        hiding_row("stylestega", paintings[0], password=None, method="stylestega"),
    ]
    save_sheet(rows, Path(out, "style-hiding.webp"), 1600)


if __name__ == "__main__":
    main(*sys.argv[1:])
