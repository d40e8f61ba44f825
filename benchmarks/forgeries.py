"""Test pictures for `verify`: portraits on white, replaced faces, and objects added or removed."""

import cv2
import numpy as np

from underprint.channels.layout import scale_to
from underprint.stamping.geometry import between, rectangle, scaling, shift, warp
from underprint.verifying.faces import find_face
from underprint.verifying.fingerprint import COARSEST, FINEST
from underprint.verifying.planes import band, local_rms, luma, smooth

CROP = 96  # pixels along a face, where faces are compared
MARGIN, PUSH = 0.1, 6  # of a fitted forgery: how far past 0 a value is sent, and how fast


def rounded(values):
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def face_square(rgb):
    """From a square of `CROP` pixels to the face's place in the picture."""
    x, y, side = np.multiply(find_face(rgb), min(rgb.shape[:2]))
    return shift(x - side / 2, y - side / 2) @ scaling(side / CROP)


def oval(across, down):
    """Over the eyes, nose and mouth of a face's square."""
    y, x = (np.indices((CROP, CROP)) + 0.5) / CROP - 0.5
    return (np.hypot(x / across, (y - 0.06) / down) < 1).astype(np.uint8)


def on_white(rgb):
    """The head and shoulders, cut out on pure white."""
    y, x = np.indices(rgb.shape[:2], np.float32)
    cx, cy, side = np.multiply(find_face(rgb), min(rgb.shape[:2]))
    x, y = (x - cx) / side, (y - cy) / side
    kept = (np.hypot(x / 0.5, (y + 0.05) / 0.68) < 1) | (y > 0.55 + 0.35 * abs(x))
    kept |= (abs(x) < 0.28) & (y > 0)
    weight = smooth(kept.astype(np.float32), side / 100)[..., None]
    return rounded(255 + weight * (rgb - np.float32(255)))


def face_detail(rgb, to_face):
    return band(luma(warp(rgb, to_face, (CROP, CROP), border=cv2.BORDER_REPLICATE)), 1, 8)


def look_alikes(rgb, others):
    """The others, each moved so that its features lie on this face's; the most alike first."""
    to_face, found = face_square(rgb), []
    wanted, inner = face_detail(rgb, to_face), oval(0.33, 0.38)
    for other, to_other in others:
        try:
            likeness, fit = cv2.findTransformECC(
                face_detail(other, to_other), wanted, np.eye(2, 3, dtype="f4"),
                cv2.MOTION_AFFINE, (cv2.TERM_CRITERIA_COUNT, 12, 0), inner, 1,
            )  # fmt: skip
        except cv2.error:
            continue
        fit = np.linalg.inv(np.vstack([fit, (0, 0, 1)]))
        found.append((likeness, other, to_other @ fit @ np.linalg.inv(to_face)))
    for _, other, to_other in sorted(found, key=lambda each: -each[0]):
        yield warp(other, to_other, rgb.shape[1::-1], cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)


def with_face_of(rgb, other, size=1.0):
    """The other's eyes, nose and mouth, blended in with this face's own colour and lighting."""
    to_face = face_square(rgb)
    side = to_face[0, 0] * CROP
    inner = warp(oval(0.33 * size, 0.38 * size), np.linalg.inv(to_face), rgb.shape[1::-1])
    weight = smooth(inner.astype(np.float32), side / 40)[..., None]
    ours, theirs = (each.astype(np.float32) + 10 for each in (rgb, other))
    lit = theirs * (smooth(ours * weight, side / 7) + 1e-3)
    lit /= smooth(theirs * weight, side / 7) + 1e-3
    return rounded(ours + weight * (lit - ours) - 10)


def with_lifted_stamp(stamped, other):
    """The stamped picture's fine detail, as a bilateral filter lifts it, on another picture."""
    lifted = stamped.astype(np.float32) - cv2.bilateralFilter(stamped, 15, 25, 5)
    return rounded(scale_to(other, *stamped.shape[1::-1]) + lifted)


def disc(shape, share, rng):
    """A mask of this share of the area, anywhere."""
    radius = round((share * shape[0] * shape[1] / np.pi) ** 0.5)
    y, x = (int(rng.integers(radius, side - radius)) for side in shape[:2])
    return cv2.circle(np.zeros(shape[:2], np.uint8), (x, y), radius, 1, -1)


def with_object(rgb, mask, other):
    """The middle of another picture, pasted in with a soft rim."""
    left, top, width, height = cv2.boundingRect(mask)
    rows, columns = other.shape[:2]
    thing = scale_to(other[rows // 4 : -rows // 4, columns // 4 : -columns // 4], width, height)
    place = np.s_[top : top + height, left : left + width]
    weight = np.minimum(cv2.distanceTransform(mask[place], cv2.DIST_L2, 3) * 15 / width, 1)
    result = rgb.copy()
    result[place] = rounded(rgb[place] + weight[..., None] * (thing - rgb[place].astype("f4")))
    return result


def without_object(rgb, mask):
    """What was under the mask is painted over from around it."""
    zoom = min(1, 400 / min(mask.shape))
    size = round(zoom * mask.shape[1]), round(zoom * mask.shape[0])
    hole = cv2.dilate(scale_to(mask, *size), np.ones((3, 3), np.uint8))
    filled = cv2.inpaint(scale_to(rgb, *size), hole, 3, cv2.INPAINT_TELEA)
    return np.where(mask[..., None] > 0, scale_to(filled, *mask.shape[::-1]), rgb)


def fitted(rgb, fingerprinter, bits, steps=40):
    """The picture, nudged until it has the signed signs. It takes the fingerprint's own key."""
    signs = [2.0 * each[1:] - 1 for each in fingerprinter.split(bits)]
    size, picture = rgb.shape[1::-1], rgb.astype(np.float32)
    for _ in range(steps):
        projections = fingerprinter.projections(rounded(picture))
        pushes = [
            (sign * np.maximum(MARGIN * rms - sign * values, 0)) @ patterns
            for sign, (rms, values), patterns in zip(
                signs, projections, fingerprinter.patterns, strict=True
            )
        ]
        contrast = local_rms(band(luma(picture), 2, 8), 6) + 1
        for panel in fingerprinter.panels:
            (columns, rows), (across, down) = panel.regions, panel.samples
            mine, pushes = np.array(pushes[: columns * rows], "f4"), pushes[columns * rows :]
            plane = (
                mine.reshape(rows, columns, down, across).swapaxes(1, 2).reshape(rows * down, -1)
            )
            to_plane = between(panel.corners * size, rectangle(*plane.shape[::-1]))
            push = warp(band(plane, FINEST, COARSEST), to_plane, size, cv2.INTER_CUBIC)
            picture += (PUSH * contrast * push)[..., None]
    return rounded(picture)


def likeness(rgb, other, to_face):
    """The correlation of two aligned faces' eyes, nose and mouth."""
    inner = oval(0.3, 0.35) > 0
    return np.corrcoef(*(face_detail(each, to_face)[inner] for each in (rgb, other)))[0, 1]
