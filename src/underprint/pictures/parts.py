"""The kinds of thing that a file can hold beside its pixels, and the notes on losing them."""

from collections.abc import Set
from enum import Enum


class Part(Enum):
    POSITION = "GPS position"
    SERIAL = "serial numbers"
    MAKER_NOTES = "maker notes"
    PREVIEW = "previews"
    CREDIT = "author and copyright"
    RIGHTS = "credit and licence details"
    DESCRIPTION = "captions and keywords"
    AI_LABEL = "AI label (digital source type)"
    DATES = "dates"
    CAMERA = "camera details"
    COMMENTS = "comments"
    PATHS = "clipping paths"
    RESOLUTION = "resolution"
    OTHER_TAGS = "other tags"
    CREDENTIALS = "Content Credentials"
    GAIN_MAP = "HDR gain map"
    DEPTH_MAP = "depth map or mattes"
    SECOND_VIEW = "second view"
    VIDEO = "motion photo's video"
    LAYERS = "layers"
    CHANNELS = "extra channels"
    ATTACHMENT = "attached data"
    BIT_DEPTH = "bit depth"
    COLOUR_MODEL = "CMYK or Lab colours"


IRREPLACEABLE = frozenset(
    {Part.CREDENTIALS, Part.GAIN_MAP, Part.DEPTH_MAP, Part.SECOND_VIEW, Part.VIDEO}
    | {Part.LAYERS, Part.CHANNELS, Part.ATTACHMENT, Part.BIT_DEPTH, Part.COLOUR_MODEL}
)
"""What nobody chooses to lose by choosing a job, and so must not lose from an only copy."""


def listed(parts: Set[Part]) -> str:
    return ", ".join(part.value for part in Part if part in parts)


def removal_notes(parts: Set[Part]) -> tuple[str, ...]:
    notes = []
    if rest := parts - {Part.CREDENTIALS}:
        notes.append(f"removed: {listed(rest)}")
    if Part.CREDENTIALS in parts:
        notes.append("the Content Credentials were removed, since they sign the old pixels")
    return tuple(notes)
