"""Putting a stamp on a picture, no stronger than that picture needs."""

from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.coding.stamp_seal import sealed_bits
from underprint.errors import InputError
from underprint.pictures import Picture
from underprint.stamping.level import choose_level, codeword_snr
from underprint.stamping.method import Stamp
from underprint.stamping.modem import tile
from underprint.stamping.modem.evidence import pool_evidence
from underprint.stamping.modem.layers import Layer, plan_layers
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.residual import add_residuals, shrink, unit_residual
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.trials import TRIAL_SIDE

SNR_PER_BIT = 1.6  # at which about half of all decodes succeed
LOUD = 2.4  # a grey level


def write(picture: Picture, stamp: Stamp, networks: Mapping[str, Networks]) -> Picture:
    small, mask = shrink(picture, stamp.mask, TRIAL_SIDE)
    residuals: list[Floats] = []
    reads: list[bool] = []
    for layer in plan_layers(stamp, picture.colour.shape[:2], picture.is_grey):
        beneath = small.with_colour(add_residuals(small.colour, residuals, mask))
        residual, snr = _draw(layer, beneath, mask, stamp, networks[layer.medium])
        residuals.append(residual)
        reads.append(snr >= SNR_PER_BIT * sealed_bits(len(stamp.message)))
    if not reads[-1]:
        larger = "mask" if stamp.mask is not None else "picture"
        raise InputError(
            f"this picture cannot hold {len(stamp.message)} bytes for {stamp.medium}; use a "
            f"shorter message, more strength, or a larger {larger}"
            + (" or print size" if stamp.medium == "print" else ""),
            about="message",
        )
    colour = add_residuals(picture.colour, [r * stamp.strength for r in residuals], stamp.mask)
    notes = [] if all(reads) else ["this picture's stamp will read only from a print in colour"]
    return picture.with_colour(colour, notes=notes)


def _draw(
    layer: Layer, picture: Picture, mask: Pixels | None, stamp: Stamp, networks: Networks
) -> tuple[Floats, float]:
    """A layer's residual at the level that it needs, and the ratio that its trial then leaves."""
    scene = Scene(appearance(picture))
    view = View.over(scene.outline, layer.chips)
    chips = tile.repeat(tile.modulate(stamp.message, stamp.key), view.size)
    codeword = tile.SEAL.encode(stamp.message, stamp.key)

    @cache
    def shape(loud: bool) -> Floats:
        # The modulator shuns detail that would drown the usual level. A loud stamp need not.
        residual = networks.modulate(scene, view, chips, detail=0.5 if loud else 1)
        # At two pixels a chip, as in training.
        residual = np.asarray(cv2.resize(residual, None, None, 2, 2, cv2.INTER_LANCZOS4), "f4")
        return unit_residual(residual, picture.is_grey, mask)

    def residual_at(level: float) -> Floats:
        return level * shape(layer.medium == "screen" and level > LOUD)

    def snr_at(level: float, strength: float = 1) -> float:
        residual = residual_at(level) * strength
        stamped = picture.with_colour(add_residuals(picture.colour, [residual], mask))
        received = Scene(layer.trial(appearance(stamped)))
        field = networks.demodulate(received, View.fitted(received.outline, view.size))
        return codeword_snr(pool_evidence(field, stamp.key), codeword)

    level, snr = choose_level(snr_at, layer.snr, layer.levels)
    # Whoever asks for a fainter stamp accepts the risk, and a stronger one may save the day.
    return residual_at(level), snr_at(level, stamp.strength) if stamp.strength > 1 else snr
