"""Random crops from folders of pictures."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from underprint.arrays import Pixels
from underprint.errors import InputError
from underprint.pictures import load
from underprint.pictures.folders import files_under

MAX_SHORT_SIDE = 1024
MEMORY = 2 << 30

log = logging.getLogger(__name__)


class Crops:
    """Draws flipped, rescaled crops, every picture being equally likely.

    Pictures are kept decoded until they fill `memory` bytes; the rest are read when drawn.
    """

    def __init__(
        self, folders: Sequence[Path], styles: Sequence[Path] = (), memory: int = MEMORY
    ) -> None:
        self._listings = [(folder, files_under(folder)) for folder in folders]
        self._paths = [path for _, paths in self._listings for path in paths]
        self._kept: dict[Path, Pixels] = {}
        self._unreadable: set[Path] = set()
        self._paintings = Crops(styles, memory=memory // 4) if styles else None
        for path in self._paths:
            if (picture := self._read(path)) is not None:
                self._kept[path] = picture
                memory -= picture.nbytes
                if memory <= 0:
                    break
        for folder, paths in self._listings:
            if self._unreadable.issuperset(paths):
                raise InputError(f"{folder} holds no readable picture; name a folder of photos")

    @property
    def paintings(self) -> "Crops":
        """The second set of pictures, for tasks that need styles."""
        if self._paintings is None:
            raise InputError("this recipe also needs paintings; name their folder with --styles")
        return self._paintings

    @paintings.setter
    def paintings(self, crops: "Crops") -> None:
        self._paintings = crops

    def describe(self) -> list[dict[str, Any]]:
        """Each folder's own name, without its path, and its number of pictures."""
        folders = [
            {"folder": folder.resolve().name, "pictures": len(set(paths) - self._unreadable)}
            for folder, paths in self._listings
        ]
        return folders + (self._paintings.describe() if self._paintings else [])

    def draw(
        self,
        rng: np.random.Generator,
        count: int,
        size: int,
        span: tuple[float, float] | None = None,
    ) -> torch.Tensor:
        """Crops as (count, 3, size, size) in [0, 1].

        `span` bounds the share of the picture's short side that a crop shows; without it,
        pictures keep their scale.
        """
        crops = np.stack([_crop(self._pick(rng), rng, size, span) for _ in range(count)])
        return torch.from_numpy(crops).permute(0, 3, 1, 2).float() / 255

    def _pick(self, rng: np.random.Generator) -> Pixels:
        while True:
            path = self._paths[rng.integers(len(self._paths))]
            picture = self._kept[path] if path in self._kept else self._read(path)
            if picture is not None:
                return picture

    def _read(self, path: Path) -> Pixels | None:
        if path in self._unreadable:
            return None
        try:
            picture = load(path).rgb
        except InputError as error:
            log.warning("skipped %s", error)
            self._unreadable.add(path)
            return None
        scale = MAX_SHORT_SIDE / min(picture.shape[:2])
        if scale >= 1:
            return picture
        return np.asarray(cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA), np.uint8)


def _crop(
    picture: Pixels, rng: np.random.Generator, size: int, span: tuple[float, float] | None
) -> np.ndarray:
    short = min(picture.shape[:2])
    side = min(short, size if span is None else max(1, round(short * rng.uniform(*span))))
    top, left = (rng.integers(extent - side + 1) for extent in picture.shape[:2])
    crop: np.ndarray = picture[top : top + side, left : left + side]
    if side != size:
        method = cv2.INTER_AREA if side > size else cv2.INTER_CUBIC
        crop = cv2.resize(crop, (size, size), interpolation=method)
    return crop[:, ::-1] if rng.random() < 0.5 else crop
