"""stylize."""

import os

from underprint.pictures import Picture, PictureLike, load, remade
from underprint.styling import Style, add_grain, grain_size


def stylize(picture: PictureLike, style: PictureLike, *, strength: float = 1.0) -> Picture:
    """Repaint `picture` in the palette and strokes of the painting `style`.

    `strength` runs from 0, the picture as it is, to 1. The result always has a faint random
    grain, so that it cannot be told from what `hide` makes with the same style.
    """
    painter, original = Style(load(style), strength), load(picture)
    painted = painter.paint(original)
    return remade(original, add_grain(painted, os.urandom(grain_size(painted))))
