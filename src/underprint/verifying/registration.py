"""Laying one picture exactly over another, from a guess that is a few percent off."""

from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Flags, Floats, Pixels
from underprint.channels.layout import scale_to
from underprint.stamping.geometry import Size, between, project, rectangle, scaling, warp
from underprint.stamping.scene import Scene
from underprint.verifying.planes import band, evened, luma

BLOCK = 8  # pixels along a block, which has one vote on how far the pictures are apart
COARSEST = 40  # pixels on the short side of what the pictures share
STEPS, SETTLED = 8, 0.03  # a count, and pixels
DAMPING = 1e-3
CHANCE = 0.1, 18  # what a search finds in another picture: this, and this over the overlap's side
FAINTEST = 0.4  # levels: detail under this is mostly rounding


@dataclass(frozen=True)
class Overlay:
    to_scene: Floats
    """From the fixed picture's pixels."""
    agreement: float
    """The correlation of the two pictures' detail where they overlap, or 0 if it may be chance."""


def register(fixed: Pixels, scene: Scene, guess: Floats, finest: float = np.inf) -> Overlay:
    """Gauss–Newton from coarse to fine, until the overlap has `finest` pixels on its short side."""
    height, width = fixed.shape[:2]
    overlap = np.sqrt(covered(scene, guess, (width, height)).mean()) * min(height, width)
    if overlap < COARSEST / 2:
        return Overlay(guess, 0)
    last = min(1, finest / overlap)
    overlay, grey = Overlay(guess, 0), luma(fixed)
    for level in range(max(int(np.log2(last * overlap / COARSEST)), 0), -1, -1):
        size = round(width * last / 2**level), round(height * last / 2**level)
        to_fixed = scaling(width / size[0], height / size[1])
        found = _climb(detail(scale_to(grey, *size)), scene, overlay.to_scene @ to_fixed)
        overlay = Overlay(found.to_scene @ np.linalg.inv(to_fixed), found.agreement)
        if found.agreement < 0.15:
            break
    is_chance = overlay.agreement < CHANCE[0] + CHANCE[1] / (last * overlap)
    return Overlay(guess, 0) if is_chance else overlay


def uncurled(fixed: Pixels, moving: Pixels, is_seen: Flags) -> Pixels:
    """`moving` less the slight bend of paper or a lens. Nothing more local is undone."""
    wanted, size = detail(luma(fixed)), (fixed.shape[1], fixed.shape[0])
    places = np.indices(fixed.shape[:2], np.float32)[::-1].transpose(1, 2, 0).copy()
    result = moving
    for _ in range(2):
        x, y = _unit_places(_blocks(size))
        terms = np.array([np.ones_like(x), x, y, x * x, x * y, y * y])
        motions = np.concatenate([terms[:, None] * axis[:, None] for axis in np.eye(2)])
        amounts = _step(wanted, detail(luma(result)), is_seen, motions)
        x, y = _unit_places(size)
        flow = amounts.reshape(2, -1) @ np.array([np.ones_like(x), x, y, x * x, x * y, y * y])
        places += flow.T.reshape(places.shape).clip(-2, 2)
        bent = cv2.remap(moving, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        result = np.asarray(bent, np.uint8)
    return result


def covered(scene: Scene, to_scene: Floats, size: Size) -> Flags:
    """Which pixels of a view lie in the scene."""
    height, width = scene.rgb.shape[:2]
    to_square = scaling(1024 / width, 1024 / height) @ to_scene
    return warp(np.ones((1024, 1024), np.uint8), to_square, size, cv2.INTER_NEAREST) > 0


def detail(grey: Floats) -> Floats:
    """What stays of a picture under any tone curve and lighting."""
    return evened(band(grey, 0.8, 2.5), 4, FAINTEST)


def _climb(wanted: Floats, scene: Scene, to_scene: Floats) -> Overlay:
    size = wanted.shape[1], wanted.shape[0]
    corners = rectangle(*size)
    motions, at_corners = perspective_motions(size, _blocks(size))
    best = Overlay(to_scene, 0)
    for _ in range(STEPS):
        is_seen = covered(scene, to_scene, size)
        seen = detail(luma(scene.render(to_scene, size)))
        ours, theirs = wanted[is_seen], seen[is_seen]
        agreement = float(ours @ theirs / np.sqrt((ours @ ours) * (theirs @ theirs) + 1e-6))
        if agreement <= best.agreement:
            break
        best = Overlay(to_scene, agreement)
        amounts = _step(wanted, seen, is_seen, motions)
        moves = np.tensordot(amounts, at_corners, 1).T
        if not SETTLED < abs(moves).max() < min(size) / 4:
            break
        to_scene = to_scene @ between(corners, corners + moves)
        if not np.isfinite(project(to_scene, corners)).all():
            break
    return best


def perspective_motions(size: Size, cells: Size) -> tuple[Floats, Floats]:
    """The eight small motions of a homography, (8, 2, places): at cells, and at the corners."""
    x, y = np.c_[_unit_places(cells), 2 * rectangle(1, 1).T - 1]
    one, nil = np.ones_like(x), np.zeros_like(x)
    affine = [(one, nil), (x, nil), (y, nil), (nil, one), (nil, x), (nil, y)]
    motions = np.array([*affine, (x * x, x * y), (x * y, y * y)])
    motions *= np.divide(size, max(size))[:, None]
    return motions[..., :-4], motions[..., -4:]


def _step(wanted: Floats, seen: Floats, is_seen: Flags, motions: Floats) -> Floats:
    """How much of each motion, given for each block, brings what is seen on to what is wanted."""
    inside = cv2.erode(is_seen.astype(np.float32), np.ones((5, 5), np.uint8))
    size = _blocks((wanted.shape[1], wanted.shape[0]))

    def means(product: Floats) -> Floats:
        return scale_to(product * inside, *size).ravel()

    slopes = [[cv2.Scharr(plane, -1, *order, scale=1 / 32) for order in ((1, 0), (0, 1))]
              for plane in (wanted, seen)]  # fmt: skip
    across, down = np.mean(slopes, axis=0)
    error = wanted - seen
    # A block that differs for another reason than its place has little say.
    misfit = means(error * error) / (means(wanted * wanted + seen * seen) + 1e-3)
    weights = 1 / (misfit + 0.5 * np.median(misfit[misfit > 0] if misfit.any() else 1) + 0.02) ** 2
    mixed = means(across * down)
    tensors = np.array([[means(across * across), mixed], [mixed, means(down * down)]]) * weights
    pulls = np.array([means(across * error), means(down * error)]) * weights
    normal = np.einsum("tab,acb,ucb->tu", motions, tensors, motions, optimize=True)
    damping = (DAMPING * np.trace(normal) / len(normal) + 1e-9) * np.eye(len(normal))
    return np.linalg.solve(normal + damping, np.einsum("tab,ab->t", motions, pulls))


def _blocks(size: Size) -> Size:
    return max(size[0] // BLOCK, 1), max(size[1] // BLOCK, 1)


def _unit_places(size: Size) -> Floats:
    """x and y of each cell's centre, from −1 to 1: (2, cells)."""
    axes = ((2 * np.arange(side) + 1) / side - 1 for side in size)
    return np.array(np.meshgrid(*axes)).reshape(2, -1)
