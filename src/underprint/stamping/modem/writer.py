"""Putting a stamp on a picture, no stronger than that picture needs."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.coding.stamp_seal import sealed_bits
from underprint.errors import InputError
from underprint.pictures import Picture
from underprint.stamping.method import SMALLEST_PRINT, Stamp
from underprint.stamping.modem import tile
from underprint.stamping.modem.networks import Networks, View
from underprint.stamping.residual import add_residual, shrink
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.trials import TRIAL_SIDE, put_to_trial

SNR_PER_BIT = 2.3  # at which nine decodes in ten succeed
GROWTH = 1.5  # the signal-to-noise ratio grows about as this power of the level
ROUNDS = 3
ROOMY_PRINT = 4.0  # cm, from which any message can spare some strength for black and white


@dataclass(frozen=True)
class Goal:
    margin: float
    """The signal-to-noise ratio wanted after the trial, over what the longest message needs."""
    faintest: float
    usual: float
    strongest: float
    """Levels: the RMS of the change, in 8-bit steps, where the mask lets it in."""


GOALS = {"screen": Goal(1.9, 1.1, 1.5, 4.0), "print": Goal(2.0, 1.8, 3.1, 7.0)}


def write(picture: Picture, stamp: Stamp, networks: Networks) -> Picture:
    small, mask = shrink(picture, stamp.mask, TRIAL_SIDE)
    scene = Scene(appearance(small))
    view = View.over(scene.outline, _chips_across(min(picture.colour.shape[:2]), stamp))
    chips = tile.repeat(tile.modulate(stamp.message, stamp.key), view.size)
    roomy = tile.is_short(stamp.message) or stamp.print_size >= ROOMY_PRINT
    hedge = stamp.medium == "print" and (roomy or picture.is_grey)
    residual = _unit_residual(networks.modulate(scene, view, chips, hedge), picture.is_grey, mask)
    sent = 1 - 2.0 * tile.SEAL.encode(stamp.message, stamp.key)

    def snr_at(level: float) -> float:
        stamped = small.with_colour(add_residual(small.colour, residual * level, mask))
        received = Scene(put_to_trial(appearance(stamped), stamp))
        field = networks.demodulate(received, View.fitted(received.outline, view.size))
        agreement = tile.pool_evidence(field, stamp.key) * sent
        return float(len(sent) * max(agreement.mean(), 0) ** 2 / (agreement.var() + 1e-9))

    level, snr = _choose_level(snr_at, GOALS[stamp.medium])
    if stamp.strength > 1:
        snr = snr_at(level * stamp.strength)
    if snr < SNR_PER_BIT * sealed_bits(len(stamp.message)):
        remedy = "a larger picture" if stamp.mask is None else "a larger mask"
        raise InputError(
            f"this picture cannot hold {len(stamp.message)} bytes for {stamp.medium}; "
            f"use a shorter message, {remedy} or more strength"
        )
    change = residual * (level * stamp.strength)
    return picture.with_colour(add_residual(picture.colour, change, stamp.mask))


def _chips_across(short_side: int, stamp: Stamp) -> float:
    if stamp.medium == "screen":
        return tile.screen_chips(short_side)
    enlargement = max(1, stamp.print_size / SMALLEST_PRINT)
    # A short message needs fewer chips, and coarser ones outlive a still smaller print.
    coarsest = tile.COARSE * (0.85 if tile.is_short(stamp.message) else 1)
    return min(coarsest * enlargement**0.6, tile.screen_chips(2 * short_side))


def _choose_level(snr_at: Callable[[float], float], goal: Goal) -> tuple[float, float]:
    """The level that about meets the goal, and the ratio measured there.

    A short message is stamped as strongly as a long one, so its stronger code is pure gain.
    """
    wanted = goal.margin * SNR_PER_BIT * sealed_bits(tile.SEAL.capacity)
    level, snr = goal.usual, snr_at(goal.usual)
    for _ in range(ROUNDS - 1):
        better = level * (wanted / max(snr, 1)) ** (1 / GROWTH)
        better = min(max(better, goal.faintest), goal.strongest)
        if abs(better / level - 1) < 0.06:
            break
        level, snr = better, snr_at(better)
    return level, snr


def _unit_residual(residual: Floats, grey: bool, mask: Pixels | None) -> Floats:
    """At two pixels a chip, as in training, and at level 1."""
    if grey:
        residual = residual @ np.array([0.299, 0.587, 0.114], np.float32)
    residual = np.atleast_3d(cv2.resize(residual, None, None, 2, 2, cv2.INTER_LANCZOS4))
    open_area = None if mask is None else cv2.resize(mask, residual.shape[1::-1])
    power = np.mean(cv2.mean(residual * residual, open_area)[: residual.shape[2]])
    return residual / np.float32(np.sqrt(power) + 1e-6)
