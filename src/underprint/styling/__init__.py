"""Repainting a picture in the style of a painting."""

from underprint.styling.grain import add_grain, grain_size, read_grain
from underprint.styling.style import Style

__all__ = ["Style", "add_grain", "grain_size", "read_grain"]
