"""Bringing a picture into sRGB, for jobs that mix its colours with another's."""

import io
from dataclasses import replace

import numpy as np
from PIL import ImageCms

from underprint.pictures.colour import needs_colour_chunks, needs_profile
from underprint.pictures.picture import Picture


def in_srgb(picture: Picture, role: str) -> tuple[Picture, list[str]]:
    """The picture as it should look with no colour space named, and notes that call it `role`."""
    metadata = picture.metadata
    bare = replace(picture, metadata=replace(metadata, profile=None, colour_chunks={}))
    if not needs_profile(metadata) and not needs_colour_chunks(metadata):
        return bare, []
    if metadata.profile:
        try:
            converted = ImageCms.profileToProfile(
                replace(picture, alpha=None).to_pil(),
                io.BytesIO(metadata.profile),
                ImageCms.createProfile("sRGB"),
                outputMode="RGB",
            )
        except ImageCms.PyCMSError:
            pass
        else:
            colour = np.asarray(converted)[..., : picture.colour.shape[2]]
            return bare.with_colour(colour), [f"{role} was converted to sRGB"]
    return bare, [f"{role}'s colour space is not carried, so its colours may shift"]
