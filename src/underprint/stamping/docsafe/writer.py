"""Putting a DocSafe stamp on a picture, as strongly as a print of it needs."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from underprint.arrays import Pixels
from underprint.coding.stamp_seal import sealed_bits
from underprint.errors import InputError
from underprint.pictures import Picture
from underprint.stamping import trials
from underprint.stamping.canvas import Canvas, shown_side
from underprint.stamping.docsafe.grid import SEAL
from underprint.stamping.docsafe.networks import Networks
from underprint.stamping.level import Levels, choose_level, codeword_snr
from underprint.stamping.method import Stamp, cannot_hold
from underprint.stamping.residual import add_residuals, in_channels_of, shrink, unit_residual
from underprint.stamping.scene import Scene, appearance

WANTED_SNR_PER_BIT = 10
LEAST_SNR_PER_BIT = 3


@dataclass(frozen=True)
class Aim:
    print_size: float
    """The short side, in cm, of the smallest print that a model is made for."""
    levels: Levels
    """RMS changes in 8-bit steps, inside the mask."""
    in_colour: bool = False


def write(picture: Picture, stamp: Stamp, networks: Networks, aim: Aim) -> Picture:
    """Every stamp is made for both media, as in the paper."""
    small, mask = shrink(picture, stamp.mask, trials.TRIAL_SIDE)
    codeword = SEAL.encode(stamp.message, stamp.key)
    cells = networks.grid.lay_out(codeword, stamp.key)
    residual = networks.encode(Scene(appearance(small)), cells, mask)
    residual = unit_residual(in_channels_of(picture, residual), mask)
    size = stamp.print_size

    def snr_after(received: Pixels) -> float:
        scene = Scene(received)
        seen = networks.decode(scene, [scene.outline])[0]
        return codeword_snr(networks.grid.pool_evidence(seen, stamp.key), codeword)

    def snr_at(level: float) -> float:
        stamped = small.with_colour(add_residuals(small.colour, [level * residual], mask))
        rgb = appearance(stamped)
        return min(snr_after(trials.printed(rgb, size, "inkjet")), snr_after(trials.reposted(rgb)))

    bits = sealed_bits(len(stamp.message))
    level, snr = choose_level(snr_at, WANTED_SNR_PER_BIT * bits, aim.levels)
    if (snr_at(level * stamp.strength) if stamp.strength > 1 else snr) < LEAST_SNR_PER_BIT * bits:
        if picture.is_grey and aim.in_colour:
            raise InputError(
                f"{networks.grid.name} marks in colour, and this picture is grey; use docsafe-m2",
                about="method",
            )
        raise cannot_hold(stamp)
    change = residual * (level * stamp.strength)
    shown = shown_side(picture.colour.shape, size if stamp.medium == "print" else None)
    canvas = Canvas(picture, stamp.mask, shown)
    visibility = canvas.visibility(np.atleast_3d(cv2.resize(change, canvas.size)))
    stamped = picture.with_colour(add_residuals(picture.colour, [change], stamp.mask))
    return replace(stamped, report={"visibility": visibility})
