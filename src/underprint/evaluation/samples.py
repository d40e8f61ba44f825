"""The pictures of a study, in an order that depends only on their names and the seed."""

import hashlib
import logging
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from PIL import Image

from underprint.arrays import Pixels
from underprint.channels.edits import shrink_to
from underprint.errors import InputError
from underprint.evaluation.study import Study
from underprint.pictures import load
from underprint.pictures.folders import files_under
from underprint.styling import Style

MOST_BACKGROUNDS, BACKGROUND_SIDE = 64, 1024
Sample = tuple[str, Pixels]  # a name within the folder, and H×W×3

log = logging.getLogger(__name__)


def samples(study: Study) -> Iterator[Sample]:
    """Each readable picture, up to the limit, opened only when it is reached."""
    sample = None
    for sample in islice(_readable(study), study.limit):
        yield sample
    if sample is None:
        raise InputError(f"{study.data} holds no readable picture; name a folder of pictures")


def pairs(
    study: Study, size: int, square: Callable[[Pixels, int], Pixels] | None = None
) -> Iterator[tuple[Sample, Sample]]:
    """Covers and secrets: each picture's central square hides the next one's, in a ring."""
    squares = ((name, (square or central_square)(pixels, size)) for name, pixels in samples(study))
    first = cover = next(squares)
    for secret in squares:
        yield cover, secret
        cover = secret
    if cover is first:
        raise InputError(f"a pair takes two readable pictures, and {study.data} gave one")
    yield cover, first


def paintings(study: Study) -> Iterator[tuple[str, Style]]:
    """Each painting of `study.styles` in turn, without end."""
    assert study.styles is not None
    folder = replace(study, data=study.styles, limit=None)
    while True:
        yield from ((name, Style(load(pixels))) for name, pixels in samples(folder))


def backgrounds(study: Study) -> list[Pixels]:
    """Some of `study.backgrounds`, small enough to be held together."""
    if study.backgrounds is None:
        return []
    folder = replace(study, data=study.backgrounds, limit=MOST_BACKGROUNDS)
    return [shrink_to(p, BACKGROUND_SIDE) for _, p in samples(folder)]


def generator(study: Study, picture: str, purpose: object) -> np.random.Generator:
    """Every method meets the same draws, whichever other pictures and conditions are run."""
    return np.random.default_rng([study.seed, zlib.crc32(ascii((picture, purpose)).encode())])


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
