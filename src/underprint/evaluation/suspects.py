"""What steganalysis is tried on: pairs of an innocent picture and its carrier."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from underprint.arrays import Pixels
from underprint.coding.envelope import OVERHEAD
from underprint.detection import simulations
from underprint.errors import InputError
from underprint.evaluation.contenders import Contender, contenders
from underprint.evaluation.study import Study, select
from underprint.hiding import DEFAULT_METHOD, HidingMethod, Secret, hiding_method
from underprint.hiding import hiding_method_names as method_names
from underprint.hiding.jpeg.in_place import InPlace
from underprint.hiding.jpeg.resavable import Resavable
from underprint.models import load_model
from underprint.pictures import Picture, load
from underprint.styling import Style, add_grain, grain_size

RATES = (0.02, 0.05, 0.1, 0.2, 0.4, 1.0)  # bits per sample
CONTROL = "matching-0.4"
_PAINTED = ("grain", "grain-control", "stylestega", "stylestega-null")
_JPEG_SHARE, _SURVIVED_QUALITY = 0.5, 75
_PASSWORD = "evaluation"  # the grain takes no secret without one


@dataclass(frozen=True)
class Scene:
    """What every case starts from."""

    cover: Picture
    secret: Pixels
    style: Style | None

    @cached_property
    def painted(self) -> Picture:
        assert self.style is not None
        return self.style.paint(self.cover)


Case = Callable[[Scene, np.random.Generator], tuple[Picture, Picture]]


def cases(study: Study) -> dict[str, Case]:
    """Those that `--only` and `--method` name, or without either, `coded` and the grain."""
    known = _catalogue()
    usable = [name for name in known if study.styles or name not in _PAINTED]
    names = select(study.conditions, known, "case") if study.conditions else []
    chosen = {name: known[name] for name in names}
    if study.methods or study.weights or not chosen:
        every = [name for name in method_names() if name in usable]
        for contender in contenders(study, method_names(), [DEFAULT_METHOD], every):
            hiding_method(contender.method, contender.weights)
            chosen |= _cases_of(contender, painted=study.styles is not None)
    if study.styles is None and any(name.split()[0] in _PAINTED for name in chosen):
        raise InputError("the grain and stylestega need paintings; name a folder with --styles")
    return {CONTROL: known[CONTROL], **chosen}


def _catalogue() -> dict[str, Case]:
    known: dict[str, Case] = {
        "replacement-0.25": partial(_simulated, simulations.lsb_replacement, 0.25),
        "sequential-0.25": partial(_simulated, simulations.lsb_sequential, 0.25),
        **{f"matching-{r:g}": partial(_simulated, simulations.lsb_matching, r) for r in RATES},
        **{f"coded-{rate:g}": partial(_coded, rate) for rate in RATES},
        "jpeg": lambda scene, rng: _in_jpeg(InPlace(), scene, rng),
        "survive-jpeg": lambda scene, rng: _in_jpeg(Resavable(_SURVIVED_QUALITY), scene, rng),
    }
    for name in method_names():
        known |= _cases_of(Contender(name, name), painted=True)
    return known


def _cases_of(contender: Contender, *, painted: bool) -> dict[str, Case]:
    if contender.method == "stylestega":
        null = contender.label.replace("stylestega", "stylestega-null", 1)
        return {
            contender.label: partial(_against_painted, contender),
            null: partial(_against_null, contender),
        }
    found: dict[str, Case] = {contender.label: partial(_against_cover, contender)}
    if painted and contender.method == DEFAULT_METHOD:
        found |= {"grain": _grain, "grain-control": _grain_control}
    return found


def _simulated(
    embed: Callable[[Pixels, float, np.random.Generator], Pixels],
    rate: float,
    scene: Scene,
    rng: np.random.Generator,
) -> tuple[Picture, Picture]:
    return scene.cover, Picture(embed(scene.cover.colour, rate, rng))


def _coded(rate: float, scene: Scene, rng: np.random.Generator) -> tuple[Picture, Picture]:
    data = rng.bytes(max(1, round(rate * scene.cover.colour.size / 8) - OVERHEAD))
    return scene.cover, hiding_method(DEFAULT_METHOD).hide(scene.cover, Secret(data), None)


def _in_jpeg(
    method: HidingMethod, scene: Scene, rng: np.random.Generator
) -> tuple[Picture, Picture]:
    """A share of its capacity, in the cover as Underprint saves it to JPEG."""
    cover = load(scene.cover.encode("jpeg"))
    data = rng.bytes(max(1, int(_JPEG_SHARE * method.capacity(cover))))
    return cover, load(method.hide(cover, Secret(data), None).encode("jpeg"))


def _hidden(
    contender: Contender, cover: Picture, secret: Pixels, style: Style | None = None
) -> Picture:
    method = hiding_method(contender.method, contender.weights, style)
    password = _PASSWORD if style and method.encrypts else None
    return method.hide(cover, Secret(kind="picture", picture=load(secret)), password)


def _against_cover(contender: Contender, scene: Scene, _: object) -> tuple[Picture, Picture]:
    return scene.cover, _hidden(contender, scene.cover, scene.secret)


def _against_painted(contender: Contender, scene: Scene, _: object) -> tuple[Picture, Picture]:
    """Its own stylizer on the cover, without grain."""
    assert scene.style is not None
    model = load_model(contender.method, contender.weights)
    has_own = "paint.onnx" in model.card.files
    plain = scene.style.paint(scene.cover, model) if has_own else scene.painted
    return plain, _hidden(contender, scene.cover, scene.secret, scene.style)


def _against_null(contender: Contender, scene: Scene, _: object) -> tuple[Picture, Picture]:
    """The paper's innocent picture is one that hides black."""
    hide = partial(_hidden, contender, scene.cover, style=scene.style)
    return hide(np.zeros_like(scene.secret)), hide(scene.secret)


def _grain(scene: Scene, rng: np.random.Generator) -> tuple[Picture, Picture]:
    """Against what `stylize` makes of the same cover and painting."""
    coded = Contender(DEFAULT_METHOD, DEFAULT_METHOD)
    return _grain_control(scene, rng)[1], _hidden(coded, scene.cover, scene.secret, scene.style)


def _grain_control(scene: Scene, rng: np.random.Generator) -> tuple[Picture, Picture]:
    """Grain against none: a signal of the same size, on the same pictures, that is really there."""
    return scene.painted, add_grain(scene.painted, rng.bytes(grain_size(scene.painted)))
