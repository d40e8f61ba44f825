"""detect."""

from underprint.detection import Verdict, examine
from underprint.pictures import PictureLike, load


def detect(picture: PictureLike, *, heatmap: bool = False) -> Verdict:
    """Look for signs of data hidden in the pixels of `picture`. No verdict proves it clean.

    With `heatmap`, the verdict also has a picture of where the evidence lies.
    """
    return examine(load(picture), heatmap=heatmap)
