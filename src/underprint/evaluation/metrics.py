"""How far one 8-bit picture is from another, over all its samples."""

import math

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures import psnr

_WINDOW, _SIGMA = 11, 1.5
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2


def apd(a: Pixels, b: Pixels) -> float:
    """Average pixel discrepancy: the mean absolute difference, in grey levels."""
    return float(np.abs(np.subtract(a, b, dtype=np.int16)).mean())


def rmse(a: Pixels, b: Pixels) -> float:
    """The root mean squared difference, in grey levels."""
    return 255 * math.pow(10, -psnr(a, b) / 20)


def ssim(a: Pixels, b: Pixels) -> float:
    """Structural similarity (Wang et al., 2004): an 11×11 Gaussian window, no padding."""
    x, y = a.astype(np.float64), b.astype(np.float64)
    edge = _WINDOW // 2

    def local_mean(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (_WINDOW, _WINDOW), _SIGMA)[edge:-edge, edge:-edge]

    mean_x, mean_y = local_mean(x), local_mean(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    covariance, variances = local_mean(x * y) - product, local_mean(x * x + y * y) - squares
    similarity = (2 * product + _C1) * (2 * covariance + _C2)
    return float((similarity / ((squares + _C1) * (variances + _C2))).mean())


def flip(a: Pixels, b: Pixels) -> float:
    """The mean FLIP error of `b` against `a` at the default distance, from 0 to 1."""
    import flip_evaluator

    pictures = (pixels.astype(np.float32) / 255 for pixels in (a, b))
    return float(flip_evaluator.evaluate(*pictures, "LDR", applyMagma=False)[1])


def frechet_distance(a: Floats, b: Floats) -> float:
    """Between Gaussians fitted to two sets of feature vectors, each (count, width)."""
    # With covariances AᵀA and BᵀB, the trace of their product's root is the nuclear norm of ABᵀ,
    # which stays exact and cheap when there are fewer vectors than features.
    first, second = (
        np.asarray(np.linalg.qr(x - x.mean(0, np.float64), mode="r")) / math.sqrt(len(x) - 1)
        for x in (a, b)
    )
    spread = np.sum(first**2) + np.sum(second**2) - 2 * np.linalg.norm(first @ second.T, "nuc")
    return max(0.0, float(np.sum((a.mean(0) - b.mean(0)) ** 2) + spread))


METRICS = {"psnr": psnr, "ssim": ssim, "apd": apd, "rmse": rmse}
