"""The default method on a lattice that outlasts a JPEG re-save at a given quality or above."""

import numpy as np

from underprint.arrays import Floats, Trits
from underprint.coding.envelope import Keyring
from underprint.coding.payload import Payload
from underprint.coding.trits import mod3
from underprint.errors import InputError
from underprint.hiding.coded import Coded, check_read_back, open_carrier
from underprint.hiding.jpeg.forecast import Forecast, clipping_weights, lattice_costs
from underprint.hiding.jpeg.lattice import QUALITIES, Lattice, block_pixels
from underprint.hiding.jpeg.settling import settle
from underprint.hiding.jpeg.sheet import Sheet, Spectrum
from underprint.hiding.jpeg.uerd import calmness
from underprint.hiding.method import Secret
from underprint.hiding.packing import check_room, file_capacity, pack
from underprint.pictures import Guard, Picture, jpeg, load, psnr
from underprint.pictures.writing import encode_jpeg
from underprint.threads import map_on_cores

_FULL_PSNR = 35.0  # of the cover, about, at its capacity
_PICTURE_PSNR, _PICTURE_MARGIN = 36.0, 0.25
_PICTURE_TRIES = 3
_EVEN_FILL = 0.6  # the share of the capacity from which changes no longer seek out texture
_CALM_LEVELS = 10, 26  # of `calmness`: from rich texture to a clear sky
_STRIP_BLOCKS = 2048
_NEAR_QUALITY = 3  # steps just under the lattice's leave the least margin


class Resavable(Coded):
    """Its carrier is an upright JPEG of quality 100 without subsampling, or those pixels."""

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
        return file_capacity(self._forecast(cover).room(_FULL_PSNR))

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        forecast, keyring = self._forecast(cover), Keyring(password)
        full, aim = forecast.room(_FULL_PSNR), _PICTURE_PSNR + _PICTURE_MARGIN
        check_room(full, f"too narrow, for a secret to survive JPEG quality {self._quality}")
        # A picture takes what the cover can spare, and less if that was misjudged.
        for _ in range(1 if secret.picture is None else _PICTURE_TRIES):
            size = max(forecast.room(aim), full // 2)
            packed = pack(secret, full, (size, size))
            lattice = forecast.lattice(len(packed.content))
            sealed = Payload(packed.content, keyring)
            data = _embed(cover, lattice, sealed, len(packed.content) / full)
            carrier = load(data)
            quality = psnr(cover.colour, carrier.colour)
            if quality >= _PICTURE_PSNR or size == full // 2:
                break
            aim += 1.2 * (_PICTURE_PSNR - quality) + _PICTURE_MARGIN

        check_read_back(open_carrier(Picture(carrier.colour), keyring), packed.content)
        body = Spectrum(carrier).body(lattice)
        for resave in self._quality, min(self._quality + _NEAR_QUALITY, QUALITIES[-1]):
            file = jpeg.read(encode_jpeg(Picture(carrier.colour), resave, "4:2:0"))
            check_read_back(Spectrum(carrier, file).body(lattice), body)
        report = {
            "cover_psnr": quality,
            **packed.report,
            "rate": sealed.bits / cover.colour[..., 0].size,
            "survives_jpeg": self._quality,
        }
        guard = Guard(lossless=True, jpeg=data)
        return cover.with_colour(carrier.colour, guard=guard, notes=packed.notes, report=report)

    def _forecast(self, cover: Picture) -> Forecast:
        if not cover.is_opaque:
            raise InputError(
                "JPEG cannot keep this picture's transparency; flatten it first", about="format"
            )
        return Forecast(cover, self._quality)


def _embed(cover: Picture, lattice: Lattice, sealed: Payload, fill: float) -> bytes:
    """The carrier's file. `fill` is the content's share of the capacity."""
    file = jpeg.read(encode_jpeg(Picture(cover.colour), 100, "4:4:4"))
    values = Spectrum(cover, file).values(len(lattice.bands))
    sheet = Sheet(*values.shape)
    costs = lattice_costs(values, _weights(cover, file, fill), lattice, sheet)
    cells = lattice.cells(values).ravel()[sheet.body]
    sealed.conceal(cells, costs)
    _write_trits(file, sheet.filled(mod3(cells), lattice), lattice)
    return jpeg.write(file, cover.metadata)


def _weights(cover: Picture, file: jpeg.Jpeg, fill: float) -> Floats:
    pixels = block_pixels(cover.colour)
    rows, columns = pixels.shape[:2]
    calm = calmness(file.plane(0), file.steps[0])[:rows, :columns].clip(*_CALM_LEVELS).ravel()
    exposure = 2 ** (max(0, 1 - fill / _EVEN_FILL) * (calm - calm.min()) / 4)
    return exposure * np.concatenate([clipping_weights(row) for row in pixels])


def _write_trits(file: jpeg.Jpeg, trits: Trits, lattice: Lattice) -> None:
    numbers, whole = np.arange(len(file.blocks)), (file.frame.height // 8, file.frame.width // 8)
    planes = (file.frame.plane(numbers, index) for index in range(len(file.steps)))
    places = np.column_stack([plane[: whole[0], : whole[1]].ravel() for plane in planes])

    def write_strip(start: int) -> None:
        strip = slice(start, start + _STRIP_BLOCKS)
        file.blocks[places[strip]] = settle(file.blocks[places[strip]], trits[strip], lattice)

    map_on_cores(write_strip, range(0, len(places), _STRIP_BLOCKS))
