"""Which part of a picture a stamp may change."""

from collections.abc import Iterator

import cv2
import numpy as np

from underprint.arrays import Pixels
from underprint.errors import InputError, Remedy
from underprint.pictures import Picture
from underprint.stamping.scene import appearance
from underprint.stamping.subject import subject_mask

SMALLEST_SIDE = 128  # pixels
LONGEST_SHAPE = 24  # long side over short side
SMALLEST_SHARE = 0.3  # a third, with room for a mask drawn by eye
DARK = 32  # a mask saved as JPEG is not quite black
PURE = 1  # levels from white or black, which a JPEG leaves in a backdrop
SMALLEST_BACKDROP = 0.002  # a share of the picture
CUT_OUT = 0.85  # the opaque share
SUBJECT_SHARES = (0.5, 0.7, 0.85)


def usable_area(picture: Picture, mask: Picture | None) -> Pixels | None:
    """H×W weights from 0 to 255, or None for the whole picture. Refuses too small an area."""
    height, width = picture.colour.shape[:2]
    if min(height, width) < SMALLEST_SIDE:
        raise InputError(
            f"{width}×{height} pixels is too small to stamp; "
            "use a picture of about 200 or more on each side"
        )
    if max(height, width) > LONGEST_SHAPE * min(height, width):
        raise InputError(
            f"{width}×{height} pixels is over {LONGEST_SHAPE} times as long as it is wide; "
            "stamp it in parts"
        )
    area = None if mask is None else _weights(mask, width, height)
    if picture.alpha is not None and not picture.is_opaque:
        area = np.where(picture.alpha > 0, np.uint8(255) if area is None else area, np.uint8(0))
    if mask is not None and area is not None:
        share = np.count_nonzero(area) / area.size
        if share < SMALLEST_SHARE:
            raise InputError(
                f"only {share:.0%} of the picture is left for the stamp",
                about="mask",
                remedy=Remedy.OPEN_MASK,
            )
    return area


def without_backdrop(picture: Picture, area: Pixels | None) -> Pixels | None:
    """An area less the picture's pure white and black, or None if there is next to none of them."""
    ones = (1,) * picture.colour.shape[2]
    white, black = (
        cv2.inRange(picture.colour, np.multiply(ones, low), np.multiply(ones, low + PURE))
        for low in (255.0 - PURE, 0.0)
    )
    pure = np.asarray(cv2.max(white, black), np.uint8)
    if cv2.countNonZero(pure) < SMALLEST_BACKDROP * pure.size:
        return None
    return np.asarray(~pure if area is None else area & ~pure, np.uint8)


def subject_areas(picture: Picture) -> Iterator[Pixels | None]:
    """Ever wider areas around the subject: a busy one holds less than the smooth ground near it."""
    opaque = usable_area(picture, None)
    if opaque is not None and np.count_nonzero(opaque) < CUT_OUT * opaque.size:
        yield opaque  # it shows only its subject already
        return
    rgb = appearance(picture)
    for share in SUBJECT_SHARES:
        yield usable_area(picture, Picture(subject_mask(rgb, share)[..., None]))


def _weights(mask: Picture, width: int, height: int) -> Pixels:
    """White is open and transparent is closed. A mask of the picture's shape may be any size."""
    grey = mask.colour[..., 0] if mask.is_grey else cv2.cvtColor(mask.colour, cv2.COLOR_RGB2GRAY)
    # A deep file is a depth map, whose unit is seldom one that reaches white.
    if mask.metadata.depth > 8:
        grey = cv2.convertScaleAbs(grey, alpha=255 / max(int(grey.max()), 1))
    if mask.alpha is not None:
        grey = cv2.multiply(grey, mask.alpha, scale=1 / 255)
    rows, columns = grey.shape
    if abs(columns / rows * height / width - 1) > 0.02:
        raise InputError(
            f"the mask is {columns}×{rows} and the picture {width}×{height}; "
            "give a mask of the same shape",
            about="mask",
        )
    grey = cv2.resize(grey, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(cv2.threshold(grey, DARK, 0, cv2.THRESH_TOZERO)[1], np.uint8)


def print_zoom(mask: Pixels | None) -> float:
    """How much larger a print must be for a mask's open part to get a whole picture's paper."""
    return float(max(open_share(mask), SMALLEST_SHARE) ** -0.5)


def open_share(mask: Pixels | None) -> float:
    return 1 if mask is None else cv2.countNonZero(mask) / mask.size
