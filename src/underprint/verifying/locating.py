"""Guesses at where a copy lies in its original, the cheapest first."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.channels.layout import scale_to
from underprint.stamping.geometry import between, rectangle, scaling, shift
from underprint.stamping.scene import Scene
from underprint.verifying.planes import band, evened, luma
from underprint.verifying.registration import FAINTEST, Overlay, detail

THUMB, SHARPEST = 40, 200  # pixels on the short side of a copy that is slid over its original
SMALLEST, ZOOM = 0.06, 1.05  # of the original's sides; and from one size that is tried to the next
MOST_PIXELS = 4_000_000  # of an original that a copy is slid over
KEYPOINT_PIXELS, KEYPOINTS = 500_000, 2000
LEAST_MATCHES = 8
ALIKE, SURE = 0.3, 0.45  # correlations


def guesses(copy: Pixels, original: Scene, *, is_upright: bool = False) -> Iterator[Floats]:
    """Homographies from the copy's pixels to the original's. It may be a crop, or have a margin."""
    grey = luma(copy)
    poses = [(grey, np.eye(3))] if is_upright else list(_poses(grey))
    original = Scene(np.asarray(cv2.cvtColor(original.rgb, cv2.COLOR_RGB2GRAY), np.uint8))
    shrunk = cache(partial(_shrunk, original))
    for posed, to_posed in poses:
        if _is_whole(posed, original):
            yield between(rectangle(*posed.shape[::-1]), original.outline) @ to_posed
    if not is_upright:
        yield from _slid(grey, shrunk, original, np.ones(1), SHARPEST)
    marks = _keypoints(_within(original, KEYPOINT_PIXELS), original.rgb.shape[1])
    for posed, to_posed in poses[:2]:
        if (matched := _matched(posed, *marks)) is not None:
            yield matched @ to_posed
    for posed, to_posed in poses[:2]:
        widest = min(np.divide(original.rgb.shape[:2], posed.shape))
        zooms = widest / ZOOM ** np.arange(-np.log(SMALLEST) / np.log(ZOOM))
        yield from (each @ to_posed for each in _slid(posed, shrunk, original, zooms, THUMB))


def best_overlay(overlays: Iterable[Overlay]) -> Overlay | None:
    """The first that is beyond doubt, or else the best."""
    tried = []
    for overlay in overlays:
        if overlay.agreement > SURE:
            return overlay
        tried.append(overlay)
    return max((o for o in tried if o.agreement), key=lambda each: each.agreement, default=None)


def _poses(grey: Floats) -> Iterator[tuple[Floats, Floats]]:
    """As it is, mirrored, and then both in quarter turns; each with the way there."""
    to_turned = np.eye(3)
    for _ in range(4):
        width = grey.shape[1]
        yield grey, to_turned
        yield np.ascontiguousarray(grey[:, ::-1]), shift(width, 0) @ scaling(-1, 1) @ to_turned
        grey = np.ascontiguousarray(np.rot90(grey))
        to_turned = np.array([[0, 1, 0], [-1, 0, width], [0, 0, 1]]) @ to_turned


def _is_whole(grey: Floats, original: Scene) -> bool:
    size = THUMB, THUMB
    whole = original.render(between(rectangle(*size), original.outline), size)
    ours, theirs = detail(scale_to(grey, *size)), detail(whole.astype(np.float32))
    return bool(cv2.matchTemplate(ours, theirs, cv2.TM_CCORR_NORMED)[0, 0] > ALIKE)


def _shrunk(original: Scene, zoom: float) -> Floats:
    """The original's detail at exactly this scale."""
    width, height = (original.outline[2] * zoom).astype(int).tolist()
    return detail(original.render(scaling(1 / zoom), (max(width, 1), max(height, 1))).astype("f4"))


def _within(scene: Scene, pixels: int) -> Floats:
    zoom = min(1, (pixels / scene.outline[2].prod()) ** 0.5)
    width, height = (scene.outline[2] * zoom).round().clip(1).astype(int).tolist()
    return scene.render(between(rectangle(width, height), scene.outline), (width, height)).astype(
        "f4"
    )


def _slid(
    grey: Floats, shrunk: Callable[[float], Floats], original: Scene, zooms: Floats, side: int
) -> Iterator[Floats]:
    """The best place of a crop, if one of its pixels spans any of these many of the original's."""
    room = (MOST_PIXELS / original.outline[2].prod()) ** 0.5 * min(zooms)
    scale = min(1, side / min(grey.shape), room)
    if scale * min(grey.shape) < THUMB / 2:
        return
    small = np.asarray(cv2.resize(grey, None, None, scale, scale, cv2.INTER_AREA), np.float32)
    rim = 3  # whose detail is not the original's
    patch, found = detail(small)[rim:-rim, rim:-rim], []
    for zoom in zooms:
        ground = shrunk(scale / zoom)
        if all(np.greater_equal(ground.shape, patch.shape)):
            _, score, _, at = cv2.minMaxLoc(cv2.matchTemplate(ground, patch, cv2.TM_CCORR_NORMED))
            to_ground = shift(at[0] - rim, at[1] - rim) @ scaling(scale)
            found.append((score, scaling(zoom / scale) @ to_ground))
    found.sort(key=lambda each: -each[0])
    yield from (guess for score, guess in found[:2] if score > ALIKE / 2)


def _keypoints(grey: Floats, width: float) -> tuple[Floats, np.ndarray | None]:
    """Their places in a picture of this width, and their descriptors."""
    even = cv2.convertScaleAbs(evened(band(grey, 0.7, 12), 16, 3 * FAINTEST), None, 40, 128)
    sift = cv2.SIFT.create(KEYPOINTS, enable_precise_upscale=True)
    points, descriptors = sift.detectAndCompute(even, None)
    places = np.reshape([point.pt for point in points], (-1, 2))
    return (places + 0.5) * width / grey.shape[1], descriptors


def _matched(grey: Floats, targets: Floats, wanted: Floats | None) -> Floats | None:
    zoom = min(1, (KEYPOINT_PIXELS / grey.size) ** 0.5)
    size = max(round(grey.shape[1] * zoom), 1), max(round(grey.shape[0] * zoom), 1)
    places, descriptors = _keypoints(scale_to(grey, *size), grey.shape[1])
    if descriptors is None or wanted is None or len(wanted) < LEAST_MATCHES:
        return None
    pairs = cv2.BFMatcher().knnMatch(descriptors, wanted, 2)
    sure = {
        best.trainIdx: best.queryIdx
        for best, rival in pairs
        if best.distance < 0.8 * rival.distance
    }
    if len(sure) < LEAST_MATCHES:
        return None
    ours, theirs = places[list(sure.values())], targets[list(sure)]
    slack = 0.01 * np.ptp(targets, axis=0).max()
    affine, fits = cv2.estimateAffine2D(ours, theirs, ransacReprojThreshold=slack)
    if affine is None or fits.sum() < LEAST_MATCHES or np.linalg.cond(affine[:, :2]) > 3:
        return None
    return np.vstack([affine, (0, 0, 1)])
