"""Draw the four paintings that the web page offers: brush strokes that follow a smooth flow."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor

OUT = Path(__file__).parents[1] / "src/underprint/web/static/paintings"
SIDE = 384
# The palette from dark to light, how far the flow curls in radians, and a stroke's steps and width.
PAINTINGS = {
    "night": ("#0a1238 #142a6e #1f4ba0 #3c78c0 #8fb8d8 #f2cf4a #fff0b0", 2.2, 9, 5),
    "harvest": ("#3d2410 #7a3b16 #b5561c #dd8a22 #efb93c #f7df8a #7fb0b5", 0.8, 7, 7),
    "pond": ("#143a3c #25665a #4f9470 #6f9fc0 #a99bd0 #e9b4c8 #f5eedc", 0.3, 3, 9),
    "ink": ("#121216 #2c2d35 #62636b #b3ad9f #e2dac6 #f1ead8 #f7f2e4", 1.2, 14, 3),
}


def smooth_field(rng: np.random.Generator, cells: int) -> np.ndarray:
    return cv2.resize(
        rng.standard_normal((cells, cells)), (SIDE, SIDE), None, 0, 0, cv2.INTER_CUBIC
    )


def paint(palette: str, curl: float, steps: int, width: int) -> Image.Image:
    rng = np.random.default_rng(steps)
    colours = np.array([ImageColor.getrgb(name) for name in palette.split()])
    flow, tone = curl * smooth_field(rng, 4), smooth_field(rng, 5)
    tone = (tone - tone.mean()) / tone.std()
    canvas = np.full((2 * SIDE, 2 * SIDE, 3), colours[len(colours) // 2], np.uint8)
    for _ in range(300_000 // (steps * width)):
        points = [rng.uniform(-10, SIDE + 10, 2)]
        for _ in range(steps):
            x, y = points[-1].clip(0, SIDE - 1).astype(int)
            points.append(points[-1] + 4 * np.array([np.cos(flow[y, x]), np.sin(flow[y, x])]))
        shade = round(3 + 1.4 * tone[y, x] + rng.normal(0, 0.8))
        colour = colours[np.clip(shade, 0, len(colours) - 1)] * rng.uniform(0.88, 1.06)
        line = np.rint(2 * np.array(points)).astype(np.int32)
        thickness = int(rng.integers(width, 2 * width + 1))
        cv2.polylines(canvas, [line], False, colour.tolist(), thickness, cv2.LINE_AA)
    return Image.fromarray(canvas).reduce(2)


if __name__ == "__main__":
    for name, settings in PAINTINGS.items():
        paint(*settings).save(OUT / f"{name}.webp", quality=70)
