"""Lock on to the pilot in a field of chip evidence: find the shift, then fit a homography."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from underprint.arrays import Floats
from underprint.stamping.geometry import Size, project, scaling, shift, warp
from underprint.stamping.modem.lattice import MISJUDGED, WAVES, guess_lattices
from underprint.stamping.modem.tile import PILOT_PHASORS, TILE, pilot

GUESSES, SHIFTS = 6, 5
UPRIGHT_ODDS = 1.18  # by which an upright guess is preferred, since there are far fewer of them
STEPS = 7
OVERSAMPLING = 9  # samples a chip in the pilot's look-up table
BLOCK = 8  # field samples that share one equation of the fit
FEW_BLOCKS = 30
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
    is_upright: bool = False  # whether it came from the few guesses at quarter turns


def align(field: Floats) -> Alignment | None:
    """The best alignment under any rotation, mirror, shift and moderate perspective."""
    return next(alignments(field), None)


def alignments(field: Floats) -> Iterator[Alignment]:
    """That and the runners-up. Where only a few waves are heard, a wrong shift can fit them too."""
    upright, others = guess_lattices(field, GUESSES)
    if upright or others:
        odds = np.array([UPRIGHT_ODDS] * len(upright) + [1] * len(others))
        for best, to_chips in _find_shifts(field, np.array(upright + others), odds):
            yield replace(refine(field, to_chips), is_upright=best < len(upright))


def align_to_edges(field: Floats) -> Alignment:
    """The best alignment if the field shows just the picture, at any quarter turn or mirrored.

    With so few guesses, this hears a pilot that is too faint for `align`.
    """
    height, width = field.shape
    across, down = (
        np.arange(2 * round(0.31 * side), 1.2 * side + 2, 2) for side in (width, height)
    )
    # The pairs of counts that have about the field's shape; a tilted camera misjudges it.
    y, x = np.nonzero(abs(np.log(across / width / (down[:, None] / height))) < MISJUDGED)
    best = (-np.inf, np.eye(3))
    for swapped in (False, True):
        x_waves, y_waves = WAVES.T[::-1] if swapped else WAVES.T
        along_x, along_y = _tones(x_waves, across, width), _tones(y_waves, down, height)
        rows = (field @ along_x.reshape(width, -1).view(np.float32)).view(np.complex64)
        rows = rows.reshape(height, len(WAVES), -1).transpose(1, 0, 2)
        # From the far side, a wave runs backwards and starts at its last phase.
        x_last, y_last = _last_phases(x_waves, across)[:, x], _last_phases(y_waves, down)[:, y]
        for mirrored in (False, True):
            heard = (along_y.transpose(1, 2, 0) @ (rows.conj() if mirrored else rows))[:, y, x]
            for y_flipped in (False, True):
                x_flipped = mirrored != y_flipped
                waves = heard.conj() * y_last if y_flipped else heard
                matches = _match(waves * x_last if x_flipped else waves)
                if matches[pair := matches.argmax()] > best[0]:
                    axes = [
                        _axis(0, across[x[pair]], width, x_flipped),
                        _axis(1, down[y[pair]], height, y_flipped),
                    ]
                    best = matches[pair], np.array([*axes[:: -1 if swapped else 1], (0, 0, 1)])
    return refine(field, best[1])


def _tones(waves: Floats, counts: Floats, samples: int) -> NDArray[np.complex64]:
    """Each wave, conjugated, along a side with each count of chips: (samples, waves, counts)."""
    places = (np.arange(samples, dtype=np.float32) + 0.5) / samples
    angles = np.multiply.outer(places, (-2 * np.pi * np.outer(waves, counts)).astype(np.float32))
    return np.stack([np.cos(angles), np.sin(angles)], -1).view(np.complex64)[..., 0]


def _last_phases(waves: Floats, counts: Floats) -> NDArray[np.complex64]:
    return np.exp(-2j * np.pi * np.outer(waves, counts)).astype(np.complex64)


def _match(heard: NDArray[np.complex64]) -> Floats:
    """The pilot's correlation, from its waves along the first axis. No one of them counts much."""
    each = (heard * PILOT_PHASORS.conj().astype(np.complex64)[:, None]).real
    return np.asarray(each.sum(0) - 0.6 * each.max(0))


def _axis(index: int, chips: float, samples: int, flipped: bool) -> Floats:
    """The row of a homography that takes one of a field's axes to chips."""
    row = np.eye(3)[index] * chips / samples
    return np.array([0, 0, chips]) - row if flipped else row


def refine(field: Floats, to_chips: Floats) -> Alignment:
    """Climb the pilot's correlation by Gauss–Newton, from within about half a chip."""
    height, width = field.shape
    blocks = (max(1, width // BLOCK), max(1, height // BLOCK))
    weights = _block_means(field * field, blocks)[:, 0] + 1e-12
    white = weights.sum() * len(weights) / field.size  # the correlation's variance in white noise
    weights /= weights.sum()
    doubt = FEW_BLOCKS / (FEW_BLOCKS + 1 / np.sum(weights**2))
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
        # In a few blocks they are too unsure a measure.
        noise = (1 - doubt) * np.sum(slopes**2) / np.trace(_CURVATURE) + doubt * white
        lock = float(correlation / (np.sqrt(noise) + 1e-12))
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


def _find_shifts(field: Floats, lattices: Floats, odds: Floats) -> Iterator[tuple[int, Floats]]:
    """The lattice that best matches the pilot's phases, with its maps to chips, the best first."""
    heard = _hear(field, lattices) * odds[:, None]
    phasors = (np.stack([heard, heard.conj()], 1) * PILOT_PHASORS.conj()).astype(np.complex64)
    # Complex numbers as pairs of reals, so that only the product's real part is worked out.
    along_y = (_SHIFT_WAVES[1] * phasors[:, :, None]).view(np.float32)
    matches = along_y.reshape(-1, 2 * len(WAVES)) @ _SHIFT_WAVES[0].conj().view(np.float32).T
    by_lattice = matches.reshape(len(lattices), 2, len(_SHIFTS), len(_SHIFTS))
    best = int(matches.argmax()) // by_lattice[0].size
    for _ in range(SHIFTS):
        turned, y, x = np.unravel_index(by_lattice[best].argmax(), by_lattice.shape[1:])
        to_chips = shift(float(x) / 3, float(y) / 3)
        to_chips[:2, :2] = -lattices[best] if turned else lattices[best]
        yield best, to_chips
        near = np.arange(-3, 4)
        by_lattice[best, turned][np.ix_((y + near) % len(_SHIFTS), (x + near) % len(_SHIFTS))] = 0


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
