"""The small picture of an original that a ledger keeps, to compare a found copy with."""

from dataclasses import replace

from underprint.pictures import Picture
from underprint.pictures.srgb import in_srgb
from underprint.pictures.writing import encode_jpeg
from underprint.stamping.residual import shrink
from underprint.stamping.scene import appearance

SHORT_SIDE, LONG_SIDE = 512, 2048  # pixels, at most
QUALITY = 90


def make_reference(original: Picture) -> bytes:
    """A JPEG file with no metadata, in sRGB, of the picture as it shows on white."""
    short, long = sorted(original.colour.shape[:2])
    shown = appearance(original)[..., : original.colour.shape[2]]
    side = min(SHORT_SIDE, LONG_SIDE * short // long)
    small, _ = shrink(replace(original, colour=shown, alpha=None), None, side)
    return encode_jpeg(Picture(in_srgb(small, "it")[0].rgb), QUALITY, "4:4:4")
