"""Bringing a picture into sRGB, for jobs that mix its colours with another's."""

from dataclasses import replace

import imagecodecs
import numpy as np

from underprint.arrays import Pixels
from underprint.pictures.colour import (
    SRGB_CODE_POINTS,
    needs_colour_chunks,
    needs_profile,
    to_srgb,
)
from underprint.pictures.picture import Picture

# ITU-T H.273: x and y of red, green and blue in BT.709, BT.2020 and Display P3.
_PRIMARIES = {
    1: (0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
    9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    12: (0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_D65 = (0.3127, 0.329)
_VIDEO_BLACK, _VIDEO_WHITE = 16, 235


def in_srgb(picture: Picture, role: str) -> tuple[Picture, list[str]]:
    """The picture as it should look with no colour space named, and notes that call it `role`."""
    metadata = picture.metadata
    bare = replace(picture, metadata=replace(metadata, profile=None, colour_chunks={}))
    if not needs_profile(metadata) and not needs_colour_chunks(metadata):
        return bare, []
    converted = None
    if code_points := metadata.colour_chunks.get(b"cICP"):
        converted = _from_code_points(picture.rgb, code_points)
    elif metadata.profile:
        converted = to_srgb(picture.colour, metadata.profile)
    if converted is None:
        return bare, [f"{role}'s colour space is not carried, so its colours may shift"]
    colour = converted[..., : picture.colour.shape[2]]
    return bare.with_colour(colour), [f"{role} was converted to sRGB"]


def _from_code_points(rgb: Pixels, code_points: bytes) -> Pixels | None:
    """None for a transfer function other than sRGB's, such as those of HDR."""
    primaries, transfer, _, is_full_range = code_points
    if primaries not in _PRIMARIES or transfer != SRGB_CODE_POINTS[1]:
        return None
    levels = np.arange(256) / 255
    if not is_full_range:
        widened = np.interp(range(256), (_VIDEO_BLACK, _VIDEO_WHITE), (0, 255))
        rgb = widened.round().astype(np.uint8)[rgb]
    light = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    profile = imagecodecs.cms_profile(
        "rgb",
        whitepoint=_D65,
        primaries=_PRIMARIES[primaries],
        transferfunction=np.rint(light * 65535).astype(np.uint16),
    )
    return to_srgb(rgb, profile)
