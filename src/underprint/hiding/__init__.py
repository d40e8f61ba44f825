"""Hiding a file, a text or a picture in a picture, and getting it back."""

from underprint.hiding.method import HidingMethod, Secret
from underprint.hiding.registry import DEFAULT_METHOD, hiding_method, hiding_method_names

__all__ = ["DEFAULT_METHOD", "HidingMethod", "Secret", "hiding_method", "hiding_method_names"]
