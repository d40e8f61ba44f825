"""Adding a faint change to a JPEG's own coefficients, so that the rest suffers no second loss.

The file's steps would round such a change away. Those that carry it are made finer, each by as
much as its share of the change is worth in bits; the others keep their values exactly.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from underprint.arrays import Floats, Indices
from underprint.pictures.jpeg import labels, segments, writing
from underprint.pictures.jpeg.dct import BASIS
from underprint.pictures.jpeg.reading import Jpeg
from underprint.pictures.jpeg.sampling import gather_blocks
from underprint.pictures.jpeg.segments import Segment, bodies
from underprint.threads import map_on_cores

_YCBCR = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]], np.float32
)
_PATTERNS = np.sign(BASIS).reshape(64, 8, 8)
_FINEST = np.diff(_PATTERNS, axis=1).all((1, 2)) | np.diff(_PATTERNS, axis=2).all((1, 2))
"""The coefficients whose sign changes at every pixel, down or across."""
_TRIAL_BLOCKS = 2500
_TRIAL_ROWS = 24  # of blocks
_BAND_PIXELS = 1 << 18
_MOST_DITHER = 0.25  # its power, in squared levels
_SLIGHT, _SLIGHT_COMPONENT = 0.001, 0.02  # of the change's power; what has less is left alone
_FINER_STEPS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24])
_LEAST_KEPT, _AIM = 0.7, 0.98
_MOST_GAIN = 1.5
_LARGEST = 1023  # of a quantised value


class Budget(NamedTuple):
    error: float
    """The power of rounding, as a share of the change's, at which steps are fine enough."""
    growth: float
    """The share by which the file may grow for that. It grows more only to keep the change."""
    gain: float = 1.0


class _Trial(NamedTuple):
    """One coefficient in a sample of blocks, and how it fares at each step that it could take."""

    component: int
    coefficient: int
    values: Floats
    change: Floats
    power: float
    """Of the change, without its dither."""
    steps: Indices
    errors: Floats
    bits: Floats
    """Over the whole picture, beyond those that it takes now."""


def retouch(jpeg: Jpeg, change: Indices, budget: Budget) -> list[Segment]:
    """The file's segments with `change` added: H×W×C levels of grey, RGB or ink, as stored."""
    mixes = _mixes(jpeg)
    trials = list(_trials(jpeg, change, mixes))
    chosen = _choose_steps(trials, budget, 8 * sum(len(s.entropy) for s in jpeg.segments))
    gain = 1.0
    for _ in range(3):  # rounding towards no change keeps less of a smaller one
        gain = min(gain * _AIM / max(_kept(trials, chosen, gain), 0.1), _MOST_GAIN)

    steps, blocks = jpeg.steps.copy(), jpeg.blocks.copy()
    for component, mix in enumerate(mixes):
        own = {
            t.coefficient: s
            for t, s in zip(trials, chosen, strict=True)
            if t.component == component
        }
        if own:
            steps[component, list(own)] = list(own.values())
            scaled = mix * np.float32(gain * budget.gain)
            _add(jpeg, component, list(own), steps[component], change, scaled, blocks)
    parts = [part for part in jpeg.segments if part.is_label]
    return parts + writing.coding(replace(jpeg, blocks=blocks, segments=_with_steps(jpeg, steps)))


def _mixes(jpeg: Jpeg) -> Floats:
    """(components, channels): how the file's components follow from the picture's, in libjpeg."""
    count = len(jpeg.steps)
    transform = next(bodies(jpeg.segments, segments.APP14, labels.ADOBE), b"")[6:7]
    if count == 4:  # inks are stored inverted, and YCCK inverts three of them again
        mixes = -np.eye(4, dtype=np.float32)
        if transform not in (b"", b"\0"):
            mixes[:3, :3] = _YCBCR
        return mixes
    names = bytes(component.name for component in jpeg.frame.components)
    is_jfif = any(bodies(jpeg.segments, segments.APP0, labels.JFIF))
    is_rgb = not is_jfif and (transform == b"\0" if transform else names == b"RGB")
    return _YCBCR if count == 3 and not is_rgb else np.eye(count, dtype=np.float32)


def _blocks_of(jpeg: Jpeg, component: int, rows: range, change: Indices, mix: Floats) -> Floats:
    """(rows, columns, 64): the samples of the change in these rows of a component's blocks."""
    down, across = map(int, jpeg.frame.cell(component))  # libjpeg decodes no fractional ones
    columns = jpeg.frame.padded(jpeg.blocks, component).shape[1]
    band = change[8 * down * rows.start : 8 * down * rows.stop]
    line = np.zeros(8 * across * columns, np.float32)
    blocks = np.zeros((len(rows), columns, 64), np.float32)
    weights = mix / np.float32(down * across)
    height, width, channels = band.shape
    gather_blocks(band, height, width, channels, weights, down, across, columns, line, blocks)
    return blocks


