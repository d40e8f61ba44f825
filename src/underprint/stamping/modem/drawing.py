"""One layer of a stamp on one picture: its residual, and how it fares at a given level."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.pictures import Picture
from underprint.stamping.canvas import Canvas
from underprint.stamping.geometry import Size, shift
from underprint.stamping.level import choose_level, codeword_snr
from underprint.stamping.method import Groundwork, Stamp
from underprint.stamping.modem import tile
from underprint.stamping.modem.evidence import pool_evidence
from underprint.stamping.modem.layers import EMPHASES, PILOT_SHARES, Layer, Trial
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.residual import add_residuals, in_channels_of
from underprint.stamping.scene import Scene, appearance

FURTHER = 1.4  # the most by which later trials raise a level: some halves hold nothing at any


class Drawing:
    """A level is a visibility. `beneath` are the residuals of the layers that went on before.

    `scale` is the visibility of the modulator's own output, if another message has shown it.
    """

    def __init__(
        self,
        layer: Layer,
        canvas: Canvas,
        stamp: Stamp,
        networks: Networks,
        beneath: Sequence[Floats] = (),
        scale: float = 0,
    ) -> None:
        self.layer, self._stamp, self._networks = layer, stamp, networks
        self._view = View.over(canvas.scene.outline, layer.chips)
        self._codeword = tile.SEAL.encode(stamp.message, stamp.key)
        share = layer.louder_pilot * PILOT_SHARES[layer.medium][tile.is_short(stamp.message)]
        sent = tile.modulate(stamp.message, stamp.key, share, EMPHASES[layer.medium])
        chips = tile.repeat(sent, self._view.size)
        masking = canvas.masking**layer.boldness
        frame = (stamp.groundwork or Groundwork()).once(
            ("frame", canvas.size, layer.chips), None, partial(self._view.frame, canvas.scene)
        )
        residual = networks.modulate(layer.modulator, frame, chips, masking, canvas.size)
        residual = in_channels_of(canvas.picture, residual)
        self.scale = scale or canvas.visibility(residual) + 1e-6
        self._unit = residual / np.float32(self.scale)
        self._canvas, self._beneath = canvas, tuple(beneath)
        self._sample: tuple[Picture, Pixels | None, list[Floats]] | None = None

    def residual(self, level: float) -> Floats:
        return np.float32(level) * self._unit

    def snr(self, trial: Trial, level: float) -> float:
        """The codeword's signal-to-noise ratio after an edit, for a reader who knows the grid."""
        if self._sample is None:
            tried, mask = self._canvas.at(self.layer.tried)
            self._sample = tried, mask, [_fitted(r, tried) for r in (self._unit, *self._beneath)]
        tried, mask, (unit, *beneath) = self._sample
        residuals = [*beneath, np.float32(level) * unit]
        stamped = tried.with_colour(add_residuals(tried.colour, residuals, mask))
        received = Scene(trial.edit(appearance(stamped)))
        view = View.fitted(received.outline, self._view.size)
        if trial.of == "spots":
            parts = [(self._networks.demodulate(received, v), at) for v, at in _spots(view)]
        else:
            field = self._networks.demodulate(received, view)
            parts = _halves(field) if trial.of == "halves" else [(field, (0, 0))]
        evidence = (pool_evidence(part, self._stamp.key, origin) for part, origin in parts)
        ratios = sorted(codeword_snr(each, self._codeword) for each in evidence)
        return ratios[len(ratios) // 5]

    def choose_level(self) -> tuple[float, float]:
        """The level that meets every trial if any allowed does, and the hardest one's ratio."""
        least, level, greatest = self.layer.levels
        ratios: list[float] = []
        for trial in self.layer.trials:
            level, snr = choose_level(partial(self.snr, trial), trial.snr, (least, level, greatest))
            if not ratios:
                greatest = min(greatest, FURTHER * level)
            least = level
            ratios.append(snr)
        return level, ratios[0]


def _fitted(residual: Floats, picture: Picture) -> Floats:
    height, width = picture.colour.shape[:2]
    if len(residual) <= height:
        return residual
    return np.atleast_3d(cv2.resize(residual, (width, height), interpolation=cv2.INTER_AREA))


def _halves(field: Floats) -> list[tuple[Floats, Size]]:
    """The left, right, top and bottom, each with the chip at which it starts."""
    y, x = (side // 4 * 2 for side in field.shape)
    return [
        (field[:, :x], (0, 0)),
        (field[:, x:], (x, 0)),
        (field[:y], (0, 0)),
        (field[y:], (0, y)),
    ]


def _spots(view: View) -> list[tuple[View, Size]]:
    """Five tiles, as on a die."""
    room = np.subtract(view.size, tile.TILE)
    places = [(0.5, 0.5), (0.2, 0.2), (0.8, 0.2), (0.2, 0.8), (0.8, 0.8)]
    origins = [(int(x), int(y)) for x, y in room * places]
    return [(View(view.to_scene @ shift(*at), (tile.TILE, tile.TILE)), at) for at in origins]
