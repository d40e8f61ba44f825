"""The default method on a lattice that outlasts a JPEG re-save at a given quality or above."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from underprint.coding.envelope import Keyring
from underprint.coding.payload import Payload
from underprint.errors import InputError
from underprint.hiding.coded import Coded, check_read_back, open_carrier
from underprint.hiding.jpeg.forecast import Forecast
from underprint.hiding.jpeg.lattice import Lattice
from underprint.hiding.jpeg.modulation import Effort, modulate
from underprint.hiding.jpeg.rehearsal import survives
from underprint.hiding.jpeg.spectrum import QUALITIES
from underprint.hiding.method import Secret
from underprint.hiding.packing import check_room, file_capacity, pack
from underprint.pictures import Guard, Picture, load, psnr
from underprint.pictures.srgb import in_srgb

_PICTURE_PSNR, _PICTURE_MARGIN = 36.0, 0.25
_PICTURE_TRIES = 3
_SHOWING_PSNR = 33
_SHOWING = "the changes may show; a larger cover, with less pure white or black, hides them better"
_GENTLE, _PLAIN = Effort(spared_parity=0.6, headroom=0), Effort(spared_parity=0, headroom=0)
_HEADROOMS = 3, 8, 20, 50


class Resavable(Coded):
    """Its carrier is an upright sRGB JPEG of fine steps without subsampling, or those pixels."""

    def __init__(self, quality: int) -> None:
        if isinstance(quality, bool) or not isinstance(quality, int | np.integer):
            raise InputError(
                f"the JPEG quality is {quality!r}; give a whole number, such as 75",
                about="survive_jpeg",
            )
        if quality not in QUALITIES:
            raise InputError(
                f"cannot survive a JPEG quality of {quality}; "
                f"give one from {QUALITIES[0]} to {QUALITIES[-1]}",
                about="survive_jpeg",
            )
        self._quality = int(quality)

    def capacity(self, cover: Picture) -> int:
        return file_capacity(Forecast(_prepared(cover), self._quality).capacity)

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        cover, keyring = _prepared(cover), Keyring(password)
        forecast = Forecast(cover, self._quality)
        full, aim = forecast.capacity, _PICTURE_PSNR + _PICTURE_MARGIN
        check_room(full, f"too narrow, for a secret to survive JPEG quality {self._quality}")
        # A picture takes what the cover can spare, and less if that was misjudged.
        for _ in range(1 if secret.picture is None else _PICTURE_TRIES):
            size = max(forecast.room(aim), full // 2)
            packed = pack(secret, full, (size, size))
            carrier, bits = self._carrier(cover, forecast, packed.content, keyring)
            quality = psnr(cover.colour, carrier.colour)
            if quality >= _PICTURE_PSNR or size == full // 2:
                break
            aim += 1.2 * (_PICTURE_PSNR - quality) + _PICTURE_MARGIN

        report = {
            "cover_psnr": quality,
            **packed.report,
            "rate": bits / cover.colour[..., 0].size,
            "survives_jpeg": self._quality,
        }
        guard = Guard(lossless=True, jpeg=carrier.source)
        notes = packed.notes if quality >= _SHOWING_PSNR else (*packed.notes, _SHOWING)
        return cover.with_colour(carrier.colour, guard=guard, notes=notes, report=report)

    def _carrier(
        self, cover: Picture, forecast: Forecast, content: bytes, keyring: Keyring
    ) -> tuple[Picture, int]:
        """The gentlest that reads with ease after real re-saves, and the bits in it."""
        times = forecast.resaves(len(content))
        for lattice, effort in _attempts(forecast.lattices(len(content))):
            sealed = Payload(content, keyring)
            data, body = modulate(cover, lattice, sealed, len(content) / forecast.capacity, effort)
            carrier = load(data)
            if survives(carrier, lattice, body, times):
                check_read_back(open_carrier(Picture(carrier.colour), keyring), content)
                return carrier, sealed.bits
        raise InputError(
            "this cover has too much pure white, black or colour for so large a secret to survive "
            "being saved again; use another picture, or a smaller secret"
        )


def _prepared(cover: Picture) -> Picture:
    """In sRGB, since a browser would convert it, and so change every value."""
    if not cover.is_opaque:
        raise InputError(
            "JPEG cannot keep this picture's transparency; flatten it first", about="format"
        )
    converted, notes = in_srgb(cover, "the cover")
    return replace(converted, notes=(*cover.notes, *notes))


def _attempts(lattices: list[Lattice]) -> Iterator[tuple[Lattice, Effort]]:
    """By how much they show."""
    yield from ((lattice, _GENTLE) for lattice in lattices[:1])
    yield from ((lattice, _PLAIN) for lattice in lattices)
    yield from ((lattices[-1], _PLAIN._replace(headroom=levels)) for levels in _HEADROOMS)
