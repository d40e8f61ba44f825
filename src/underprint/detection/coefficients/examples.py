"""A clean JPEG and carriers made of it, with the kind of each."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from underprint.arrays import Pixels
from underprint.detection.coefficients import embedders
from underprint.detection.coefficients.covers import any_cover
from underprint.detection.coefficients.quantised import Quantised

KINDS = "jpeg_swaps", "jpeg_replacement", "jpeg_shrinkage", "jpeg_plus_minus_one"
_SHARES = np.array([0.3, 0.2, 0.36, 0.14])
_FEWEST_VALUES = 300


def examples(scenes: Sequence[Pixels], rng: Generator) -> Iterator[tuple[Quantised, int]]:
    """The cover, with 0, and two carriers, each with its place in KINDS counted from 1."""
    cover, is_thrifty = any_cover(scenes, rng)
    while cover.non_zero < _FEWEST_VALUES:
        cover, is_thrifty = any_cover(scenes, rng)
    yield cover, 0
    # Such an encoder's own work is too like shrinkage, and the doubt should favour the cover.
    shares = _SHARES * (1, 1, 0.15 if is_thrifty else 1, 1)
    for kind in rng.choice(len(KINDS), 2, replace=False, p=shares / shares.sum()):
        carrier = Quantised([plane.copy() for plane in cover.planes], cover.steps)
        _embed(carrier, KINDS[kind], rng)
        yield carrier, int(kind) + 1


def _embed(jpeg: Quantised, kind: str, rng: Generator) -> None:
    def between(least: float, most: float) -> float:
        return float(least * (most / least) ** rng.random())

    some = Quantised(jpeg.planes[:1], jpeg.steps) if rng.random() < 0.5 else jpeg
    way = rng.random()
    if kind == "jpeg_swaps":
        embedders.steghide(jpeg, between(0.15, 1), rng)
    elif kind == "jpeg_shrinkage":
        embedders.nsf5(some, between(0.25, 0.6 if way < 0.8 else 1), rng)
    elif kind == "jpeg_plus_minus_one":
        embedders.uerd(some, between(0.3, 3), rng)
    elif way < 0.55:
        embedders.outguess(jpeg, between(0.15, 1), rng)
    elif way < 0.7:
        embedders.sequential_jsteg(some, between(0.05, 1), rng)
    else:
        embedders.jsteg(some, between(0.08, 1), rng, by_magnitude=way > 0.88)
