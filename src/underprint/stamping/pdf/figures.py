"""A PDF's pictures: each is one stored image or a set of strips, wherever it is drawn."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pikepdf

from underprint.arrays import Floats
from underprint.errors import InputError
from underprint.pictures.decoders import check_size
from underprint.stamping.geometry import Size, project, sides
from underprint.stamping.masks import SMALLEST_SIDE
from underprint.stamping.pdf.layout import LONGEST_TILE, Patch, join
from underprint.stamping.pdf.objects import entry, is_image, reachable
from underprint.stamping.pdf.placements import Placement, Tracer, is_drawing

CM_A_POINT = 2.54 / 72
MISFIT = 1.5  # pixels that a strip may lie from its place in the whole


class Piece(NamedTuple):
    image: Any
    left: int = 0
    top: int = 0


@dataclass
class Figure:
    pieces: list[Piece]
    size: Size
    placed: list[tuple[int, float]] = field(default_factory=list)
    """The page, and the short side in cm, of each place where it is drawn."""


def size_of(image: Any) -> Size:
    return int(image.Width), int(image.Height)


def find_figures(pdf: pikepdf.Pdf, user_units: dict[int, float]) -> list[Figure]:
    """In the order of their first pages, and then those that no page draws. Masks are left out."""
    tracer = Tracer()
    figures: dict[tuple, Figure] = {}
    owners: dict[tuple[int, int], tuple] = {}  # an image belongs to one figure only
    singles: list[tuple[int, Any, Patch]] = []
    for number, page in enumerate(pdf.pages, 1):
        try:
            images, patches = _patches(tracer.on_page(page.obj, user_units.get(number - 1, 1)))
        except InputError as error:
            raise error.within(f"page {number}") from error
        for whole, members in join(patches):
            parts = [(images[index], patches[index]) for index in members]
            figure = _mosaic(parts)
            key = tuple((p.image.objgen, p.left, p.top) for p in figure.pieces) if figure else ()
            if figure and all(owners.get(name, key) == key for name, _, _ in key):
                owners |= {name: key for name, _, _ in key}
                figures.setdefault(key, figure).placed.append((number, _short_side(whole.quad)))
            else:
                singles += ((number, image, patch) for image, patch in parts)

    def own_figure(image: Any) -> Figure:
        return figures.setdefault(image.objgen, Figure([Piece(image)], size_of(image)))

    for number, image, patch in singles:
        if image.objgen not in owners:
            own_figure(image).placed.append((number, _short_side(patch.quad)))
    for image in _all_but_masks(pdf, tracer):
        if image.objgen not in owners:
            own_figure(image)
    for figure in figures.values():
        check_size(*figure.size)
    return sorted(figures.values(), key=lambda figure: min(figure.placed, default=(np.inf,))[0])


def _all_but_masks(pdf: pikepdf.Pdf, tracer: Tracer) -> list[Any]:
    """A mask may be listed among a page's resources too, as Ghostscript lists them."""
    images: list[Any] = []
    masks: list[Any] = []
    for node in reachable(pdf):
        if is_image(node):
            images.append(node)
            masks += filter(is_image, (node.get("/SMask"), node.get("/Mask")))
        elif is_drawing(node):
            tracer.inside(node, node)  # for its inline images, which are then reached in turn
        elif is_drawing(group := entry(node, "/SMask", "/G")):
            masks += (image for image, _ in tracer.inside(group, group))
    names = {mask.objgen for mask in masks}
    return [image for image in images if image.objgen not in names]


def _patches(placed: list[Placement]) -> tuple[list[Any], list[Patch]]:
    """Those that cover some area."""
    images, patches = [], []
    for image, matrix in placed:
        if min(size := size_of(image)) > 0 and 1e-6 < abs(np.linalg.det(matrix)) < 1e18:
            images.append(image)
            patches.append(Patch.of_image(size, matrix))
    return images, patches


def _short_side(quad: Floats) -> float:
    return round(float(sides(quad).min()) * CM_A_POINT, 2)


def _mosaic(parts: list[tuple[Any, Patch]]) -> Figure | None:
    """The picture that these were cut from, or None if they are layers or whole pictures."""
    shapes = [sorted(patch.size) for _, patch in parts]
    if len(parts) < 2 or len({image.objgen for image, _ in parts}) < len(parts):
        return None
    if all(short >= SMALLEST_SIDE and long <= LONGEST_TILE * short for short, long in shapes):
        return None
    to_first = np.linalg.inv(parts[0][1].to_page)
    boxes = np.array([project(to_first, patch.quad)[::2] for _, patch in parts])
    rows: list[list[int]] = []
    for index in np.argsort(boxes[:, 0, 1]).tolist():
        if not rows or boxes[index, 0, 1] > boxes[rows[-1][0], 0, 1] + 0.5:
            rows.append([])
        rows[-1].append(index)

    grid, top, widths = np.zeros(boxes.shape, int), 0, set()
    for row in rows:
        left, height = 0, parts[row[0]][1].size[1]
        for index in sorted(row, key=lambda index: boxes[index, 0, 0]):
            if (size := parts[index][1].size)[1] != height:
                return None
            grid[index] = (left, top), (left + size[0], top + height)
            left += size[0]
        top += height
        widths.add(left)
    boxes -= boxes.min((0, 1))
    if len(widths) > 1 or np.abs(boxes / boxes.max((0, 1)) * (left, top) - grid).max() > MISFIT:
        return None
    pieces = [Piece(image, *box[0].tolist()) for (image, _), box in zip(parts, grid, strict=True)]
    return Figure(pieces, (left, top))
