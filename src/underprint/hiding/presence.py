"""Whether a picture already holds a secret, which a job that changes it would destroy."""

from collections.abc import Callable
from functools import partial

import numpy as np

from underprint.coding.envelope import Keyring
from underprint.errors import InputError, Remedy
from underprint.hiding.coded import lattice_body, open_grain, open_samples, visible
from underprint.hiding.jpeg.run import Run
from underprint.hiding.jpeg.spectrum import Spectrum
from underprint.hiding.picture import cells
from underprint.hiding.picture.lsb import Lsb
from underprint.pictures import Picture, jpeg
from underprint.pictures.jpeg import segments
from underprint.threads import map_on_cores

# How many codes of each length the standard's table for luma has (ITU-T T.81, table K.5).
_STANDARD_HUFFMAN = bytes([0x10, 0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125])
_GRAIN_SAMPLES = 6000
_GRAIN_SIGMAS = 7


def check_no_secret(
    picture: Picture, password: str | None = None, *, remedy: Remedy | None = None
) -> None:
    """Refuse a picture that `holds_secret`."""
    if holds_secret(picture, password):
        raise InputError(
            "this picture already holds a hidden secret, which would be destroyed; "
            "use the original picture",
            remedy=remedy,
        )


def holds_secret(picture: Picture, password: str | None = None) -> bool:
    """Whether it has one that announces itself, that has no password, or that has this one."""
    if not picture.is_grey and (cells.read_header(picture.rgb) or Lsb().read_header(picture.rgb)):
        return True
    is_jpeg = jpeg.is_jpeg(picture.source or b"")
    file = _coefficients(picture) if is_jpeg else None
    if lattice_body(Spectrum(picture, file)).trits is not None:
        return True
    if is_jpeg and file is None:
        return False
    keyrings = [Keyring(each) for each in {None, password}]
    reader = Run(file).recover if file else partial(open_samples, picture)
    tries = [partial(reader, keyring) for keyring in keyrings]
    if password is not None and not is_jpeg and _may_be_grain(picture):
        tries.append(partial(open_grain, picture, Keyring(password)))
    return any(map_on_cores(_opens, tries))


def _opens(read: Callable[[], bytes | None]) -> bool:
    try:
        return read() is not None
    except InputError:  # it opened, and a later release wrote it
        return True


def _coefficients(picture: Picture) -> jpeg.Jpeg | None:
    """None for a JPEG of a kind that no carrier made in place is."""
    try:
        return None if _is_from_camera(picture.source or b"") else jpeg.of(picture)
    except InputError:
        return None


def _is_from_camera(data: bytes) -> bool:
    """With a thumbnail and the standard Huffman tables. A carrier is written with neither."""
    parts = segments.split(data)
    exif = b"".join(segments.bodies(parts, segments.APP1, b"Exif"))
    tables = segments.bodies(parts, segments.HUFFMAN, b"")
    return b"\xff\xd8\xff" in exif and any(_STANDARD_HUFFMAN in table for table in tables)


def _may_be_grain(picture: Picture) -> bool:
    """Grain is uniform modulo 4, while most photos keep their hue from pixel to pixel.

    This spares them the stretching of one more key.
    """
    if picture.is_grey:
        return False
    pixels = visible(picture, picture.colour)[:_GRAIN_SAMPLES].reshape(-1, 3)
    is_same = np.diff(pixels[:, ::2] - pixels[:, 1:2], axis=0) % 4 == 0
    return bool(is_same.sum() - is_same.size / 4 <= _GRAIN_SIGMAS * np.sqrt(3 / 16 * is_same.size))
