"""Draw the picture sheet of docs/docsafe.md from scikit-image's photos.

python examples/docsafe_sheet.py OUT.jpg
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

import underprint as up


def main(out):
    portrait, scene = data.astronaut()[:380, 30:410], data.rocket()[:, 100:527]
    jobs = [
        (portrait, "docsafe-m1", None),
        (portrait, "docsafe-m1", "subject"),
        (scene, "docsafe-m2", None),
        (scene, "docsafe-m3", None),
    ]
    figure, rows = plt.subplots(2, len(jobs), figsize=(13, 7), layout="constrained")
    for (above, below), (original, method, mask) in zip(rows.T, jobs, strict=True):
        stamped = up.stamp(original, "ID 40217", method=method, mask=mask)
        above.imshow(stamped.pixels)
        above.set_title(f"{method}{', subject' if mask else ''}, {stamped.report['psnr']:.1f} dB")
        below.imshow(np.clip(128 + 10 * (stamped.pixels.astype(int) - original), 0, 255))
        below.set_title("Change ×10")
        above.axis("off")
        below.axis("off")
    figure.savefig(out, dpi=100, pil_kwargs={"quality": 88, "subsampling": 0})


if __name__ == "__main__":
    main(*sys.argv[1:])
