"""Small operations on planes of float32 samples, which the comparisons share."""

import cv2
import numpy as np

from underprint.arrays import Floats


def luma(rgb: np.ndarray) -> Floats:
    return np.asarray(cv2.cvtColor(np.asarray(rgb, np.float32), cv2.COLOR_RGB2GRAY), np.float32)


def smooth(planes: Floats, deviation: float) -> Floats:
    """A Gaussian blur."""
    return np.asarray(cv2.GaussianBlur(planes, (0, 0), deviation), np.float32)


def band(planes: Floats, finest: float, coarsest: float) -> Floats:
    """The detail between two deviations: a difference of Gaussians."""
    return smooth(planes, finest) - smooth(planes, coarsest)


def local_rms(plane: Floats, deviation: float) -> Floats:
    return np.sqrt(smooth(plane * plane, deviation))


def evened(detail: Floats, deviation: float, floor: float) -> Floats:
    """Detail at about unit contrast everywhere, but where it is fainter than `floor`."""
    return detail / np.sqrt(smooth(detail * detail, deviation) + np.float32(floor**2))
