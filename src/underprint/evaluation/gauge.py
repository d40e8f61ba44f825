"""Taking the figures that a study asks for, without doing any costly step twice."""

import logging
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.channels.edits import resize
from underprint.errors import InputError
from underprint.evaluation.metrics import METRICS, flip, frechet_distance
from underprint.evaluation.protocols import require
from underprint.evaluation.results import Row
from underprint.evaluation.study import Study
from underprint.evaluation.visibility import VISIBILITY

DEFINITIONS = {
    "psnr": "PSNR is in dB over all 8-bit RGB samples. Exact copies are left out of its mean.",
    "ssim": "SSIM has an 11×11 Gaussian window of σ 1.5 and no padding, in each RGB channel.",
    "apd": "APD is the mean absolute difference, in grey levels.",
    "rmse": "RMSE is the root mean squared difference, in grey levels.",
    "flip": "FLIP is the mean of flip-evaluator's error map, at its defaults.",
    "colorhisto": "ColorHisto is the Hellinger distance between log-chroma histograms at 128×128.",
    "butteraugli": "Butteraugli is the 3-norm of libjxl's map. Lower is better, and nine pictures "
    "in ten are at or under its 9 in 10.",
    "ssimulacra2": "SSIMULACRA 2 is the ssimulacra2 package's. Higher is better, 90 is visually "
    "lossless, and nine pictures in ten are at or over its 9 in 10.",
    "lpips": "LPIPS is version 0.1 on VGG-16, which cannot be compared with figures on AlexNet.",
    "fidtv": "FID-tv is the Fréchet distance on torchvision's Inception-v3, not on the 2015 "
    "weights of published FIDs. It is biased upwards on small sets.",
}
DOWNLOADED = ("lpips", "fidtv")  # they are slow too, so they are taken only when asked for
_USUAL = tuple(name for name in DEFINITIONS if name not in (*DOWNLOADED, *VISIBILITY))

log = logging.getLogger(__name__)


@dataclass
class Original:
    """A picture that others are compared with, and its features once they are needed."""

    pixels: Pixels
    vgg: Any = None
    inception: Floats | None = None


class Gauge:
    def __init__(self, study: Study, default: Sequence[str] = _USUAL) -> None:
        asked = {*(study.figures or default), "psnr"}
        if unknown := asked - {"all", *DEFINITIONS}:
            known = ", ".join(DEFINITIONS)
            raise InputError(f"no figure is called {min(unknown)!r}; use all, or some of {known}")
        self.names = [name for name in DEFINITIONS if asked & {name, "all"}]
        self._missing = [n for n in self.names if n in VISIBILITY and not VISIBILITY[n].installed()]
        for name in self._missing:
            if name in study.figures:
                raise InputError(f"{name} needs {VISIBILITY[name].needs}; install that")
            log.warning("%s is not measured: it needs %s", name, VISIBILITY[name].needs)
            self.names.remove(name)
        self._visibility = {name: VISIBILITY[name] for name in self.names if name in VISIBILITY}
        self._lpips_limit = study.lpips_limit
        self._features: dict[Hashable, list[tuple[Floats, Floats]]] = defaultdict(list)
        self._metrics = {name: METRICS[name] for name in self.names if name in METRICS}
        if "flip" in self.names:
            require("flip_evaluator")
            self._metrics["flip"] = flip
        if study.lpips_limit and "lpips" not in self.names:
            raise InputError("--lpips-limit needs lpips among the --figures; add it")
        self._lpips: Any = None
        self._inception: Any = None
        if {"colorhisto", *DOWNLOADED} & set(self.names):
            require("torch", "safetensors", "huggingface_hub")
            from underprint.training import perception

            if "colorhisto" in self.names:
                self._metrics["colorhisto"] = perception.colour_distance
            self._lpips = perception.Lpips() if "lpips" in self.names else None
            self._inception = perception.InceptionFeatures() if "fidtv" in self.names else None

    def compare(
        self,
        original: Original,
        changed: Pixels,
        index: int,
        group: Hashable,
        zooms: Mapping[str, float] | None = None,
    ) -> Row:
        """The figures of the study's picture number `index`, from 0. A `group` has one FID.

        Visibility is also taken with both pictures resized by each of the named `zooms`.
        """
        row = {name: metric(original.pixels, changed) for name, metric in self._metrics.items()}
        for name, figure in self._visibility.items():
            row[name] = figure.metric(original.pixels, changed)
            for shown, zoom in (zooms or {}).items():
                pair = resize(original.pixels, zoom), resize(changed, zoom)
                row[f"{name}_{shown}"] = figure.metric(*pair)
        if self._lpips and index < (self._lpips_limit or math.inf):
            original.vgg = original.vgg or self._lpips.features(original.pixels)
            row["lpips"] = self._lpips.distance(original.vgg, self._lpips.features(changed))
        if self._inception:
            if original.inception is None:
                original.inception = self._inception(original.pixels)
            assert original.inception is not None
            self._features[group].append((original.inception, self._inception(changed)))
        return row

    def means(self, rows: Sequence[Row], group: Hashable, prefix: str = "") -> Row:
        """Each figure over the rows that have it, under its name with `prefix`."""
        means = {}
        columns = dict.fromkeys(key for row in rows for key in row)
        for name in self.names:
            for key in (key for key in columns if f"{key}_".startswith(f"{prefix}{name}_")):
                values = [row[key] for row in rows if key in row]
                # One exact copy, with its infinite PSNR, must not stand for all the others.
                means[key] = fmean([value for value in values if value < math.inf] or values)
                if figure := self._visibility.get(name):
                    means[f"{key}_9in10"] = float(np.quantile(values, figure.nine_in_ten))
        if len(self._features[group]) > 1:
            means[f"{prefix}fidtv"] = frechet_distance(*np.stack(self._features[group], axis=1))
        return means

    def notes(self) -> list[str]:
        notes = [DEFINITIONS[name] for name in self.names]
        if self._lpips_limit:
            notes.append(f"LPIPS was taken on the first {self._lpips_limit} only.")
        notes += [f"Not measured: {n}, which needs {VISIBILITY[n].needs}." for n in self._missing]
        if left_out := [name for name in DEFINITIONS if name not in self.names + self._missing]:
            notes.append(f"Not measured: {', '.join(left_out)}. Name them with --figures.")
        return notes
