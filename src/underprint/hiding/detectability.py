"""A few words on how a carrier fares against steganalysis. docs/detect.md has the figures."""

import math

from underprint.hiding.coded import Coded
from underprint.hiding.grain import Grain
from underprint.hiding.jpeg.in_place import InPlace
from underprint.hiding.method import HidingMethod
from underprint.hiding.traces import has_palette, is_flat, was_compressed
from underprint.pictures import Picture

# Bits per sample of `coded`: up to the first, every detector tried was near chance, and at the
# second `detect` ranked a carrier above a clean photo three times in four.
_HARD_RATE, _EASY_RATE = 0.05, 0.4
_MEASURED_SAMPLES = 3 * 512 * 512
# The same in a JPEG, in bits per non-zero AC coefficient; at the second, nine times in ten.
_HARD_JPEG_RATE, _EASY_JPEG_RATE = 0.05, 1.0
_MEASURED_COEFFICIENTS = 60_000
_EASY, _HARD = "easy to detect", "hard to detect without the cover"
_MAYBE = "may be detected at this rate"


def detectability(
    method: HidingMethod, cover: Picture, carrier: Picture, *, has_password: bool
) -> str:
    if method.encrypts and not has_password:
        return f"{_EASY}: with no password, anyone can reveal it"
    if isinstance(method, Grain):
        return "cannot be told from plain stylize"
    if isinstance(method, InPlace):
        return _in_jpeg(carrier.report["bits_per_coefficient"], carrier.report["coefficients"])
    # The picture methods were all caught, and what survives JPEG has a pilot that anyone can read.
    if type(method) is not Coded or (rate := carrier.report["bits_per_sample"]) >= _EASY_RATE:
        return _EASY
    # Only the pixels are asked, since they are all that an analyst has.
    if is_flat(cover.colour):
        return "may be detected: much of the cover is flat"
    if was_compressed(cover.colour):
        return "may be detected: the cover was once a JPEG or the like"
    if has_palette(cover.colour):
        return "may be detected: the cover has few colours"
    # The square root law: a safe payload grows only with the root of the cover's size.
    if rate * math.sqrt(max(1, cover.colour.size / _MEASURED_SAMPLES)) > _HARD_RATE:
        return _MAYBE
    return _HARD


def _in_jpeg(rate: float, coefficients: int) -> str:
    if rate >= _EASY_JPEG_RATE:
        return _EASY
    scaled = rate * math.sqrt(max(1, coefficients / _MEASURED_COEFFICIENTS))
    return _MAYBE if scaled > _HARD_JPEG_RATE else _HARD
