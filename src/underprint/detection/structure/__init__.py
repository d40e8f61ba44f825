"""Data that lies in a picture's file, outside the picture."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from underprint.detection import contents
from underprint.detection.contents import Content
from underprint.detection.findings import Examination, Finding
from underprint.detection.structure import containers, jpeg, png, trailers
from underprint.detection.structure.stretch import Role, Stretch
from underprint.errors import InputError
from underprint.pictures import Picture, PictureLike, load
from underprint.pictures.decoders import SIGNATURE_BYTES, identify

_WALKS: dict[str, Callable[[bytes], Iterator[Stretch]]] = {
    "PNG": png.stretches,
    "JPEG": jpeg.stretches,
    "GIF": containers.gif,
    "WebP": containers.webp,
    "BMP": containers.bmp,
    "TIFF": containers.tiff,
    "AVIF": containers.heif,
    "HEIC": containers.heif,
}
_SUBJECT = "the file's structure"
_PADDING = b"\0\xff\r\n "
_FEWEST_BYTES = {Role.TRAILER: 5, Role.UNKNOWN: 8}
_FEWEST_SPARE = 16
_MOST_FINDINGS = 100
_PICTURES = "jpg", "png", "gif", "webp"
_EXIF_TEXTS = Tag.ImageDescription, Tag.Artist, Tag.Copyright, Tag.Software, Tag.DocumentName


def open_suspect(source: PictureLike) -> Picture:
    """As `load` does, but a PNG's wrong checksum is evidence, and no reason to refuse it."""
    try:
        return load(source)
    except InputError as error:
        if "(wrong checksum in" not in str(error):
            raise
        data = source
        if isinstance(source, str | os.PathLike) and Path(source).is_file():  # and not a pipe
            data = Path(source).read_bytes()
        if not isinstance(data, bytes):
            raise
        try:
            return replace(load(png.mended(data)), source=data)
        except InputError:
            raise error from None


def examine_structure(picture: Picture) -> Examination | None:
    """None if the picture came from no file."""
    if picture.source is None:
        return None
    from_camera = bool(picture.metadata.blocks.exif.raw(Tag.Make))
    findings, doubt = [], None
    for stretch in _stretches(picture, picture.source):
        if stretch.role is Role.DAMAGED:
            words = f"{stretch.name} has a wrong checksum, so the file was patched or damaged"
            findings.append(Finding("wrong_checksum", _place(stretch), words, certain=True))
        elif content := _content(stretch):
            if not _may_be_ordinary(stretch, content, from_camera):
                findings.append(_finding(stretch, content))
            elif stretch.role is Role.TRAILER:
                doubt = f"Cannot tell: {content} follows the picture, and may be the camera's own."
        if len(findings) == _MOST_FINDINGS:
            break
    return Examination(_SUBJECT, tuple(findings), doubt)


def _stretches(picture: Picture, file: bytes) -> Iterator[Stretch]:
    blocks = picture.metadata.blocks
    for stretch in _WALKS[identify(file[:SIGNATURE_BYTES])](file):
        if stretch.role is Role.TRAILER:
            yield from trailers.unexplained(stretch, file, b"".join(blocks.xmp))
        else:
            yield stretch
    texts = {tag.name: blocks.exif.raw(tag) for tag in _EXIF_TEXTS}
    texts["UserComment"] = blocks.exif.child(IFD.Exif).raw(Tag.UserComment)[8:]
    for name, text in texts.items():
        if contents.is_text(text):  # cameras keep binary notes of their own there
            yield Stretch(Role.COMMENT, f"the EXIF tag {name}", None, text)


def _content(stretch: Stretch) -> Content | None:
    role, _, _, data = stretch
    if len(data.strip(_PADDING)) < _FEWEST_BYTES.get(role, _FEWEST_SPARE):
        return None
    if role is Role.COMMENT:
        return contents.disguised(data)
    if role is Role.METADATA:
        file = contents.file_in(data)
        return file if file and file.suffix not in _PICTURES else None
    found = contents.recognised(data)
    return found if found or role is Role.SPARE else Content("data", "bin", data)


def _may_be_ordinary(stretch: Stretch, content: Content, from_camera: bool) -> bool:
    """Cameras add previews, films and notes for their makers, in more ways than can be listed."""
    if stretch.role is Role.UNKNOWN:
        return False
    file = contents.file_in(content.data) if content.is_file else None
    if file and file.suffix == "mp4":
        return stretch.role is Role.TRAILER
    if not from_camera or (file and file.suffix != "jpg"):
        return False
    return stretch.role is not Role.TRAILER or file is not None or content.noun == "data"


def _finding(stretch: Stretch, content: Content) -> Finding:
    if not stretch.name:
        kind, words = "appended_data", f"{content} follows the picture's end"
    else:
        kind, words = "embedded_data", f"{content} lies in {stretch.name}"
    return Finding.holding(kind, _place(stretch), words, content.data, content.suffix)


def _place(stretch: Stretch) -> str:
    name = stretch.name or "after the picture's end"
    return name if stretch.offset is None else f"{name}, at byte {stretch.offset:,}"
