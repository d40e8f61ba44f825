"""Saving a 4:2:0 picture as 4:2:0 again without blurring its colours a second time.

A decoder enlarges chroma bilinearly and an encoder averages it 2×2, which together filter it by
[1, 6, 1] / 8 on each axis. The inverse of that is applied beforehand.
"""

import cv2
import numpy as np

from underprint.pictures.samples import bands

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_INVERSE = (np.sqrt(2) * (2 * np.sqrt(2) - 3) ** np.abs(np.arange(-3, 4))).astype(np.float32)
_INVERSE /= _INVERSE.sum()


def presharpened(samples: np.ndarray, depth: int) -> np.ndarray:
    """H×W×3 or H×W×4, as stored. Luma and alpha stay."""
    height, width = (side // 2 for side in samples.shape[:2])
    if samples.shape[2] < 3 or not height * width:
        return samples
    result = samples.copy()
    even = result[: 2 * height, : 2 * width, :3]
    half = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
    boost = cv2.sepFilter2D(half, -1, _INVERSE, _INVERSE, borderType=cv2.BORDER_REFLECT) - half
    boost -= (boost @ _LUMA)[..., None]
    for band in bands(boost):
        rows = even[2 * band.start : 2 * band.stop]
        rows[:] = np.rint(rows + boost[band].repeat(2, 0).repeat(2, 1)).clip(0, (1 << depth) - 1)
    return result
