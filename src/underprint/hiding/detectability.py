"""A few words on how a carrier fares against steganalysis. docs/detect.md has the figures."""

import math

from underprint.hiding.coded import Coded
from underprint.hiding.grain import Grain
from underprint.hiding.jpeg.in_place import InPlace
from underprint.hiding.method import HidingMethod
from underprint.pictures import Picture
from underprint.pictures.decoders import SIGNATURE_BYTES, identify

# Bits per sample of `coded`: up to the first, every detector tried was near chance, and at the
# second `detect` ranked a carrier above a clean photo five times in six.
_HARD_RATE, _EASY_RATE = 0.05, 0.4
_MEASURED_SAMPLES = 3 * 512 * 512
_LOSSY = ("JPEG", "AVIF", "HEIC", "WebP", "GIF")
_EASY = "easy to detect"


def detectability(method: HidingMethod, cover: Picture, carrier: Picture) -> str:
    if isinstance(method, Grain):
        return "cannot be told from plain stylize"
    if isinstance(method, InPlace):
        return "not tested against JPEG detectors"
    # The picture methods were all caught, and what survives JPEG has a pilot that anyone can read.
    if type(method) is not Coded or (rate := carrier.report["bits_per_sample"]) >= _EASY_RATE:
        return _EASY
    # An analyst might work out the cover's exact samples.
    if cover.source and (format := identify(cover.source[:SIGNATURE_BYTES])) in _LOSSY:
        return f"may be detected: the cover came from {format}"
    if _is_flat(cover):
        return "may be detected: much of the cover is flat"
    # The square root law: a safe payload grows only with the root of the cover's size.
    if rate * math.sqrt(max(1, cover.colour.size / _MEASURED_SAMPLES)) > _HARD_RATE:
        return "may be detected at this rate"
    return "hard to detect without the cover"


def _is_flat(cover: Picture) -> bool:
    rows = cover.colour[:: max(1, len(cover.colour) // 64)]
    return 2 * int((rows[:, 1:] == rows[:, :-1]).all(2).sum()) > rows[..., 0].size
