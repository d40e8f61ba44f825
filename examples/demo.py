"""Hide one photo in another, get it back from the saved file, and draw the result.

The photos ship with scikit-image, and both are CC0.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import underprint as up
from underprint.pictures import psnr

OUT = Path("out")
PASSWORD = "correct horse battery staple"
CREDIT = "Photos: coffee by Rachel Michetti, cat by Stefan van der Walt; CC0, from scikit-image."
GAIN = 100
MARGIN, CAPTION = 16, 32


def draw_sheet(rows: list[list[tuple[str, np.ndarray]]]) -> Image.Image:
    """A grid of captioned pictures of one size, over the credit."""
    height, width = rows[0][0][1].shape[:2]
    cell_width, cell_height = width + MARGIN, height + CAPTION + MARGIN
    size = (MARGIN + len(rows[0]) * cell_width, MARGIN + len(rows) * cell_height + CAPTION)
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for y, row in enumerate(rows):
        for x, (caption, pixels) in enumerate(row):
            left, top = MARGIN + x * cell_width, MARGIN + y * cell_height
            draw.text((left, top + 4), caption, "black", font)
            sheet.paste(Image.fromarray(pixels), (left, top + CAPTION))
    draw.text((MARGIN, size[1] - CAPTION), CREDIT, "dimgray", font.font_variant(size=14))
    return sheet


def difference(a: np.ndarray, b: np.ndarray, gain: int) -> np.ndarray:
    return (128 + gain * (a.astype(int) - b)).clip(0, 255).astype(np.uint8)


def main() -> None:
    secret = data.chelsea()
    height, width = secret.shape[:2]
    cover = data.coffee()[20 : 20 + height, 70 : 70 + width]
    OUT.mkdir(exist_ok=True)

    up.hide(cover, image=secret, password=PASSWORD).save(OUT / "carrier.png")
    revealed = up.reveal(OUT / "carrier.png", password=PASSWORD)
    revealed.picture.save(OUT / "revealed.png")

    carrier = np.asarray(Image.open(OUT / "carrier.png"))
    cover_psnr, secret_psnr = psnr(cover, carrier), psnr(secret, revealed.pixels)
    top = [
        ("Cover", cover),
        (f"Carrier, with the cat inside: {cover_psnr:.1f} dB", carrier),
        (f"Difference, {GAIN} times stronger", difference(carrier, cover, GAIN)),
    ]
    bottom = [
        ("Secret", secret),
        (f"Revealed from the carrier: {secret_psnr:.1f} dB", revealed.pixels),
        ("Difference, 10 times stronger", difference(revealed.pixels, secret, 10)),
    ]
    draw_sheet([top, bottom]).save(OUT / "demo.png")
    print(f"Hid a cat in a cup of coffee: cover {cover_psnr:.1f} dB, secret {secret_psnr:.1f} dB.")
    print(f"Look at {OUT / 'demo.png'}. The password of {OUT / 'carrier.png'} is '{PASSWORD}'.")


if __name__ == "__main__":
    main()
