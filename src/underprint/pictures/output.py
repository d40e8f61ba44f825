"""What a file of a picture in a given format will hold, and what it will lack."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from PIL.ExifTags import Base as Tag

from underprint.errors import InputError
from underprint.pictures.colour import profile_in_force
from underprint.pictures.formats import FORMATS, format_of, keeps_profile
from underprint.pictures.jpeg.labels import MOST_EXIF_BYTES
from underprint.pictures.metadata import Blocks, Metadata, credit_blocks, exif
from underprint.pictures.metadata.selection import convert
from underprint.pictures.parts import IRREPLACEABLE, Part, listed
from underprint.pictures.picture import Picture

_WITH_GAIN_MAP = ("jpeg", "avif", "heic")
_OWN_RESOLUTION = ("png", "bmp")


@dataclass(frozen=True)
class Output:
    format: str
    metadata: Metadata
    """Of the samples as they are to be stored: their depth, mode and orientation too."""
    blocks: Blocks
    source: bytes | None
    """The original's file, if that is in the same format."""
    lost: frozenset[Part]
    notes: tuple[str, ...]


def plan(picture: Picture, format: str) -> Output:
    target, metadata, original = FORMATS[format], picture.metadata, picture.original
    storage, source = metadata.storage, original.source if original else None
    is_same = source is not None and storage.format == format

    lost, notes, depth, mode = set(), [], 8, ""
    if source and Part.COLOUR_MODEL in storage.conversions:
        if storage.mode == "CMYK" and target.cmyk:
            mode = storage.mode
        else:
            lost.add(Part.COLOUR_MODEL)
            notes.append(storage.conversions[Part.COLOUR_MODEL])
    if source and metadata.depth > 8:
        # Few viewers take an AVIF or HEIC of 12 bits, so only one that had them gets them.
        depths = target.depths if is_same else target.depths[:2]
        depths = (8,) if lost else depths  # at which inks are converted
        depth = next((bits for bits in depths if bits >= metadata.depth), depths[-1])
        if depth < metadata.depth:
            lost.add(Part.BIT_DEPTH)
            notes.append(f"{metadata.depth}-bit samples were reduced to {depth} bits")

    # Viewers differ in which orientation they heed, so a file of the same format keeps its own.
    orientation = storage.orientation if is_same or _is_turned_by_xmp(picture, format) else 1
    if original and orientation != storage.orientation and storage.format == "webp":
        notes.append("it was set upright by its orientation tag, which browsers ignore in WebP")
    dpi = metadata.dpi[::-1] if metadata.dpi and orientation >= 5 else metadata.dpi
    profile = metadata.profile if format == "png" else profile_in_force(metadata)
    if not keeps_profile(picture, target) or (is_same and storage.implied_profile):
        profile = None
    blocks, no_place = _blocks(picture, format, is_same, orientation, dpi)
    if no_place:
        notes.append(f"left out of the {target.name} file: {listed(no_place)}")

    storage = replace(storage, orientation=orientation, mode=mode)
    metadata = replace(metadata, profile=profile, dpi=dpi, depth=depth, storage=storage)
    own_source = source if is_same else None
    return Output(format, metadata, blocks, own_source, frozenset(lost | no_place), tuple(notes))


def check_only_copy(picture: Picture, path: str | os.PathLike[str]) -> None:
    """Refuse to replace a picture's own file with one that lacks what nobody chose to lose."""
    origin = picture.metadata.storage.path
    try:
        if origin is None or not Path(path).samefile(origin):
            return
    except (OSError, ValueError):
        return
    lost = picture.dropped & IRREPLACEABLE | plan(picture, format_of(path)).lost
    if lost:
        raise InputError(
            f"replacing {path} would lose its {listed(lost)} for good; save under another name"
        )


def _is_turned_by_xmp(picture: Picture, format: str) -> bool:
    """Editors heed that and browsers do not, so only the same tag looks the same in both."""
    metadata = picture.metadata
    return (
        picture.original is not None
        and Tag.Orientation not in metadata.blocks.exif.entries
        and {format, metadata.storage.format} <= {"jpeg", "png", "webp", "tiff"}
    )


def _blocks(
    picture: Picture, format: str, is_same: bool, orientation: int, dpi: tuple[float, float] | None
) -> tuple[Blocks, set[Part]]:
    metadata = picture.metadata
    blocks = metadata.blocks if picture.original else credit_blocks(metadata, format)
    lost = set(() if is_same and format in _WITH_GAIN_MAP else blocks.extras)
    if not is_same:
        turn = metadata.storage.orientation if picture.original else 1
        blocks, no_place = convert(blocks, format, turn if orientation == 1 else None)
        lost |= no_place
    root, size = blocks.exif.copy(), picture.colour.shape[:2]
    if not is_same:
        if dpi and format not in _OWN_RESOLUTION and (root or format != "jpeg"):
            root.put_resolution(dpi)
        if format == "tiff":
            exif.fit_to_tiff(root)
        elif format == "jpeg":
            exif.fit_to_jpeg(root, size if orientation >= 5 else size[::-1], dpi)
    if format == "jpeg" and exif.shorten(root, MOST_EXIF_BYTES):
        lost.add(Part.OTHER_TAGS)
    return replace(blocks, exif=root), lost
