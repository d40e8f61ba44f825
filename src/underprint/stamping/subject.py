"""A soft mask over a picture's subject, from cues that need no model."""

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels

SIDE = 64  # the map has about this many cells squared
RIM = 1.6  # cells: the deviation of the rim's blur
BORDER = 3  # cells
GRAIN = 1.5  # a step of colour that counts as the background's own texture, in Lab units


def subject_mask(rgb: Pixels, share: float = 0.5) -> Pixels:
    """H×W: 255 on what stands out from the background, fading to 0 around it.

    A small subject gets as much of its surroundings as it takes to open this `share`.
    """
    height, width = rgb.shape[:2]
    zoom = SIDE / (height * width) ** 0.5
    size = (max(8, round(width * zoom)), max(8, round(height * zoom)))
    fine = cv2.resize(rgb, (4 * size[0], 4 * size[1]), interpolation=cv2.INTER_AREA)
    lab = np.asarray(cv2.cvtColor(fine.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)
    inside = _choose(_saliency(lab, size), share)
    soft = np.clip(1.2 * _blur(inside, RIM) - 0.1, 0, 1)
    return np.asarray(cv2.resize(np.rint(255 * soft).astype(np.uint8), (width, height)), np.uint8)


def _saliency(lab: Floats, size: tuple[int, int]) -> Floats:
    """High where a cell is walled off from the border, unlike it, in focus and near the middle."""
    cells = np.asarray(cv2.resize(lab, size, interpolation=cv2.INTER_AREA), np.float32)
    edges = abs(cv2.Laplacian(lab[..., 0], -1))
    detail = _blur(np.sqrt(cv2.resize(edges, size, interpolation=cv2.INTER_AREA)), 2)
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in size[::-1]), indexing="ij")
    middle = np.exp(-(x**2 + 0.6 * (y - 0.1) ** 2))
    cues = np.add(_unit(_enclosure(cells)), _unit(_strangeness(cells))) + 0.7 * _unit(detail)
    return _unit(_blur((cues + 0.1) * (0.3 + middle), 1))


def _enclosure(cells: Floats) -> Floats:
    """The least change of colour on any path from the top or a side; shoulders reach the bottom."""
    across, down = (
        np.maximum(np.linalg.norm(np.diff(cells, axis=axis), axis=2) - GRAIN, 0) for axis in (1, 0)
    )
    distance = np.full(cells.shape[:2], np.inf)
    distance[0] = distance[:, 0] = distance[:, -1] = 0
    for _ in range(3):
        for plane, steps in ((distance, across), (distance.T, down.T)):
            for way in (np.s_[:, :], np.s_[:, ::-1]):
                travelled = np.pad(steps[way].cumsum(1), [(0, 0), (1, 0)])
                plane[way] = travelled + np.minimum.accumulate(plane[way] - travelled, axis=1)
    return np.sqrt(distance.clip(0))


def _strangeness(cells: Floats) -> Floats:
    """How far each colour is from the border's. The subject may cross it, so few cells count."""
    strips = (cells[:BORDER:2], cells[:, :BORDER:2], cells[:, -BORDER::2], cells[-1:, ::3])
    border = np.concatenate([strip.reshape(-1, 3) for strip in strips])
    weights = np.array([0.6, 1, 1], np.float32)  # a shadow is still the background
    colours, border = cells.reshape(-1, 3) * weights, border * weights
    squares = (colours**2).sum(1)[:, None] - 2 * colours @ border.T + (border**2).sum(1)
    rank = len(border) // 12
    return (np.partition(squares, rank)[:, rank].clip(0) ** 0.25).reshape(cells.shape[:2])


def _choose(saliency: Floats, share: float) -> Floats:
    """1 on the salient cells and what they surround, grown to the share if they are fewer."""
    levels = np.rint(255 * saliency).astype(np.uint8)
    core = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1]
    outlines = cv2.findContours(core, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = max(map(cv2.contourArea, outlines), default=0)
    core[:] = 0
    cv2.fillPoly(core, [each for each in outlines if cv2.contourArea(each) >= 0.15 * largest], 1)
    away = cv2.distanceTransform(1 - core, cv2.DIST_L2, 3).clip(0, SIDE)
    merit = _blur(0.5 * core + saliency - away / 12, 1.5)
    count = round(core.size * max(1.1 * core.mean(), share))
    inside = np.zeros(core.size, np.float32)
    inside[np.argsort(-merit, axis=None)[:count]] = 1
    return inside.reshape(core.shape)


def _blur(plane: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(plane.astype(np.float32), (0, 0), sigma), np.float32)


def _unit(plane: Floats) -> Floats:
    return (plane - plane.min()) / (np.ptp(plane) + 1e-3)
