"""Opening and saving pictures, once for every job."""

from underprint.pictures.fidelity import psnr
from underprint.pictures.metadata import Metadata
from underprint.pictures.picture import Guard, Picture
from underprint.pictures.reading import PictureLike, load

__all__ = ["Guard", "Metadata", "Picture", "PictureLike", "load", "psnr"]
