"""The pictures of a study, in an order that depends only on their names and the seed."""

import hashlib
import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from PIL import Image

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.evaluation.study import Study
from underprint.pictures import load
from underprint.pictures.folders import files_under
from underprint.styling import Style

Sample = tuple[str, Pixels]  # a name within the folder, and H×W×3

log = logging.getLogger(__name__)


def samples(study: Study) -> Iterator[Sample]:
    """Each readable picture, up to the limit, opened only when it is reached."""
    return islice(_readable(study), study.limit)


def pairs(study: Study, size: int) -> Iterator[tuple[Sample, Sample]]:
    """Covers and secrets: each picture's central square hides the next one's, in a ring."""
    squares = ((name, central_square(pixels, size)) for name, pixels in samples(study))
    first = cover = next(squares, None)
    for secret in squares:
        assert cover is not None
        yield cover, secret
        cover = secret
    if first is None or cover is None or cover is first:
        raise InputError(f"a pair takes two readable pictures, and {study.data} gave fewer")
    yield cover, first


def paintings(study: Study) -> Iterator[tuple[str, Style]]:
    """Each painting of `study.styles` in turn, without end."""
    assert study.styles is not None
    folder = replace(study, data=study.styles, limit=None)
    while True:
        name = None
        for name, pixels in samples(folder):
            yield name, Style(load(pixels))
        if name is None:
            raise InputError(
                f"{study.styles} holds no readable picture; name a folder of paintings"
            )


def central_square(pixels: Pixels, size: int) -> Pixels:
    side = min(pixels.shape[:2])
    top, left = ((extent - side) // 2 for extent in pixels.shape[:2])
    square = Image.fromarray(pixels[top : top + side, left : left + side])
    return np.asarray(square.resize((size, size), Image.Resampling.LANCZOS))


def _readable(study: Study) -> Iterator[Sample]:
    def rank(name: str) -> bytes:
        return hashlib.sha256(os.fsencode(f"{study.seed} {name}")).digest()

    names = (path.relative_to(study.data).as_posix() for path in files_under(study.data))
    for name in sorted(names, key=rank):
        try:
            yield name, load(study.data / name).rgb
        except InputError as error:
            log.warning("skipped %s", error)
