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
from underprint.pictures.metadata import Metadata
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
        )

    def to_pil(self) -> Image.Image:
        """An L, LA, RGB or RGBA image. Pillow's own `save` knows nothing of the payload."""
        samples = self.samples
        image = Image.fromarray(samples[..., 0] if samples.shape[2] == 1 else samples)
        if self.metadata.profile:
            image.info["icc_profile"] = self.metadata.profile
        if self.metadata.dpi:
            image.info["dpi"] = self.metadata.dpi
        return image

    def encode(self, format: str) -> bytes:
        """A PNG, WebP, TIFF, BMP or JPEG file, or InputError if that would lose the payload."""
        from underprint.pictures.writing import encode

        return encode(self, format)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
        """Encode in the format that `path` ends in, then write the file whole or not at all."""
        from underprint.pictures.writing import format_of

        write_whole(path, self.encode(format_of(path)), force=overwrite)
