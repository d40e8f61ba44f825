"""The picture that every job takes and returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PIL import Image

from underprint.arrays import Pixels
from underprint.files import write_whole
from underprint.forks import delaying_forks
from underprint.pictures.colour import profile_in_force
from underprint.pictures.metadata import Metadata
from underprint.pictures.parts import Part
from underprint.pictures.samples import join_alpha


@dataclass(frozen=True)
class Guard:
    """What a saved file must preserve for the payload in a picture to survive.

    A `lossless` guard refuses lossy formats and any file that decodes to other pixels. `check` is
    given the decoded file before anything is written, and raises InputError to refuse it.
    `jpeg` is a JPEG file known to hold the payload, and the only one that will be written. Unless
    the guard is also `lossless`, the pixels alone do not hold it, and no other format will do.
    """

    lossless: bool
    check: Callable[[Picture], None] | None = None
    jpeg: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Saved:
    """An encoded picture, which has been decoded again and checked."""

    data: bytes = field(repr=False)
    notes: tuple[str, ...]
    """The picture's, and then what this format could not keep."""
    report: Mapping[str, Any]
    """The picture's, with the `psnr` of a stamp as this file shows it."""
    manifest: bytes | None = field(default=None, repr=False)
    """The Content Credentials that were signed into it."""


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """An upright 8-bit picture, with what is known about it."""

    colour: Pixels
    """H×W×1 (grey) or H×W×3 (RGB), contiguous."""
    alpha: Pixels | None = None
    """H×W, not premultiplied."""
    metadata: Metadata = field(default_factory=Metadata)
    source: bytes | None = None
    """The encoded file that these pixels came from."""
    notes: tuple[str, ...] = ()
    """What its user should be told, such as a conversion that lost something."""
    report: Mapping[str, Any] = field(default_factory=dict)
    """Figures from the job that made it."""
    guard: Guard | None = None
    original: Picture | None = None
    """What this is a slight retouch of. A file of it keeps that one's depth, inks and coding."""
    dropped: frozenset[Part] = frozenset()
    """What its job left out of the file that it came from, without being asked to."""
    finishes: tuple[Callable[[Saved, str], Saved], ...] = ()
    """What each file of it goes through last, with its format, such as being signed."""

    def __repr__(self) -> str:
        height, width = self.colour.shape[:2]
        mode = ("grey" if self.is_grey else "RGB") + ("" if self.alpha is None else " with alpha")
        return f"<Picture {width}×{height} {mode}>"

    @property
    def is_grey(self) -> bool:
        return self.colour.shape[2] == 1

    @property
    def is_opaque(self) -> bool:
        """Whether every pixel is opaque, with or without an alpha channel."""
        return self.alpha is None or bool(self.alpha.min() == 255)

    @property
    def rgb(self) -> Pixels:
        """H×W×3, without alpha. Shares memory with `colour` unless the picture is grey."""
        return self.colour.repeat(3, axis=2) if self.is_grey else self.colour

    @property
    def pixels(self) -> Pixels:
        """H×W, H×W×3 or H×W×4. A copy, so that editing it cannot damage the payload."""
        if self.alpha is not None:
            return join_alpha(self.rgb, self.alpha)
        return (self.colour[..., 0] if self.is_grey else self.colour).copy()

    @property
    def samples(self) -> Pixels:
        """H×W×C as files store it: grey or RGB, then alpha if there is any."""
        return self.colour if self.alpha is None else join_alpha(self.colour, self.alpha)

    def with_colour(
        self,
        colour: Pixels,
        *,
        guard: Guard | None = None,
        notes: Iterable[str] = (),
        report: Mapping[str, Any] | None = None,
    ) -> Picture:
        """New pixels under the same alpha and metadata. `notes` follow the present ones."""
        metadata = self.metadata
        if colour.shape[2] != self.colour.shape[2]:
            metadata = replace(metadata, profile=None)  # a profile is for grey or for RGB
        return Picture(
            np.ascontiguousarray(colour),
            self.alpha,
            metadata,
            notes=(*self.notes, *notes),
            report=report or {},
            guard=guard,
            dropped=self.dropped,
        )

    def to_pil(self) -> Image.Image:
        """An L, LA, RGB or RGBA image. Pillow's own `save` knows nothing of the payload."""
        samples = self.samples
        image = Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
        if profile := profile_in_force(self.metadata):
            image.info["icc_profile"] = profile
        if self.metadata.dpi:
            image.info["dpi"] = self.metadata.dpi
        return image

    @delaying_forks()
    def export(self, format: str, *, quality: int | None = None) -> Saved:
        """A PNG, JPEG, WebP, AVIF, HEIC, TIFF or BMP file, or InputError if it loses the payload.

        `quality`, from 1 to 100, overrides the one chosen for a lossy format.
        """
        from underprint.pictures.formats import canonical
        from underprint.pictures.writing import export

        saved = export(self, format, quality)
        for finish in self.finishes:
            saved = finish(saved, canonical(format))
        return saved

    def encode(self, format: str, *, quality: int | None = None) -> bytes:
        """Only the bytes of `export`."""
        return self.export(format, quality=quality).data

    @delaying_forks()
    def save(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = True,
        quality: int | None = None,
        private: bool = False,
    ) -> Saved:
        """Export in the format that `path` ends in, then write the file whole or not at all.

        It refuses to replace the file that the picture came from with one that holds less.
        """
        from underprint.pictures.formats import format_of
        from underprint.pictures.output import check_only_copy

        check_only_copy(self, path)
        saved = self.export(format_of(path), quality=quality)
        write_whole(path, saved.data, force=overwrite, private=private)
        return saved
