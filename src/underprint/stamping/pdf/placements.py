"""Where each stored image is drawn. PDFium, which finds them for a reader, cannot name objects."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name, Stream

from underprint.arrays import Floats
from underprint.errors import InputError
from underprint.stamping.geometry import project, scaling, shift
from underprint.stamping.masks import SMALLEST_SIDE
from underprint.stamping.pdf.objects import MALFORMED, entry, is_image, listed, unpack

MOST_PLACEMENTS = 500_000  # in a file; one inside a form counts again wherever that is drawn
MOST_CONTENT = 64 << 20  # bytes of drawing commands in a page or a form
MOST_CONTENT_IN_ALL = 2 << 30

Placement = tuple[Any, Floats]
"""An image, and where its unit square lies."""


def is_drawing(node: Any) -> bool:
    """Whether it is a form or a tiling pattern."""
    return isinstance(node, Stream) and (node.get("/Subtype") == Name.Form or "/PaintType" in node)


class Tracer:
    """Follows the drawing commands. Inline images that could take a stamp become objects."""

    def __init__(self) -> None:
        self._known: dict[tuple, list[Placement]] = {}
        self._placements = self._content = 0

    def on_page(self, page: Any, user_unit: float) -> list[Placement]:
        """In points, with those in the page's fields and annotations."""
        placed = list(self.inside(page, page))
        for annotation in listed(page.get("/Annots")):
            normal = entry(annotation, "/AP", "/N")
            for look in normal.values() if isinstance(normal, Dictionary) else [normal]:
                if isinstance(look, Stream):
                    placed += self._moved(self.inside(look, page), _fitted(look, annotation))
        return list(self._moved(placed, scaling(user_unit)))

    def inside(self, drawing: Any, outer: Any) -> list[Placement]:
        """In the drawing's own space. Without resources, it uses those of the `outer` one."""
        owner = drawing if "/Resources" in drawing else outer
        key = drawing.objgen, owner.objgen
        if key not in self._known:
            self._known[key] = []  # for a form that draws itself
            self._known[key] = list(self._trace(drawing, owner))
        return self._known[key]

    def _trace(self, drawing: Any, owner: Any) -> Iterator[Placement]:
        content = self._read(drawing)
        if _has_large_inline_image(content):
            _externalise(drawing, owner)
            content, owner = self._read(drawing), drawing
        forms, patterns = (entry(owner, "/Resources", kind) for kind in ("/XObject", "/Pattern"))
        if forms is None and patterns is None:
            return
        with pikepdf.new() as scratch:
            steps = pikepdf.parse_content_stream(scratch.make_stream(content), "q Q cm Do scn SCN")
        matrix, saved, painted = np.eye(3), [], set()
        for step in steps:
            operator, operands = str(step.operator), list(step.operands)
            name = operands[-1] if operands and isinstance(operands[-1], Name) else None
            if operator == "q":
                saved.append(matrix)
            elif operator == "Q":
                matrix = saved.pop() if saved else matrix
            elif operator == "cm":
                matrix = matrix @ _matrix(operands[-6:])
            elif name is not None and operator == "Do":
                yield from self._drawn(entry(forms, name), owner, matrix)
            elif name is not None and name not in painted:
                painted.add(name)  # a pattern lies in the drawing's own space, wherever it is used
                yield from self._drawn(entry(patterns, name), owner, np.eye(3))

    def _drawn(self, thing: Any, outer: Any, matrix: Floats) -> Iterator[Placement]:
        if is_image(thing):
            yield from self._moved([(thing, np.eye(3))], matrix)
        elif is_drawing(thing) and (placed := self.inside(thing, outer)):
            yield from self._moved(placed, matrix @ _matrix(thing.get("/Matrix")))

    def _moved(self, placed: list[Placement], matrix: Floats) -> Iterator[Placement]:
        self._placements += len(placed)
        if self._placements > MOST_PLACEMENTS:
            raise InputError(f"the PDF draws images over {MOST_PLACEMENTS:,} times; split it")
        return ((image, matrix @ inner) for image, inner in placed)

    def _read(self, drawing: Any) -> bytes:
        content = bytearray()
        for stream in listed(drawing if isinstance(drawing, Stream) else drawing.get("/Contents")):
            if isinstance(stream, Stream):
                content += unpack(stream, MOST_CONTENT).data + b"\n"
            if len(content) > MOST_CONTENT or self._content + len(content) > MOST_CONTENT_IN_ALL:
                raise InputError("the PDF has too many drawing commands; split or simplify it")
        self._content += len(content)
        return bytes(content)


def _matrix(numbers: Any) -> Floats:
    """A missing or malformed one changes nothing."""
    with suppress(*MALFORMED):
        a, b, c, d, e, f = map(float, numbers)
        return np.array([[a, c, e], [b, d, f], [0, 0, 1]])
    return np.eye(3)


def _fitted(look: Any, annotation: Any) -> Floats:
    """An appearance is stretched until its box fills the annotation's rectangle."""
    matrix = _matrix(look.get("/Matrix"))
    with suppress(*MALFORMED):
        left, bottom, right, top = map(float, look.BBox)
        box = project(matrix, np.array([(x, y) for x in (left, right) for y in (bottom, top)]))
        target = np.array([float(edge) for edge in annotation.Rect]).reshape(2, 2)
        stretch = np.ptp(target, axis=0) / np.maximum(np.ptp(box, axis=0), 1e-9)
        return shift(*target.min(0)) @ scaling(*stretch) @ shift(*-box.min(0)) @ matrix
    return matrix


def _has_large_inline_image(content: bytes) -> bool:
    if not re.search(rb"BI\s*/", content):
        return False
    sides = re.finditer(rb"/(?:W|H|Width|Height)\s+(\d{1,9})", content)
    return any(int(side[1]) >= SMALLEST_SIDE for side in sides)


def _externalise(drawing: Any, owner: Any) -> None:
    drawing.Resources = owner.get("/Resources", Dictionary())
    is_pattern = isinstance(drawing, Stream) and "/Subtype" not in drawing
    if is_pattern:
        drawing.Subtype = Name.Form  # qpdf rewrites only pages and forms
    pikepdf.Page(drawing).externalize_inline_images(min_size=0, shallow=True)
    if is_pattern:
        del drawing.Subtype
