"""Lock on to the pilot in a field of chip evidence: find the shift, then fit a homography."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from underprint.arrays import Floats
from underprint.stamping.geometry import Size, project, scaling, shift, warp
from underprint.stamping.modem.lattice import WAVES, guess_lattices
from underprint.stamping.modem.tile import COARSE, PILOT_PHASORS, TILE, pilot

GUESSES = 6
STEPS = 7
OVERSAMPLING = 9  # samples a chip in the pilot's look-up table
BLOCK = 8  # field samples that share one equation of the fit
# How firmly each step resists change in the six affine and the two perspective terms.
DAMPING = np.diag([1.0] * 6 + [4.0] * 2)
_CURVATURE = 4 * np.pi**2 * WAVES.T @ WAVES / len(WAVES)  # of the pilot's autocorrelation
_LOOK_UP = (cv2.INTER_NEAREST, cv2.BORDER_WRAP)
_SHIFTS = np.arange(0, TILE, 1 / 3)  # chips
_SHIFT_WAVES = np.exp(-2j * np.pi * _SHIFTS[:, None] * WAVES.T[:, None]).astype(np.complex64, "C")


@dataclass(frozen=True)
class Alignment:
    to_chips: Floats  # from field coordinates
    lock: float  # the pilot's correlation in standard deviations


def align(field: Floats) -> Alignment | None:
    """The best alignment under any rotation, mirror, shift and moderate perspective."""
    lattices = guess_lattices(field, GUESSES)
    return refine(field, _find_shift(field, np.array(lattices))) if lattices else None


def align_to_edges(field: Floats) -> Alignment:
    """The best alignment if the field shows just the picture.

    With so few guesses, this hears a pilot that is too faint for `align`.
    """
    height, width = field.shape
    short, long = min(field.shape), max(field.shape)
    # The smallest prints have a set count of chips. A mask or a larger print may have any.
    counts = [short] if short <= COARSE else _evens(0.68 * short, 1.2 * short)
    # A tilted camera misjudges the aspect, and so which side of a near square is the longer.
    shapes = {
        shape
        for count in counts
        for length in _evens(max(count, 0.9 * count * long / short), 1.1 * count * long / short)
        for shape in ((count, length), (length, count))
    }
    fitting = [s for s in sorted(shapes) if abs(np.log(s[0] / s[1] * height / width)) < 0.12]
    across, down = np.array(fitting).T
    guesses = _quarter_turns(across, down) @ _diagonals(across / width, down / height)
    # A half turn hears the same waves backwards.
    heard = _hear(field, guesses[:2, :, :2, :2].reshape(-1, 2, 2))
    guesses, heard = guesses.reshape(-1, 3, 3), np.concatenate([heard, heard.conj()])
    phasors = PILOT_PHASORS * np.exp(2j * np.pi * guesses[:, :2, 2] @ WAVES.T)
    return refine(field, guesses[(phasors.conj() * heard).real.sum(1).argmax()])


def _evens(low: float, high: float) -> list[int]:
    return list(range(2 * round(low / 2), int(high) + 2, 2))


def _diagonals(x: Floats, y: Floats) -> Floats:
    return np.column_stack([x, y, np.ones_like(x)])[:, None] * np.eye(3)


def _quarter_turns(widths: Floats, heights: Floats) -> Floats:
    """The four turns of rectangles, each shifted to start at the origin again: (4, n, 3, 3)."""
    one, zero = np.ones_like(widths), np.zeros_like(widths)
    turns = [
        [[one, zero, zero], [zero, one, zero], [zero, zero, one]],
        [[zero, one, zero], [-one, zero, widths], [zero, zero, one]],
        [[-one, zero, widths], [zero, -one, heights], [zero, zero, one]],
        [[zero, -one, heights], [one, zero, zero], [zero, zero, one]],
    ]
    return np.moveaxis(np.array(turns), -1, 1)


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
        hessian = ((jacobian * weights) @ bent.swapaxes(1, 2)).sum(0)
        step = np.linalg.solve(hessian + DAMPING / lock**2, gradient) / radius
        nudge = np.eye(3) + np.append(step, 0).reshape(3, 3)
        to_chips = to_chips @ np.linalg.inv(to_unit) @ nudge @ to_unit
    return best


def evenness(chips: Floats, origin: Size) -> float:
    """The weaker two thirds of the pilot's waves over all twelve, in a field on the stamp's grid.

    A stamp that can be read gives over 0.55. Text and weaves can lock with a few waves alone.
    """
    phasors = PILOT_PHASORS * np.exp(2j * np.pi * WAVES @ origin)
    matches = (phasors.conj() * _amplitudes(chips, np.eye(2)[None])[0]).real
    return float(np.sort(matches)[:8].mean() / max(matches.mean(), 1e-9))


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


def _find_shift(field: Floats, lattices: Floats) -> Floats:
    """The map to chips that best matches the pilot's phases, among lattices and half turns."""
    heard = _hear(field, lattices)
    phasors = (np.stack([heard, heard.conj()], 1) * PILOT_PHASORS.conj()).astype(np.complex64)
    # Complex numbers as pairs of reals, so that only the product's real part is worked out.
    along_y = (_SHIFT_WAVES[1] * phasors[:, :, None]).view(np.float32)
    matches = along_y.reshape(-1, 2 * len(WAVES)) @ _SHIFT_WAVES[0].conj().view(np.float32).T
    best, turned, y, x = np.unravel_index(matches.argmax(), (*along_y.shape[:3], matches.shape[1]))
    to_chips = shift(float(x) / 3, float(y) / 3)
    to_chips[:2, :2] = -lattices[best] if turned else lattices[best]
    return to_chips


def _hear(field: Floats, lattices: Floats) -> NDArray[np.complexfloating]:
    heard = _amplitudes(field, lattices)
    # A lone strong tone, from a halftone or a fabric, is no pilot.
    usual = np.median(abs(heard), axis=1, keepdims=True)
    return heard / np.maximum(abs(heard) / (1.4 * usual + 1e-9), 1)


def _amplitudes(field: Floats, lattices: Floats) -> NDArray[np.complex64]:
    """The amplitude and phase of each pilot wave, for each lattice: (lattices, waves)."""
    omega = (-2 * np.pi * WAVES @ lattices).reshape(-1, 2).astype(np.float32)

    def waves(axis: int) -> Floats:
        angles = (np.arange(field.shape[1 - axis], dtype=np.float32) + 0.5)[:, None] * omega[
            :, axis
        ]
        return np.stack([np.cos(angles), np.sin(angles)], 2).reshape(len(angles), -1)

    rows = (np.asarray(field, np.float32) @ waves(0)).view(np.complex64)
    return (rows * waves(1).view(np.complex64)).sum(0).reshape(len(lattices), -1)
