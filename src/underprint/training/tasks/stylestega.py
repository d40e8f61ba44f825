"""StyleStegaNet's stages. The first trains the codec alone, which is also HiNet."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional as F

from underprint.models import SHIPPED, load_model
from underprint.training.data import Crops
from underprint.training.lpips import lpips
from underprint.training.nets.coupling import Codec
from underprint.training.nets.haar import haar, with_colour_detail
from underprint.training.nets.restormer import Restormer
from underprint.training.nets.stylestega import Receiver, Sender, saved
from underprint.training.recipe import Recipe
from underprint.training.tasks import Export, Task, build_task, picture_traits

Terms = dict[str, Tensor]

STAGES = (2, 3, "joint")
ABLATIONS = (None, "context-refiner", "no-refiner", "no-hf", "late-refinement")
RESTORER_SHARE = 0.4  # of the rate, in stage 3
# Attention sees a whole tile, so no margin is exact; with this one no seam shows.
RESTORMER_REACH = 24


class CodecTask(Task):
    """Stage 1. `weights` has one entry for each term of the loss, and one for LPIPS within them."""

    def __init__(
        self,
        codec: dict[str, Any],
        crop: int,
        weights: dict[str, float],
        span: tuple[float, float] | None = None,
        latent: float = 1.0,
    ) -> None:
        super().__init__()
        self.crop, self.span, self.weights = crop, span, weights
        self.sender = Sender(Codec(**codec))
        self.receiver = Receiver(self.sender.codec, latent)

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        return {name: crops.draw(rng, count, self.crop, self.span) for name in ("cover", "secret")}

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        cover, secret = batch["cover"], batch["secret"]
        stego = self.sender(cover, secret)
        found = self.receiver(stego)
        terms = _hiding_terms(stego, cover) | {"secret": self._distance(found, secret)}
        return self._result(terms, cover=(stego, cover), secret=(found, secret))

    def exports(self) -> dict[str, Export]:
        cover, secret = torch.rand(2, 1, 3, 32, 32)
        return {
            "hide": Export(self.sender, {"cover": cover, "secret": secret}),
            "reveal": Export(self.receiver, {"stego": cover}),
        }

    def traits(self) -> dict[str, Any]:
        return picture_traits(self.receiver, self.sender.codec.multiple, self.sender.codec.reach)

    def _distance(self, ours: Tensor, target: Tensor) -> Tensor:
        weight = self.weights["lpips"]
        return F.l1_loss(ours, target) + (weight * lpips(ours, target) if weight else 0)

    def _result(self, terms: Terms, **pairs: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        result = {"loss": torch.stack([self.weights[k] * v for k, v in terms.items()]).sum()}
        for name, (ours, target) in pairs.items():
            errors = (ours.clamp(0, 1) - target).detach().square().mean((1, 2, 3))
            result[f"{name}_psnr"] = -10 * errors.clamp_min(1e-8).log10().mean()
        return result


class StyleStegaTask(CodecTask):
    """Stage 2 trains the restorer (RevStego), 3 the refiner too, and "joint" the codec as well.

    `stylizer` is the folder of a model to use in place of the shipped one. With `passes_detail`
    the cover is painted, and the stego's finest colour bands go round the stylizer. `reach` is as
    for `PairTask`.
    """

    def __init__(
        self,
        stage: int | str,
        restorer: dict[str, Any],
        refiner: dict[str, Any],
        passes_detail: bool = False,
        ablation: str | None = None,
        stylizer: str | None = None,
        reach: int | None = None,
        **first_stage: Any,
    ) -> None:
        super().__init__(**first_stage)
        for name, value, known in (("stage", stage, STAGES), ("ablation", ablation, ABLATIONS)):
            if value not in known:
                raise ValueError(f"{name} must be one of {', '.join(str(k) for k in known if k)}")
        self.stage, self.ablation, self.own_stylizer = stage, ablation, stylizer is not None
        self.reach = reach
        self.painter = _frozen_stylizer(None if stylizer is None else Path(stylizer))
        self.sender.requires_grad_(stage == "joint")
        self.receiver.passes_detail = passes_detail
        self.receiver.restorer = Restormer(**restorer)
        if stage != 2 and ablation != "no-refiner":
            self.receiver.refiner = Restormer(
                **refiner, pictures=1 + (ablation == "context-refiner")
            )
        if ablation == "no-hf":
            self.weights = self.weights | {"restore_detail": 0, "secret_detail": 0}

    def parameter_groups(self) -> list[dict[str, Any]]:
        if self.stage != 3:
            return super().parameter_groups()
        shares = (self.receiver.restorer, RESTORER_SHARE), (self.receiver.refiner, 1)
        return [{"params": list(n.parameters()), "share": share} for n, share in shares if n]

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        batch = super().draw(crops, rng, count)
        return batch | {
            "painting": crops.paintings.draw(rng, count, self.crop, (0.3, 0.8)),
            "strokes": self.painter.strokes(batch["cover"], rng),
        }

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        cover, secret, receiver = batch["cover"], batch["secret"], self.receiver
        stego = self.sender.codec(cover, secret)[0]
        restored = receiver.restore(self._sent(stego, cover, batch["painting"], batch["strokes"]))
        terms = {
            "restore": self._distance(restored, stego.detach()),
            "restore_detail": _detail_distance(restored, stego.detach()),
        }
        pairs = {"cover": (stego, cover), "restored": (restored, stego)}
        if self.stage == 2:
            with torch.no_grad():
                found = receiver.decode(restored)
            return self._result(terms, **pairs, secret=(found, secret))

        found = receiver.decode(restored)
        if self.ablation != "late-refinement":
            found = receiver.refine(found, restored)
        elif progress >= 0.5:  # the refiner learns alone, after the rest has learned without it
            found, terms = receiver.refine(found.detach(), restored.detach()), {}
        if self.stage == "joint" and terms:
            terms |= _hiding_terms(stego, cover)
        terms["secret"] = self._distance(found, secret)
        terms["secret_detail"] = _detail_distance(found, secret)
        return self._result(terms, **pairs, secret=(found, secret))

    def exports(self) -> dict[str, Export]:
        exports = super().exports()
        if self.receiver.passes_detail:
            exports["hide"].inputs["painted"] = torch.rand(1, 3, 32, 32)
        return exports | (self.painter.exports() if self.own_stylizer else {})

    def traits(self) -> dict[str, Any]:
        networks = [n for n in (self.receiver.restorer, self.receiver.refiner) if n is not None]
        reach = self.reach or self.sender.codec.reach + RESTORMER_REACH
        return {
            **picture_traits(self.receiver, max(n.multiple for n in networks), reach),
            "passes_detail": self.receiver.passes_detail,
            **(self.painter.traits() if self.own_stylizer else {}),
        }

    def _sent(self, stego: Tensor, cover: Tensor, painting: Tensor, strokes: Tensor) -> Tensor:
        passes = self.receiver.passes_detail
        painted = self.painter.stylizer((cover if passes else stego) + strokes, painting).float()
        return saved(with_colour_detail(painted.clamp(0, 1), stego) if passes else painted, passes)


def _hiding_terms(stego: Tensor, cover: Tensor) -> Terms:
    return {"hide": F.l1_loss(stego, cover), "low": haar(stego - cover)[:, :3].abs().mean()}


def _detail_distance(ours: Tensor, target: Tensor) -> Tensor:
    return haar(ours - target)[:, 3:].abs().mean()


def _frozen_stylizer(folder: Path | None) -> Any:
    """A stylizer's task, rebuilt from its card with the weights in its ONNX file."""
    task: Any = build_task(Recipe(**load_model("stylizer", folder).card.recipe))
    graph = onnx.load((folder or SHIPPED / "stylizer") / "paint.onnx").graph
    weights = {w.name: torch.tensor(onnx.numpy_helper.to_array(w)) for w in graph.initializer}
    task.stylizer.load_state_dict({name: weights[name] for name in task.stylizer.state_dict()})
    return task.requires_grad_(False)
