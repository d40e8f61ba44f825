"""Stamps: short messages that survive edits, printing and a camera."""

from underprint.stamping.method import MEDIA, SMALLEST_PRINT, Reading, Stamp, StampMethod
from underprint.stamping.registry import DEFAULT_METHOD, stamp_method, stamp_method_names

__all__ = [
    "DEFAULT_METHOD",
    "MEDIA",
    "SMALLEST_PRINT",
    "Reading",
    "Stamp",
    "StampMethod",
    "stamp_method",
    "stamp_method_names",
]
