"""Where each block of a JPEG lies, and the order in which a scan visits the blocks."""

import math
import struct
from typing import NamedTuple

import numpy as np

from underprint.arrays import Indices
from underprint.pictures.jpeg.segments import PROGRESSIVE, Segment


class Component(NamedTuple):
    name: int
    across: int
    down: int
    """Blocks in each minimum coded unit."""
    table: int


class Scan(NamedTuple):
    components: tuple[int, ...]
    first: int
    last: int
    """The band of coefficients, in zigzag order."""
    above: int
    shift: int
    """The lowest bit that earlier scans gave, 0 if there were none, and the lowest of this one."""


class Walk(NamedTuple):
    """A scan as the inner loops take it."""

    order: Indices
    """(units, slots): the blocks of each minimum coded unit."""
    units: int
    slots: int
    owners: Indices
    """(slots,): whose they are, by the component's place in the scan."""
    earlier: Indices
    """(slots,): the slot from which each DC is predicted; negative for one of the unit before."""
    first: int
    last: int
    shift: int


class Frame:
    """All blocks lie in one array: component by component, row by row, padded to whole units."""

    def __init__(self, header: Segment) -> None:
        self.progressive = header.kind == PROGRESSIVE
        self.height, self.width = struct.unpack_from(">HH", header.body, 1)
        self.components = [
            Component(name, sampling >> 4, sampling & 15, table)
            for name, sampling, table in struct.iter_unpack("BBB", header.body[6:])
        ]
        factors = {factor for c in self.components for factor in (c.across, c.down)}
        if not 1 <= len(self.components) <= 4 or not factors <= {1, 2, 3, 4}:
            raise ValueError("its frame's header is wrong")
        self._across = max(component.across for component in self.components)
        self._down = max(component.down for component in self.components)
        self._units = -(-self.height // (8 * self._down)), -(-self.width // (8 * self._across))
        sizes = [c.across * c.down * self._units[0] * self._units[1] for c in self.components]
        self._starts = np.cumsum([0, *sizes])
        self.blocks = sum(sizes)

    def cell(self, index: int) -> tuple[float, float]:
        """How many pixels each sample of a component spans, down and across."""
        component = self.components[index]
        return self._down / component.down, self._across / component.across

    def area(self, index: int) -> float:
        """How many pixels each sample of a component covers."""
        return math.prod(self.cell(index))

    def plane(self, blocks: Indices, index: int) -> Indices:
        """(blocks, ...) -> (rows, columns, ...): a view of a component's blocks that show."""
        component = self.components[index]
        rows = -(-self.height * component.down // (8 * self._down))
        columns = -(-self.width * component.across // (8 * self._across))
        return self.padded(blocks, index)[:rows, :columns]

    def walk(self, scan: Scan) -> Walk:
        numbers = np.arange(self.blocks)
        if len(scan.components) == 1:
            parts = [self.plane(numbers, scan.components[0]).reshape(-1, 1)]
        else:
            down, across = self._units
            parts = [
                self.padded(numbers, index)
                .reshape(down, -1, across, self.components[index].across)
                .swapaxes(1, 2)
                .reshape(down * across, -1)
                for index in scan.components
            ]
        order = np.ascontiguousarray(np.hstack(parts))  # it is not, for a picture one unit wide
        sizes = np.array([part.shape[1] for part in parts])
        units, slots = order.shape
        owners, earlier = np.repeat(np.arange(len(parts)), sizes), np.arange(slots) - 1
        earlier[sizes.cumsum() - sizes] += sizes - slots
        return Walk(order, units, slots, owners, earlier, scan.first, scan.last, scan.shift)

    def padded(self, blocks: Indices, index: int) -> Indices:
        """The same, with those that only fill up the last units."""
        own = blocks[self._starts[index] : self._starts[index + 1]]
        return own.reshape(self._units[0] * self.components[index].down, -1, *blocks.shape[1:])
