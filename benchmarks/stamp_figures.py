"""Draw the pictures of docs/stamps.md from a folder of `underprint evaluate` results.

pip install matplotlib scikit-image
python benchmarks/stamp_figures.py RESULTS docs/images
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from skimage import data

import underprint as up
from underprint.channels.camera import photograph_print

MESSAGE = "© 2027 example.org/photo/000123"


def shares(path: Path) -> dict[str, float]:
    return {row["condition"]: 100 * row["exact"] for row in json.loads(path.read_text())["summary"]}


def curves(results: Path, out: Path) -> None:
    prints, edits = shares(results / "print.json"), shares(results / "robustness.json")
    edits["crop-50"] = edits.pop("crop-half")
    figure, (size, jpeg, crop) = plt.subplots(1, 3, figsize=(11, 3.2), sharey=True, layout="tight")
    for printer, colour in (("laser", "C0"), ("inkjet", "C1")):
        for length, line in (("32B", "o-"), ("8B", "s--")):
            names = {cm: f"{printer}-{cm}cm-{length}" for cm in (1, 1.5, 2, 3, 5)}
            points = [(cm, prints[name]) for cm, name in names.items() if name in prints]
            size.plot(
                *np.transpose(points), line, c=colour, label=f"{printer}, {length[:-1]} bytes"
            )
    size.set(xlabel="Short side of the simulated print, cm", ylabel="Exact messages, %")
    size.legend(frameon=False)
    for axes, kind, label in ((jpeg, "jpeg-", "JPEG quality"), (crop, "crop-", "Area kept, %")):
        points = sorted((int(n[5:]), share) for n, share in edits.items() if n.startswith(kind))
        axes.plot(*np.transpose(points), "o-", c="C2")
        axes.set(xlabel=label, ylim=(-3, 103))
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    figure.savefig(out / "stamp-curves.png", dpi=90)


def examples(out: Path) -> None:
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
    figure.savefig(
        out / "stamp-examples.jpg", dpi=110, pil_kwargs={"quality": 90, "subsampling": 0}
    )


if __name__ == "__main__":
    examples(Path(sys.argv[2]))
    curves(Path(sys.argv[1]), Path(sys.argv[2]))
