"""AVIF and HEIC files, which share one container, HEIF."""

from underprint.pictures.heif.container import check_item_names
from underprint.pictures.heif.reading import as_chunks, describe
from underprint.pictures.heif.writing import write

__all__ = ["as_chunks", "check_item_names", "describe", "write"]
