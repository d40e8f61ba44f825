import io
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from underprint.errors import InputError
from underprint.pictures.metadata import Metadata
from underprint.pictures.picture import Picture

PictureLike = str | os.PathLike | bytes | Image.Image | np.ndarray | Picture


def load(source: PictureLike) -> Picture:
    if isinstance(source, Picture):
        return source
    data = None
    try:
        if isinstance(source, np.ndarray):
            image = Image.fromarray(source)
        elif isinstance(source, Image.Image):
            image = source
        else:
            data = source if isinstance(source, bytes) else Path(source).read_bytes()
            image = Image.open(io.BytesIO(data))
        image = ImageOps.exif_transpose(image)
    except (OSError, TypeError) as error:
        raise InputError(f"cannot read the picture: {error}") from error
    alpha = np.array(image.convert("RGBA").getchannel("A")) if image.has_transparency_data else None
    colour = np.atleast_3d(np.array(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB")))
    return Picture(colour, alpha, Metadata(image.info.get("icc_profile")), data)
