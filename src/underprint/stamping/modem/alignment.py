"""Lock on to the pilot in a field of chip evidence: find the shift, then fit a homography."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from underprint.arrays import Floats
from underprint.stamping.geometry import Size, between, project, rectangle, scaling, shift, warp
from underprint.stamping.modem.lattice import WAVES, guess_lattices
from underprint.stamping.modem.tile import PILOT_PHASORS, TILE, pilot

GUESSES = 6
STEPS = 7
OVERSAMPLING = 9  # samples a chip in the pilot's look-up table
BLOCK = 8  # field samples that share one equation of the fit
# How firmly each step resists change in the six affine and the two perspective terms.
DAMPING = np.diag([1.0] * 6 + [4.0] * 2)
_CURVATURE = 4 * np.pi**2 * WAVES.T @ WAVES / len(WAVES)  # of the pilot's autocorrelation
_LOOK_UP = (cv2.INTER_NEAREST, cv2.BORDER_WRAP)
_SHIFT_WAVES = np.exp(-2j * np.pi * np.arange(0, TILE, 1 / 3)[:, None] * WAVES.T[:, None])


@dataclass(frozen=True)
class Alignment:
    to_chips: Floats  # from field coordinates
    lock: float  # the pilot's correlation in standard deviations


def align(field: Floats) -> Alignment | None:
    """The best alignment under any rotation, mirror, shift and moderate perspective."""
    starts = [_find_shift(field, lattice) for lattice in guess_lattices(field, GUESSES)]
    return refine(field, max(starts, key=lambda start: start[0])[1]) if starts else None


def align_to_edges(field: Floats) -> Alignment:
    """The best alignment if the field shows just the picture, at its own chips on the short side.

    With so few guesses, this hears a pilot that is too faint for `align`.
    """
    height, width = field.shape
    short, long = min(field.shape), max(field.shape)
    # A tilted camera misjudges the aspect, and so which side of a near square is the longer.
    lengths = np.arange(2 * round(0.45 * long), 1.1 * long + 1, 2)
    shapes = {shape for n in lengths[lengths >= short] for shape in ((short, n), (n, short))}
    view, guesses = rectangle(width, height), []
    for across, down in sorted(shapes):
        if abs(np.log(across / down * height / width)) < 0.12:
            for turns in range(4):
                upright = rectangle(down, across) if turns % 2 else rectangle(across, down)
                guesses.append(between(view, np.roll(upright, turns, 0)))

    def match(to_chips: Floats) -> float:
        phasors = PILOT_PHASORS * np.exp(2j * np.pi * WAVES @ to_chips[:2, 2])
        return float(np.vdot(phasors, _hear(field, to_chips[:2, :2])).real)

    return refine(field, max(guesses, key=match))


def refine(field: Floats, to_chips: Floats) -> Alignment:
    """Climb the pilot's correlation by Gauss–Newton, from within about half a chip."""
    height, width = field.shape
    blocks = (max(1, width // BLOCK), max(1, height // BLOCK))
    weights = _block_means(field * field, blocks)[:, 0] + 1e-12
    weights /= weights.sum()
    # Each step is a homography near the identity, about the middle of the field.
    radius = max(height, width) / 2
    to_unit = scaling(1 / radius) @ shift(-width / 2, -height / 2)
    motion = _motion(to_unit @ scaling(width / blocks[0], height / blocks[1]), blocks)

    best, peak = Alignment(to_chips, 0), 0.0
    for _ in range(STEPS):
        to_table = scaling(OVERSAMPLING) @ to_chips
        waves = warp(pilot(OVERSAMPLING), to_table, (width, height), *_LOOK_UP)
        products = _block_means(waves * field[..., None], blocks)
        correlation, slopes = float(products[:, 0].sum()), products[:, 1:]
        # The slopes average 0 on a true lock, so they measure the noise in the pilot's own band.
        lock = correlation / (np.sqrt(np.sum(slopes**2) / np.trace(_CURVATURE)) + 1e-12)
        if correlation > peak:
            best = Alignment(to_chips, lock)
        if correlation <= 1.003 * peak:
            break
        peak = correlation
        centre = to_chips @ [width / 2, height / 2, 1]
        local = (to_chips[:2, :2] - np.outer(centre[:2], to_chips[2, :2]) / centre[2]) / centre[2]
        jacobian = np.tensordot(local, motion, 1)  # in chips: (2, terms, blocks)
        gradient = np.einsum("atb,ba->t", jacobian, slopes) / correlation
        bent = np.tensordot(_CURVATURE, jacobian, 1)
        hessian = np.tensordot(jacobian * weights, bent, ([0, 2], [0, 2]))
        step = np.linalg.solve(hessian + DAMPING / lock**2, gradient) / radius
        nudge = np.eye(3) + np.append(step, 0).reshape(3, 3)
        to_chips = to_chips @ np.linalg.inv(to_unit) @ nudge @ to_unit
    return best


def _block_means(planes: Floats, blocks: Size) -> Floats:
    """(height, width[, planes]) -> (blocks, planes)."""
    means = cv2.resize(planes, blocks, interpolation=cv2.INTER_AREA)
    return np.asarray(means, float).reshape(blocks[0] * blocks[1], -1)


def _motion(to_unit: Floats, blocks: Size) -> Floats:
    """How each of a homography's eight terms moves each block's centre: (2, 8, blocks)."""
    rows, columns = np.indices(blocks[::-1]).reshape(2, -1) + 0.5
    x, y = project(to_unit, np.column_stack([columns, rows])).T
    one, zero = np.ones_like(x), np.zeros_like(x)
    return np.array(
        [
            [x, y, one, zero, zero, zero, -x * x, -x * y],
            [zero, zero, zero, x, y, one, -x * y, -y * y],
        ]
    )


def _find_shift(field: Floats, lattice: Floats) -> tuple[float, Floats]:
    """Match the phases of the pilot's waves, for a lattice and its half turn: (match, to_chips)."""
    heard = _hear(field, lattice)
    phasors = np.array([heard, heard.conj()]) * PILOT_PHASORS.conj()
    matches = ((_SHIFT_WAVES[1] * phasors[:, None]) @ _SHIFT_WAVES[0].T).real
    turned, y, x = np.unravel_index(matches.argmax(), matches.shape)
    to_chips = shift(float(x) / 3, float(y) / 3)
    to_chips[:2, :2] = -lattice if turned else lattice
    return float(matches.max()), to_chips


def _hear(field: Floats, lattice: Floats) -> NDArray[np.complex64]:
    """The amplitude and phase of each pilot wave."""
    omega = -2j * np.pi * WAVES @ lattice
    along_y, along_x = (
        np.exp((np.arange(side) + 0.5)[:, None] * omega[:, 1 - axis]).astype(np.complex64)
        for axis, side in enumerate(field.shape)
    )
    heard = ((field @ along_x) * along_y).sum(0)
    # A lone strong tone, from a halftone or a fabric, is no pilot.
    return heard / np.maximum(abs(heard) / (1.4 * np.median(abs(heard)) + 1e-9), 1)
