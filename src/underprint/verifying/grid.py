"""The frame of a stamped picture, from the stamp alone: a white backdrop shows no edges."""

from itertools import chain, islice, product

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import Size, between, project, rectangle, shift
from underprint.stamping.level import codeword_snr
from underprint.stamping.method import StampMethod
from underprint.stamping.modem import tile
from underprint.stamping.modem.centring import FARTHEST, GAIN, STEP
from underprint.stamping.modem.networks import View
from underprint.stamping.modem.sighting import Sighting
from underprint.stamping.scene import Scene
from underprint.stamping.search import MOST_SIGHTINGS
from underprint.verifying.planes import smooth
from underprint.verifying.registration import perspective_motions

HEARD = 400  # a ratio for a known codeword: chance gives 1, and reading one of 128 bytes 2000
CENTRINGS = 2
DAMPING = 0.004


def find_frame(
    method: StampMethod, scene: Scene, near: Floats, message: bytes, key: bytes, chips: Size
) -> Floats | None:
    """From chips to the scene, for a picture of so many chips whose stamp was read `near` here."""
    codeword = tile.SEAL.encode(message, key)
    looks = chain(method.sightings_at(scene.with_quad(near), near), method.sightings(scene))
    for sighting in islice(looks, 2 * MOST_SIGHTINGS):
        if (
            isinstance(sighting, Sighting)
            and codeword_snr(sighting.evidence(key), codeword) > HEARD
        ):
            sent = tile.modulate(message, key)
            frame = _first_tile(sighting, near, sent, chips)
            return _centred(sighting, frame, tile.repeat(sent, chips))
    return None


def _first_tile(sighting: Sighting, near: Floats, sent: Floats, chips: Size) -> Floats:
    """The tile repeats. Of the frames that start on one, this holds the most of the message."""
    field, origin = sighting.chips
    heard = field * tile.repeat(sent, (field.shape[1], field.shape[0]), origin)

    def held(start: Floats) -> float:
        (left, top), (right, bottom) = (np.array([start, start + chips]) - origin).clip(0)
        return float(heard[top:bottom, left:right].sum())

    middle = project(np.linalg.inv(sighting.chips_to_scene), near).mean(0)
    nearest = np.rint((middle - np.divide(chips, 2)) / tile.TILE).astype(int)
    # Of equals, the first wins: a large picture is heard only in part.
    starts = (tile.TILE * (nearest + step) for step in product((0, -1, 1), repeat=2))
    return sighting.chips_to_scene @ shift(*max(starts, key=held))


def _centred(sighting: Sighting, frame: Floats, sent: Floats) -> Floats:
    """As the reader centres a grid on the pilot, but on every chip, and in perspective."""
    size = sent.shape[1], sent.shape[0]
    corners, (motions, at_corners) = rectangle(*size), perspective_motions(size, size)
    for _ in range(CENTRINGS):
        normal, pull = np.zeros((8, 8)), np.zeros(8)
        for axis, step in enumerate(STEP * np.eye(2)):
            ahead, behind = (
                _agreement(sighting, frame @ shift(*way * step), sent) for way in (1, -1)
            )
            weights = smooth(ahead + behind, 5).clip(0).ravel()
            normal += (motions[:, axis] * weights) @ motions[:, axis].T
            pull += motions[:, axis] @ (ahead - behind).ravel() / GAIN
        amounts = np.linalg.solve(normal + (DAMPING * normal.max() + 1e-9) * np.eye(8), pull)
        moves = np.tensordot(amounts, at_corners, 1).T.clip(-4 * FARTHEST, 4 * FARTHEST)
        frame = frame @ between(corners, corners + moves)
    return frame


def _agreement(sighting: Sighting, frame: Floats, sent: Floats) -> Floats:
    view = View(frame, (sent.shape[1], sent.shape[0]))
    return (sighting.networks.demodulate(sighting.scene, view) * sent).astype(np.float32)
