"""detect."""

import os
from pathlib import Path

from underprint.detection import Verdict, investigate, open_suspect
from underprint.pictures import PictureLike


def detect(
    picture: PictureLike,
    *,
    heatmap: bool = False,
    planes: bool = False,
    weights: str | os.PathLike[str] | None = None,
) -> Verdict:
    """Look for data hidden in `picture` and in its file. No verdict proves it clean.

    With `heatmap`, the verdict also has a picture of where the evidence in the pixels lies, and
    with `planes` a sheet of the bit planes. `weights` is a folder that `underprint train` made of
    the recipe `detector` or `jpeg-detector`.
    """
    folder = None if weights is None else Path(weights)
    return investigate(open_suspect(picture), heatmap=heatmap, planes=planes, weights=folder)
