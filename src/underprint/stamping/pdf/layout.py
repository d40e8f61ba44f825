"""Which of a page's images make up one picture: its strips, its tiles or its layers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import Size, project, rectangle, scaling, shift, sides

GAP = 0.5  # points that rounding may leave between two strips
LONGEST_TILE = 3  # long side over short: a longer part of a rectangle is a strip, not a picture
MOST_SAMPLES = 40_000_000  # in a rendering: an A4 page at 600 dots an inch


@dataclass(frozen=True)
class Patch:
    """A grid of pixels on a page."""

    size: Size
    to_page: Floats
    """From pixels to points, from the top left of the page as it is shown."""

    @classmethod
    def of_image(cls, size: Size, from_unit: Floats) -> "Patch":
        """An image fills the unit square, with its first row at the top, where y is 1."""
        return cls(size, from_unit @ shift(0, 1) @ scaling(1 / size[0], -1 / size[1]))

    @property
    def area(self) -> int:
        return self.size[0] * self.size[1]

    @property
    def quad(self) -> Floats:
        return project(self.to_page, rectangle(*self.size))


@dataclass
class _Run:
    box: Floats  # left, top, right and bottom, along the images' own axes
    members: list[int]


def join(patches: list[Patch]) -> Iterator[tuple[Patch, list[int]]]:
    """Each set of patches that fit together into a rectangle, and a grid that covers it."""
    by_slant: dict[float, list[_Run]] = defaultdict(list)
    for index, patch in enumerate(patches):
        slant = round(np.degrees(np.arctan2(patch.to_page[1, 0], patch.to_page[0, 0])), 1) % 90
        slant = round(slant, 1)
        corners = project(_turn(-slant), patch.quad)
        by_slant[slant].append(_Run(np.r_[corners.min(0), corners.max(0)], [index]))
    for slant, runs in by_slant.items():
        for run in _chain(_chain(runs, axis=1), axis=0):
            members = [patches[index] for index in run.members]
            yield members[0] if len(members) == 1 else _cover(run.box, slant, members), run.members


def _chain(runs: list[_Run], axis: int) -> list[_Run]:
    """Merge boxes that have the same span across this axis, and touch or overlap along it."""
    lanes: dict[tuple[int, ...], list[_Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.box[axis]):
        lane = lanes[tuple(round(edge) for edge in run.box[1 - axis :: 2])]
        if lane and run.box[axis] < lane[-1].box[axis + 2] + GAP:
            lane[-1].box[axis + 2] = max(lane[-1].box[axis + 2], run.box[axis + 2])
            lane[-1].members += run.members
        else:
            lane.append(run)
    return [run for lane in lanes.values() for run in lane]


def _cover(box: Floats, slant: float, members: list[Patch]) -> Patch:
    """A grid over the box, as fine as the finest member's."""
    density = max(float(np.max(member.size / sides(member.quad))) for member in members)
    patch = grid_over(box, density)
    return Patch(patch.size, _turn(slant) @ patch.to_page)


def grid_over(box: Floats, density: float) -> Patch:
    """An upright grid of about `density` pixels a point, within the limit on a rendering."""
    extent = box[2:] - box[:2]
    density = min(density, (MOST_SAMPLES / extent.prod()) ** 0.5, 30_000 / extent.max())
    width, height = (max(1, round(side * density)) for side in extent)
    return Patch((width, height), shift(*box[:2]) @ scaling(*extent / (width, height)))


def _turn(degrees: float) -> Floats:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
