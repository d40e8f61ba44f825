"""Random crops from folders of pictures."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image

from underprint.arrays import Pixels


class Crops:
    """Draws flipped, rescaled crops; each folder is equally likely per picture."""

    def __init__(self, folders: Sequence[Path]) -> None:
        paths = sorted(p for folder in folders for p in folder.rglob("*") if p.is_file())
        self.pictures: list[Pixels] = [np.asarray(Image.open(p).convert("RGB")) for p in paths]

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
        crops = np.stack([self._crop(rng, size, span) for _ in range(count)])
        return torch.from_numpy(crops).permute(0, 3, 1, 2).float() / 255

    def _crop(
        self, rng: np.random.Generator, size: int, span: tuple[float, float] | None
    ) -> Pixels:
        picture = self.pictures[rng.integers(len(self.pictures))]
        short = min(picture.shape[:2])
        side = min(short, size if span is None else max(1, round(short * rng.uniform(*span))))
        top, left = (rng.integers(extent - side + 1) for extent in picture.shape[:2])
        crop = picture[top : top + side, left : left + side]
        if side != size:
            method = cv2.INTER_AREA if side > size else cv2.INTER_CUBIC
            crop = cv2.resize(crop, (size, size), interpolation=method)
        return crop[:, ::-1] if rng.random() < 0.5 else crop
