"""Butteraugli and SSIMULACRA 2: the two figures that follow the eye on a faint mark."""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from underprint.arrays import Pixels
from underprint.errors import InputError

_BUTTERAUGLI = "butteraugli_main"


def butteraugli(a: Pixels, b: Pixels) -> float:
    """The 3-norm of libjxl's Butteraugli map of `b` against `a`. Lower is better."""
    with _as_files(a, b) as paths:
        done = subprocess.run(
            [_BUTTERAUGLI, *paths, "--pnorm", "3"], capture_output=True, text=True, check=False
        )
    if done.returncode or not (norm := re.search(r"3-norm: (\S+)", done.stdout)):
        cause = done.stderr.strip() or f"status {done.returncode}"
        raise InputError(f"{_BUTTERAUGLI} failed on a {a.shape[1]}×{a.shape[0]} picture: {cause}")
    return float(norm[1])


def ssimulacra2(a: Pixels, b: Pixels) -> float:
    """The SSIMULACRA 2 score of `b` against `a`: 100 for a copy, and 90 for visually lossless."""
    from ssimulacra2 import compute_ssimulacra2

    with _as_files(a, b) as paths:
        return float(compute_ssimulacra2(*paths))


@contextmanager
def _as_files(*pictures: Pixels) -> Iterator[list[Path]]:
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.ppm") for index in range(len(pictures))]
        for path, pixels in zip(paths, pictures, strict=True):
            Image.fromarray(pixels).save(path)
        yield paths


@dataclass(frozen=True)
class Visibility:
    metric: Callable[[Pixels, Pixels], float]
    nine_in_ten: float
    """The quantile that nine pictures in ten are at least as good as."""
    installed: Callable[[], object]
    needs: str


VISIBILITY = {
    "butteraugli": Visibility(
        butteraugli,
        0.9,
        lambda: shutil.which(_BUTTERAUGLI),
        f"libjxl's {_BUTTERAUGLI} program, which Debian has in libjxl-devtools",
    ),
    "ssimulacra2": Visibility(
        ssimulacra2,
        0.1,
        lambda: find_spec("ssimulacra2"),
        "the ssimulacra2 package, which is in the train extra",
    ),
}
