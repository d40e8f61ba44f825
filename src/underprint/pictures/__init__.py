"""Opening and saving pictures, once for every job."""

from underprint.pictures.fidelity import psnr
from underprint.pictures.metadata import Metadata
from underprint.pictures.picture import Guard, Picture
from underprint.pictures.reading import PictureLike, is_large, load
from underprint.pictures.writing import check_format, format_of, losses, means_jpeg, usual_suffix

__all__ = [
    "Guard",
    "Metadata",
    "Picture",
    "PictureLike",
    "check_format",
    "format_of",
    "is_large",
    "load",
    "losses",
    "means_jpeg",
    "psnr",
    "usual_suffix",
]