def _trials(jpeg: Jpeg, change: Indices, mixes: Floats) -> Iterator[_Trial]:
    samples = []
    for component, mix in enumerate(mixes):
        plane = jpeg.frame.padded(jpeg.blocks, component)
        count = min(len(plane), max(_TRIAL_ROWS, _TRIAL_BLOCKS // plane.shape[1]))
        rows = ((np.arange(count) + 0.5) * len(plane) // count).astype(int)
        stride = max(1, count * plane.shape[1] // _TRIAL_BLOCKS)
        blocks = np.hstack(
            [_blocks_of(jpeg, component, range(r, r + 1), change, mix) for r in rows]
        )
        spectrum = BASIS @ blocks[0, ::stride].T
        # Rounding the change to whole levels left dither in it, which is not worth a bit: white
        # noise, and a pattern at the finest scale that is much the same in every block.
        power = np.var(spectrum, axis=1)
        dither = min(float(np.median(power[32:])), _MOST_DITHER)
        power[_FINEST] = 0
        held = plane[rows].reshape(-1, 64)[::stride].T
        samples.append((held, spectrum, power - dither, dither, plane[..., 0].size))

    total = sum(power.clip(0).sum() for _, _, power, _, _ in samples)
    for component, (held, spectrum, power, dither, count) in enumerate(samples):
        if power.clip(0).sum() < _SLIGHT_COMPONENT * total:
            continue
        for index in np.flatnonzero(power > _SLIGHT * total).tolist():
            old, own = jpeg.steps[component, index], spectrum[index]
            steps = np.append(_FINER_STEPS[old > _FINER_STEPS], old)[::-1]
            values, column = (held[index] * old).astype(np.float32), steps[:, None].astype("f4")
            quantised = np.rint((values + own) / column)
            saved = quantised * column - values
            slopes = saved @ own / (own @ own)
            errors = np.mean((saved - own) ** 2, axis=1) - dither * (1 - slopes) ** 2
            bits = _bits(quantised, index) - _bits(held[index], index)
            yield _Trial(component, index, values, own, power[index], steps, errors, count * bits)


def _bits(quantised: np.ndarray, index: int) -> Floats:
    """Roughly what a coefficient takes of each block's code: a symbol, and its binary digits."""
    if index == 0:  # which is coded as a difference from the block before
        return np.log2(1 + np.abs(np.diff(quantised.astype(np.float32), prepend=0))).mean(axis=-1)
    size = np.abs(quantised).astype(np.float32)
    return np.mean(2 * (size > 0) + 1.4 * np.log2(1 + size), axis=-1)


def _choose_steps(trials: list[_Trial], budget: Budget, file_bits: int) -> list[int]:
    """The coarsest that meet the budget. At each price of a bit, every step is its own choice."""
    total = sum(trial.power for trial in trials)
    chosen: list[int] = []
    for price in total / max(file_bits, 1) * np.geomspace(100, 0.003, 36):
        picks = [(trial, np.argmin(trial.errors + price * trial.bits)) for trial in trials]
        is_large = sum(trial.bits[pick] for trial, pick in picks) > budget.growth * file_bits
        if is_large and chosen and _kept(trials, chosen, 1) >= _LEAST_KEPT:
            break
        chosen = [int(trial.steps[pick]) for trial, pick in picks]
        if sum(trial.errors[pick] for trial, pick in picks) <= budget.error * total:
            break
    return chosen


def _kept(trials: list[_Trial], steps: list[int], gain: float) -> float:
    kept = 0.0
    for trial, step in zip(trials, steps, strict=True):
        saved = np.rint((trial.values + gain * trial.change) / step) * step - trial.values
        kept += trial.power * float(saved @ trial.change / (trial.change @ trial.change))
    return kept / sum(trial.power for trial in trials) if trials else 1


def _add(
    jpeg: Jpeg,
    component: int,
    indices: list[int],
    steps: Indices,
    change: Indices,
    mix: Floats,
    blocks: Indices,
) -> None:
    plane, new = jpeg.frame.padded(blocks, component), steps[indices].astype(np.float32)
    ratios = jpeg.steps[component, indices].astype(np.float32) / new
    basis = np.ascontiguousarray(BASIS[indices].T / new)
    height = max(1, _BAND_PIXELS // (8 * change.shape[1]))

    def add_band(top: int) -> None:
        band = plane[top : top + height]
        values = _blocks_of(jpeg, component, range(top, top + len(band)), change, mix) @ basis
        values += band[..., indices] * ratios
        band[..., indices] = np.rint(values).clip(-_LARGEST, _LARGEST)

    map_on_cores(add_band, range(0, len(plane), height))


def _with_steps(jpeg: Jpeg, steps: Indices) -> list[Segment]:
    """Its segments, with these quantisation tables before the frame that names them."""
    tables = list(dict.fromkeys(map(tuple, steps.tolist())))
    parts = []
    for part in jpeg.segments:
        if part.kind in segments.FRAMES:
            for number, table in enumerate(tables):
                is_wide = max(table) > 255
                entries = np.array(table, ">u2" if is_wide else "u1").tobytes()
                parts.append(
                    Segment(segments.QUANTISATION, bytes([is_wide << 4 | number]) + entries)
                )
            header = bytearray(part.body)
            header[8::3] = bytes(tables.index(tuple(row)) for row in steps.tolist())
            parts.append(Segment(part.kind, bytes(header)))
        elif part.kind != segments.QUANTISATION:
            parts.append(part)
    return parts
