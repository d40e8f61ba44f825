"""Reading a screen stamp with its original's help, which gives the grid and removes the picture."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.coding.stamp_seal import STEP, USUAL
from underprint.stamping import Reading, Stamp, visibility
from underprint.stamping.blas import one_blas_thread
from underprint.stamping.geometry import box, project, rectangle, scaling, shift, sides, warp
from underprint.stamping.level import codeword_snr
from underprint.stamping.modem import Modem, tile
from underprint.stamping.modem.evidence import pool_evidence
from underprint.stamping.modem.layers import EMPHASES, PILOT_SHARES, Layer, fine_only, plan_layers
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.scene import Scene
from underprint.verifying.equaliser import Equaliser
from underprint.verifying.planes import smooth
from underprint.verifying.readings import Found
from underprint.verifying.subtraction import Remainder, subtract

FEWEST_CHIPS, MOST_CHIPS = 400, 20_000  # in a view
FEWEST_PIXELS = 1.1  # along a chip
NUDGE = 1.2  # levels: how loud the remainder is made for the demodulator
TRACE = 2.5  # deviations: a copy that can be read at all has about 4 or more


@one_blas_thread()
def read_informed(modem: Modem, copy: Scene, original: Scene, key: bytes) -> Found | None:
    remainder = subtract(copy.rgb, original)
    if remainder is None:
        return None
    marks = list(_marks(modem.networks["screen"], remainder, original, key))
    for mark, evidence in _hearings(marks):
        message = tile.SEAL.decode(evidence, key, thorough=True, snr=np.inf if mark.is_long else 0)
        if message is None:
            continue
        # A picture less a stamp is a false original, beside which the true one would read.
        if mark.unaided(message) < TRACE:
            return None
        found = Reading.at(_corners(remainder, copy, original), message, modem.name)
        return Found(**vars(found), needs_original=True)
    return None


@dataclass(frozen=True)
class Mark:
    """One layer that the stamp may have, as far as the copy shows it."""

    networks: Networks
    layer: Layer
    is_long: bool
    view: View
    """Over the copy."""
    origin: tuple[int, int]
    remainder: Remainder
    original: Scene
    key: bytes

    def demodulated(self, plane: Floats) -> Floats:
        """The demodulator's response to the remainder, around the original."""
        change = self._on_grid(plane)
        change = change[..., None] * NUDGE / ((change - smooth(change, 3)).std() + 1e-6)
        more, less = (cv2.convertScaleAbs((self._host + way * change).clip(0)) for way in (1, -1))
        return pool_evidence(self._field(more) - self._field(less), self.key, self.origin)

    def equalised(self, plane: Floats) -> Floats:
        chips = self._equaliser.chips(self._on_grid(plane))
        bits, signs = (tile.repeat(p, self.view.size, self.origin) for p in tile.layout(self.key))
        return np.bincount(bits.ravel(), (chips * signs).ravel(), tile.SEAL.length).astype(float)

    def unaided(self, message: bytes) -> float:
        """How far the copy carries this message by itself, in deviations."""
        field = self.networks.demodulate(Scene(self.remainder.copy), self.view)
        evidence = pool_evidence(field, self.key, self.origin)
        return math.sqrt(codeword_snr(evidence, tile.SEAL.encode(message, self.key)))

    @cached_property
    def _host(self) -> Pixels:
        return self._original_at(2)

    @cached_property
    def _equaliser(self) -> Equaliser:
        layer, view = self.layer, View(scaling(2), self.view.size)
        frame, size = view.frame(Scene(self._host)), (2 * view.size[0], 2 * view.size[1])
        masking = visibility.masking(self._original_at(layer.shown / layer.chips)) ** layer.boldness
        share = layer.louder_pilot * np.mean(PILOT_SHARES[layer.medium])
        pilot = np.sqrt(share) * tile.pilot(1, EMPHASES[layer.medium])[..., 0]

        def modulate(chips: Floats) -> Floats:
            drawing = layer.modulator, frame, chips.astype(np.float32), masking, size
            return self.networks.modulate(*drawing)[..., 0]

        return Equaliser(modulate, tile.repeat(pilot, view.size, self.origin))

    def _original_at(self, pixels: float) -> Pixels:
        """With so many pixels along a chip."""
        width, height = (round(side * pixels) for side in self.view.size)
        to_chips = scaling(self.view.size[0] / width, self.view.size[1] / height)
        to_original = self.remainder.to_original @ self.view.to_scene @ to_chips
        return self.original.render(to_original, (width, height))

    def _on_grid(self, plane: Floats) -> Floats:
        """At two samples along a chip."""
        to_copy, size = self.view.to_scene @ scaling(0.5), self._host.shape[1::-1]
        if (step := sides(project(to_copy, rectangle(1, 1))).min()) > 1.5:
            plane = smooth(plane, step / 2.5)
        return warp(plane, to_copy, size, cv2.INTER_LANCZOS4, cv2.BORDER_REFLECT)

    def _field(self, frame: np.ndarray) -> Floats:
        return self.networks.demodulate(Scene(frame), View(scaling(2), self.view.size))


def _hearings(marks: list[Mark]) -> Iterator[tuple[Mark, Floats]]:
    """At most 4 marks × 2 planes, and 4 more; the cheapest first. False reads rest on it."""
    heard = [(m, plane, m.demodulated(plane)) for m in marks for plane in m.remainder.planes]
    yield from ((mark, evidence) for mark, _, evidence in heard)
    for mark, plane, evidence in heard:
        if mark is marks[0]:
            equalised = mark.equalised(plane)
            yield (
                mark,
                2 * equalised / (equalised.std() + 1e-9) + evidence / (evidence.std() + 1e-9),
            )
            yield mark, equalised


def _marks(networks: Networks, remainder: Remainder, original: Scene, key: bytes) -> Iterator[Mark]:
    """The usual layers, finest first; then a long message's, and a logo's."""
    shape, seen = original.rgb.shape[:2], _shared(remainder, original)
    short, long = (Stamp(bytes(size), key) for size in (STEP, USUAL + STEP))
    layers = [(layer, each is long) for each in (short, long) for layer in plan_layers(each, shape)]
    for layer, is_long in [*layers, (fine_only(short, shape), False)]:
        whole = View.over(original.outline, layer.chips)
        first, last = np.rint(project(np.linalg.inv(whole.to_scene), seen)[::2]).astype(int)
        width, height = ((last - first) // 2 * 2).tolist()
        if min(width, height) < 8 or width * height < FEWEST_CHIPS:
            continue
        part = View(shift(*first), (width, height)).middle(MOST_CHIPS)
        x, y = part.to_scene[:2, 2].astype(int).tolist()
        view = View(
            np.linalg.inv(remainder.to_original) @ whole.to_scene @ part.to_scene, part.size
        )
        if min(sides(project(view.to_scene, rectangle(*view.size))) / view.size) > FEWEST_PIXELS:
            yield Mark(networks, layer, is_long, view, (x, y), remainder, original, key)


def _shared(remainder: Remainder, original: Scene) -> Floats:
    """The rectangle of the original that the copy shows."""
    corners = project(remainder.to_original, rectangle(*remainder.copy.shape[1::-1]))
    return box(*np.clip([corners.min(0), corners.max(0)], 0, original.outline[2]))


def _corners(remainder: Remainder, copy: Scene, original: Scene) -> Floats:
    corners = project(np.linalg.inv(remainder.to_original), _shared(remainder, original))
    return corners * copy.outline[2] / remainder.copy.shape[1::-1]
