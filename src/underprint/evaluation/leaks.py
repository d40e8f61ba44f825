"""The leaked-cover test: what is left when the innocent picture is taken from the carrier."""

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.evaluation.hiding_views import residual
from underprint.evaluation.results import Panel, Row

_GAIN = 10
_BLOCK = 8


def leak_figures(innocent: Pixels, carrier: Pixels, secret: Pixels) -> Row:
    """The residual's size, and how its strength follows the secret's tone and detail."""
    difference = carrier.astype(np.float32) - innocent
    strength, scene = _blocks(np.abs(difference)), secret.astype(np.float32)
    return {
        "residual_rms": float(np.sqrt(np.mean(difference**2))),
        "leak_tone": _correlation(strength, _blocks(scene)),
        "leak_detail": _correlation(strength, _blocks(np.abs(cv2.Laplacian(scene, -1)))),
    }


def leak_panels(innocent: Pixels, carrier: Pixels, secret: Pixels) -> list[Panel]:
    amplified = (f"Residual ×{_GAIN}", residual(innocent, carrier, _GAIN))
    return [("Innocent", innocent), ("Carrier", carrier), amplified, ("Secret picture", secret)]


def _blocks(samples: np.ndarray) -> Floats:
    return cv2.blur(samples.mean(2), (_BLOCK, _BLOCK))[::_BLOCK, ::_BLOCK].ravel().astype(float)


def _correlation(a: Floats, b: Floats) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else 0.0
