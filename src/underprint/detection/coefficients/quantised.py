"""A JPEG's coefficients apart from its file, and the way between them and samples."""

from typing import NamedTuple

import numpy as np

from underprint.arrays import Floats, Indices
from underprint.pictures.jpeg import Jpeg
from underprint.pictures.jpeg.dct import BASIS

ROW, COLUMN = (
    np.count_nonzero(np.diff(np.sign(line)), axis=1)
    for line in (BASIS.reshape(64, 8, 8)[:, :, 0], BASIS.reshape(64, 8, 8)[:, 0])
)
"""Each coefficient's frequency, down and across, in zigzag order."""


class Quantised(NamedTuple):
    planes: list[Indices]
    """(rows, columns, 64) int16 in zigzag order: luma, and then any chroma."""
    steps: Indices
    """(components, 64)."""

    @classmethod
    def of(cls, file: Jpeg) -> "Quantised":
        """Its planes are views of the file's own."""
        return cls([file.plane(index) for index in range(len(file.steps))], file.steps)

    @property
    def non_zero(self) -> int:
        """How many AC coefficients are not 0. Payloads are measured against this."""
        return sum(int(np.count_nonzero(plane[..., 1:])) for plane in self.planes)


def to_samples(coefficients: Floats) -> Floats:
    """(rows, columns, 64) -> (H, W), less 128."""
    rows, columns, _ = coefficients.shape
    blocks = (coefficients.reshape(-1, 64) @ BASIS).reshape(rows, columns, 8, 8)
    return blocks.swapaxes(1, 2).reshape(8 * rows, 8 * columns)


def to_coefficients(samples: Floats) -> Floats:
    """(H, W) -> (rows, columns, 64), of the whole blocks."""
    rows, columns = len(samples) // 8, samples.shape[1] // 8
    blocks = samples[: 8 * rows, : 8 * columns].reshape(rows, 8, columns, 8).swapaxes(1, 2)
    return (blocks.reshape(-1, 64) @ BASIS.T).reshape(rows, columns, 64)
