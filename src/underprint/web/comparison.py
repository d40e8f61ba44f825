"""A picture before and after a job, and their difference."""

from dataclasses import replace

import cv2
import numpy as np
from pydantic import BaseModel, Field

from underprint.errors import InputError
from underprint.hiding import resizing
from underprint.pictures import Picture
from underprint.web.previews import halvings_to_fit, preview, shrunk

CLOSE_UP_SIDE = 400  # pixels, along the long side
_SPARSE = 0.001


class Comparison(BaseModel):
    before: str = Field(description="A data: URL, as are `after` and `difference`.")
    after: str
    difference: str = Field(description="The size of each change, times `gain`.")
    gain: int
    changed: int = Field(description="How many of the samples shown have changed.")
    x: float = Field(description="The centre of what is shown, as a share of the width.")
    y: float
    share: float = Field(description="How much of the width and of the height is shown.")


def compare(before: Picture, after: Picture, centre: tuple[float, float] | None) -> Comparison:
    """The whole picture, or a close-up of its own pixels about `centre`."""
    before = resizing.shrunk(before, max(after.colour.shape[:2]))  # as `hide` may have shrunk it
    size = np.array(before.colour.shape[1::-1])
    if after.colour.shape[:2] != before.colour.shape[:2]:
        raise InputError(
            "the two pictures differ in size; give a picture and its result", about="after"
        )
    share = 1 if centre is None else min(1 / 3, CLOSE_UP_SIDE / size.max())
    x, y = np.clip(centre or (0.5, 0.5), share / 2, 1 - share / 2)
    extent = np.ceil(share * size).astype(int)
    left, top = np.clip(np.rint((x, y) * size - extent / 2).astype(int), 0, size - extent)
    window = np.s_[top : top + extent[1], left : left + extent[0]]
    before, after = _cropped(before, window), _cropped(after, window)

    mean, changed = _mean_change(before, after)
    difference, gain = _magnified(mean)
    return Comparison(
        before=preview(before),
        after=preview(after),
        difference=preview(difference),
        gain=gain,
        changed=changed,
        x=x,
        y=y,
        share=share,
    )


def _mean_change(before: Picture, after: Picture) -> tuple[np.ndarray, int]:
    """The changes' sizes in a preview's h×w×3, in 256ths of a level, and how many there are."""
    halvings, height = halvings_to_fit(before.colour), len(before.colour)
    bands, changed, step = [], 0, 16 << halvings
    for top in range(0, height, step):
        rows = np.s_[top : top + step, :]
        change = cv2.absdiff(_cropped(before, rows).rgb, _cropped(after, rows).rgb)
        changed += int(np.count_nonzero(change))
        # Averaged in 16 bits, or a lone change of one level would round away.
        bands.append(shrunk(np.left_shift(change, 8, dtype=np.uint16), halvings))
    return np.vstack(bands)[: max(1, height >> halvings)], changed


def _magnified(mean: np.ndarray) -> tuple[Picture, int]:
    """Mean changes as a picture in which nearly the largest are bright, and its gain."""
    sizes = mean[mean > 0]
    gain = max(1, round(256 * 220 / np.percentile(sizes, 99))) if sizes.size else 1
    bright = cv2.convertScaleAbs(mean, alpha=gain / 256)
    if sizes.size < _SPARSE * mean.size:  # single pixels would vanish on a screen
        side = 1 + 2 * (max(mean.shape) // 600)
        bright = cv2.dilate(bright, np.ones((side, side), np.uint8))
    return Picture(np.asarray(bright, np.uint8)), gain


def _cropped(picture: Picture, window: tuple[slice, slice]) -> Picture:
    alpha = None if picture.alpha is None else picture.alpha[window]
    return replace(picture, colour=np.ascontiguousarray(picture.colour[window]), alpha=alpha)
