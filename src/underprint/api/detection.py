"""detect."""

import os
from pathlib import Path

from underprint.detection import Verdict, examine
from underprint.pictures import PictureLike, load


def detect(
    picture: PictureLike, *, heatmap: bool = False, weights: str | os.PathLike[str] | None = None
) -> Verdict:
    """Look for signs of data hidden in the pixels of `picture`. No verdict proves it clean.

    With `heatmap`, the verdict also has a picture of where the evidence lies. `weights` is a
    folder that `underprint train detector` made.
    """
    return examine(
        load(picture), heatmap=heatmap, weights=None if weights is None else Path(weights)
    )
