"""False flags and catches by a picture's history, which is what the thresholds are set from.

python benchmarks/detect_sources.py PHOTOS [--weights DIR] [--only HISTORY]

PHOTOS should be lossless, and held out from the detector's training.
"""

import argparse
from pathlib import Path

import numpy as np

import underprint as up
from underprint.detection import histories, simulations
from underprint.detection.statistics import THRESHOLDS
from underprint.pictures import load
from underprint.pictures.folders import files_under

HISTORIES = {
    "unchanged": lambda pixels, rng: pixels,
    "halved": lambda pixels, rng: histories.resized(pixels, min(pixels.shape[:2]) // 2, rng),
    **{step.__name__: step for step, _ in histories.STEPS},
}
EMBEDDINGS = {
    "clean": lambda cover, rng: cover,
    "replacement": lambda cover, rng: simulations.lsb_replacement(cover, 0.25, rng),
    "sequential": lambda cover, rng: simulations.lsb_sequential(cover, 0.25, rng),
    "matching": lambda cover, rng: simulations.lsb_matching(cover, 0.4, rng),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--only", action="append", choices=HISTORIES)
    options = parser.parse_args()

    paths = files_under(options.photos)
    print(f"% flagged of {len(paths)}, then the clean pictures' 98th percentile of each score")
    print(" " * 12, *(f"{name:>15}" for name in (*EMBEDDINGS, *THRESHOLDS)))
    for history in options.only or HISTORIES:
        rng, verdicts = np.random.default_rng(0), {name: [] for name in EMBEDDINGS}
        for path in paths:
            cover = HISTORIES[history](load(path).rgb, rng)
            for name, embed in EMBEDDINGS.items():
                verdicts[name].append(up.detect(embed(cover, rng), weights=options.weights))
        shares = (np.mean([verdict.suspicious for verdict in each]) for each in verdicts.values())
        clean = [[v.scores.get(name, 0) for name in THRESHOLDS] for v in verdicts["clean"]]
        highs = np.quantile(clean, 0.98, axis=0)
        figures = [f"{100 * share:15.0f}" for share in shares] + [f"{x:15.2f}" for x in highs]
        print(f"{history:12}", *figures, flush=True)


if __name__ == "__main__":
    main()
