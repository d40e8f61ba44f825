"""Draw the picture sheet of docs/stamps.md from scikit-image's photos.

python examples/stamp_sheet.py OUT.jpg
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

import underprint as up
from underprint.channels.camera import photograph_print

MESSAGE = "© 2027 example.org/photo/000123"


def main(out):
    figure, rows = plt.subplots(2, 4, figsize=(14, 7.8), layout="constrained")
    for seed, original in enumerate((data.astronaut(), data.rocket()[:, 100:527])):
        screen, paper = (up.stamp(original, MESSAGE, medium=m) for m in ("screen", "print"))
        photo = photograph_print(paper.pixels, 2, "laser", np.random.default_rng(seed)).pixels
        reading = up.read(photo)
        panels = {
            "Original": original,
            f"For screen, {screen.report['psnr']:.1f} dB": screen.pixels,
            f"For print, {paper.report['psnr']:.1f} dB": paper.pixels,
            f"Simulated 2 cm print, read as\n{reading.text}": photo,
        }
        for axes, (title, pixels) in zip(rows[seed], panels.items(), strict=True):
            axes.imshow(pixels)
            axes.set_title(title)
            axes.axis("off")
        rows[seed, 3].fill(*np.transpose(reading.corners), fill=False, color="lime")
    figure.savefig(out, dpi=110, pil_kwargs={"quality": 90, "subsampling": 0})


if __name__ == "__main__":
    main(*sys.argv[1:])
