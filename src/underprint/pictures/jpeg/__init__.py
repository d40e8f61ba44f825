"""JPEG files as quantised coefficients (ITU-T T.81), read and written in memory.

The bindings to libjpeg that offer this pass every picture through a temporary file.
"""

from underprint.pictures.jpeg.labels import bare
from underprint.pictures.jpeg.reading import Jpeg, of, read, read_ahead
from underprint.pictures.jpeg.segments import is_jpeg
from underprint.pictures.jpeg.writing import write

__all__ = ["Jpeg", "bare", "is_jpeg", "of", "read", "read_ahead", "write"]
