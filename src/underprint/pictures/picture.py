"""The picture that every job takes and returns."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from underprint.arrays import Pixels
from underprint.files import write_whole
from underprint.pictures.metadata import Metadata


@dataclass(frozen=True)
class Guard:
    """What a saved file must preserve for the payload to survive."""

    lossless: bool
    check: Callable[[Picture], None] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    colour: Pixels
    alpha: Pixels | None = None
    metadata: Metadata = field(default_factory=Metadata)
    source: bytes | None = None
    notes: tuple[str, ...] = ()
    report: Mapping[str, Any] = field(default_factory=dict)
    guard: Guard | None = None

    @property
    def rgb(self) -> Pixels:
        return self.colour if self.colour.shape[2] == 3 else self.colour.repeat(3, axis=2)

    @property
    def pixels(self) -> Pixels:
        if self.alpha is not None:
            return np.dstack([self.rgb, self.alpha])
        return self.colour if self.colour.shape[2] == 3 else self.colour[..., 0]

    def with_colour(
        self,
        colour: Pixels,
        *,
        guard: Guard | None = None,
        notes: Iterable[str] = (),
        report: Mapping[str, Any] | None = None,
    ) -> Picture:
        return replace(
            self,
            colour=np.ascontiguousarray(colour),
            source=None,
            notes=(*self.notes, *notes),
            report=report or {},
            guard=guard,
        )

    def to_pil(self) -> Image.Image:
        if self.alpha is not None:
            return Image.fromarray(np.dstack([self.colour, self.alpha]))
        return Image.fromarray(self.pixels)

    def encode(self, format: str) -> bytes:
        import io

        from underprint.errors import InputError
        from underprint.pictures.reading import load

        format = {"jpg": "jpeg", "tif": "tiff"}.get(format.lower(), format.lower())
        if format == "jpeg" and self.guard and self.guard.lossless:
            raise InputError("JPEG would destroy the payload; save as PNG")
        file = io.BytesIO()
        self.to_pil().save(
            file, format, icc_profile=self.metadata.profile, lossless=True, exact=True,
            compress_level=1, **({"quality": 95, "subsampling": 0} if format == "jpeg" else {}),
        )  # fmt: skip
        if self.guard and self.guard.check:
            self.guard.check(load(file.getvalue()))
        return file.getvalue()

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
        write_whole(path, self.encode(Path(path).suffix[1:]), force=overwrite)
