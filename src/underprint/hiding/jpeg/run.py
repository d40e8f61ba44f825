"""The run of samples in a JPEG file: its quantised coefficients, the gentlest first.

A small payload takes only the start of a large file's run, and so little time.
"""

from collections.abc import Iterator

import numpy as np

from underprint.arrays import Floats, Indices
from underprint.coding import payload
from underprint.coding.chunks import chunks
from underprint.coding.envelope import Keyring
from underprint.pictures.jpeg import Jpeg

_SHORTEST_SPAN = 1 << 20
_CHROMA_PENALTY = 4  # chroma is smooth, and gives little cover


class Run:
    """A mode is one coefficient of one component. The run takes the modes one after another."""

    def __init__(self, jpeg: Jpeg) -> None:
        self.jpeg = jpeg
        self.planes = [jpeg.plane(index) for index in range(len(jpeg.steps))]
        areas = np.array([jpeg.frame.area(index) for index in range(len(jpeg.steps))])
        self.errors: Floats = jpeg.steps**2 * areas[:, None]
        """(components, 64): the squared error, summed over pixels, of a change by 1."""
        keys = self.errors.copy()
        keys[1:] *= _CHROMA_PENALTY
        self._modes = [divmod(int(mode), len(keys)) for mode in np.argsort(keys.T, None, "stable")]
        self.size = sum(plane.size for plane in self.planes)
        halvings = max(0, (self.size // _SHORTEST_SPAN).bit_length() - 1)
        self.spans = [self.size >> halving for halving in range(halvings, -1, -1)]
        """The lengths that a payload may take, ascending."""

    def stretches(self, span: int) -> Iterator[tuple[int, int, slice]]:
        """Each mode in a span: its component, its place in zigzag order, and where it lies."""
        start = 0
        for place, component in self._modes:
            end = min(span, start + self.planes[component][..., 0].size)
            if end > start:
                yield component, place, slice(start, end)
            start = end

    def values(self, span: int) -> Indices:
        values = np.empty(span, np.int16)
        stretches = list(self.stretches(span))
        for component, plane in enumerate(self.planes):
            modes = [(place, values[at]) for owner, place, at in stretches if owner == component]
            # A few rows at a time, so that the blocks are fetched once and not for every mode.
            for rows in chunks(len(plane), plane[0].size):
                blocks = plane[rows].reshape(-1, 64)
                for place, mode in modes:
                    part = mode[rows.start * plane.shape[1] :][: len(blocks)]
                    part[:] = blocks[: len(part), place]
        return values

    def store(self, values: Indices) -> None:
        """Replace the file's coefficients in a span."""
        for component, place, at in self.stretches(len(values)):
            self.planes[component][..., place].flat[: at.stop - at.start] = values[at]

    def recover(self, keyring: Keyring, span: int | None = None) -> bytes | None:
        """The content of the envelope that this password opens, in this span or in any."""
        values: Indices = np.empty(0, np.int16)
        for length in [span] if span else self.spans:
            if length > len(values):  # most secrets are in the shortest
                values = self.values(self.size if len(values) else length)
            content = payload.recover(values[:length], keyring, self.spans[0])
            if content is not None:
                return content
        return None
