"""Opening and saving pictures, once for every job."""

from underprint.pictures.fidelity import psnr, visible_psnr
from underprint.pictures.formats import (
    check_format,
    check_quality,
    format_of,
    means_jpeg,
    usual_suffix,
)
from underprint.pictures.metadata import Metadata
from underprint.pictures.picture import Guard, Picture, Saved
from underprint.pictures.reading import PictureLike, is_large, load
from underprint.pictures.results import check_policy, remade, retouched

__all__ = [
    "Guard",
    "Metadata",
    "Picture",
    "PictureLike",
    "Saved",
    "check_format",
    "check_policy",
    "check_quality",
    "format_of",
    "is_large",
    "load",
    "means_jpeg",
    "psnr",
    "remade",
    "retouched",
    "usual_suffix",
    "visible_psnr",
]
