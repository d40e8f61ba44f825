"""Fit the template that finds the face in a portrait that is to be signed.

    python examples/fit_face_template.py PORTRAITS OTHER_PHOTOS

scikit-image's cascade labels the portraits. The template is a ridge regression, fitted again with
its own mistakes added.
"""

import json
import sys
from pathlib import Path

import numpy as np
from skimage.data import lbp_frontal_face_cascade_filename
from skimage.feature import Cascade

from underprint.channels.edits import shrink_to
from underprint.pictures import load
from underprint.verifying.faces import CELLS, SIDES, TEMPLATE, Face, candidates, gradients
from underprint.verifying.planes import luma

PHOTOS, RIDGE = 80, 60


def labelled(rgb, cascade):
    short = min(rgb.shape[:2])
    boxes = cascade.detect_multi_scale(rgb, 1.1, 1.5, (short // 5,) * 2, (short,) * 2)
    if len(boxes) != 1:
        return None
    left, top, side = (boxes[0][name] / short for name in ("c", "r", "width"))
    return Face(left + side / 2, top + side / 2, side)


def window(planes, face):
    x, y = (round((at / face.side - 0.5) * CELLS) for at in face[:2])
    return planes[:, max(y, 0) :, max(x, 0) :][:, :CELLS, :CELLS].ravel()


def is_far(guess, face):
    return face is None or np.abs(np.subtract(guess, face)).max() > 0.3 * face.side


def fitted(faces, others):
    rows = np.array(faces + others)
    wanted = np.arange(len(rows)) < len(faces)
    weights = np.linalg.solve(rows.T @ rows + RIDGE * np.eye(rows.shape[1]), rows.T @ wanted)
    return weights.reshape(-1, CELLS, CELLS).astype(np.float32)


def main(portraits, photos):
    rng, cascade = np.random.default_rng(0), Cascade(lbp_frontal_face_cascade_filename())
    pictures = [shrink_to(load(path).rgb, 200) for path in sorted(portraits.iterdir())]
    known = [(rgb, face) for rgb in pictures if (face := labelled(rgb, cascade))]
    known += [(shrink_to(load(p).rgb, 200), None) for p in sorted(photos.iterdir())[:PHOTOS]]
    faces, others = [], []
    for rgb, face in known:
        grey, side = luma(rgb), rng.choice(SIDES[:12])
        planes = gradients(grey, side)
        guesses = (Face(*rng.uniform(side / 2, 1 - side / 2, 2), side) for _ in range(25))
        others += [window(planes, guess) for guess in guesses if is_far(guess, face)]
        for zoom in (0.93, 1, 1.07) if face else ():
            seen = face._replace(side=zoom * face.side)
            mirrored = seen._replace(x=grey.shape[1] / min(grey.shape) - face.x)
            faces.append(window(gradients(grey, seen.side), seen))
            faces.append(window(gradients(grey[:, ::-1].copy(), seen.side), mirrored))
    faces, others = ([row for row in rows if len(row) == len(faces[0])] for rows in (faces, others))
    template = fitted(faces, others)
    for rgb, face in known[::2]:
        for score, guess in candidates(rgb, template):
            if score > 0.15 and is_far(guess, face):
                others.append(window(gradients(luma(rgb), guess.side), guess))
    TEMPLATE.write_text(json.dumps(fitted(faces, others).astype(float).round(5).tolist()) + "\n")
    print(f"{len(faces)} views of faces, {len(others)} of other things")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
