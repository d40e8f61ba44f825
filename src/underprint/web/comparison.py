"""A picture before and after a job, and their difference."""

from dataclasses import replace

import cv2
import numpy as np
from pydantic import BaseModel, Field

from underprint.errors import InputError
from underprint.pictures import Picture
from underprint.web.previews import preview, shrunk

CLOSE_UP_SIDE = 400  # pixels, along the long side


class Comparison(BaseModel):
    before: str = Field(description="A PNG, as a data: URL, as are `after` and `difference`.")
    after: str
    difference: str = Field(description="The size of each change, times `gain`.")
    gain: int
    x: float = Field(description="The centre of what is shown, as a share of the width.")
    y: float
    share: float = Field(description="How much of the width and of the height is shown.")


def compare(before: Picture, after: Picture, centre: tuple[float, float] | None) -> Comparison:
    """The whole picture, or a close-up of its own pixels about `centre`."""
    size = np.array(before.colour.shape[1::-1])
    if after.colour.shape[:2] != before.colour.shape[:2]:
        raise InputError("the two pictures differ in size; give a picture and its result")
    share = 1 if centre is None else min(1 / 3, CLOSE_UP_SIDE / size.max())
    x, y = np.clip(centre or (0.5, 0.5), share / 2, 1 - share / 2)
    extent = np.ceil(share * size).astype(int)
    left, top = np.clip(np.rint((x, y) * size - extent / 2).astype(int), 0, size - extent)
    window = np.s_[top : top + extent[1], left : left + extent[0]]
    before, after = _cropped(before, window), _cropped(after, window)

    # Averaged in 16 bits, or a lone change of one level would round away.
    change = shrunk(np.left_shift(cv2.absdiff(before.rgb, after.rgb), 8, dtype=np.uint16))
    changed = change[change > 0]
    gain = max(1, round(256 * 220 / np.percentile(changed, 99))) if changed.size else 1
    difference = Picture(np.asarray(cv2.convertScaleAbs(change, alpha=gain / 256), np.uint8))
    return Comparison(
        before=preview(before),
        after=preview(after),
        difference=preview(difference),
        gain=gain,
        x=x,
        y=y,
        share=share,
    )


def _cropped(picture: Picture, window: tuple[slice, slice]) -> Picture:
    alpha = None if picture.alpha is None else picture.alpha[window]
    return replace(picture, colour=np.ascontiguousarray(picture.colour[window]), alpha=alpha)
