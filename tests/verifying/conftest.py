"""A portrait, and what a forger might make of it."""

import cv2
import numpy as np
import pytest


@pytest.fixture(scope="package")
def portrait(astronaut):
    """35×45, with the face at about x 95 to 185 and y 75 to 175."""
    return astronaut[:329, 90:346].copy()


@pytest.fixture(scope="package")
def other_face():
    """Blends in the face's own mirror image: the same colours, and a very close look-alike."""

    def swap(rgb):
        weight = np.zeros(rgb.shape[:2], np.float32)
        cv2.ellipse(weight, (135, 122), (34, 42), 0, 0, 360, 1, -1)
        weight = cv2.GaussianBlur(weight, (0, 0), 3)[..., None]
        other = np.roll(rgb[:, ::-1], 13, axis=1)
        return np.rint(rgb + weight * (other - rgb.astype(float))).astype(np.uint8)

    return swap
