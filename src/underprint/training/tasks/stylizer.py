"""Training a stylizer's decoder against the statistics of its frozen encoder."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from underprint.styling.strokes import draw_strokes
from underprint.training import style_losses as losses
from underprint.training.data import Crops
from underprint.training.nets.adain import PlainStylizer, SteeredStylizer, adain, moments
from underprint.training.nets.vgg import Widths, distil, pretrained
from underprint.training.tasks import Export, Task

Span = tuple[float, float]


class AdainTask(Task):
    """The paper's decoder and loss. The encoder is taken from `teacher` before the first step."""

    network: Any = PlainStylizer
    takes_strokes = False
    distilled: Tensor

    def __init__(
        self,
        encoder: Widths,
        decoder: Widths,
        teacher: str,
        crop: int,
        span: Span,
        weights: dict[str, float],
        samples: int = 128,
    ) -> None:
        super().__init__()
        self.stylizer = self.network(encoder, decoder).to(memory_format=torch.channels_last)
        self.teacher, self.crop, self.span = teacher, crop, span
        self.weights, self.samples = weights, samples
        self.register_buffer("distilled", torch.tensor(False))

    def draw(self, crops: Crops, rng: np.random.Generator, count: int) -> dict[str, Tensor]:
        content = crops.draw(rng, count, self.crop, self.span)
        return {
            "content": content + self.strokes(content, rng),
            "painting": self._paintings(crops.paintings, rng, count),
        }

    def forward(self, progress: float, **batch: Tensor) -> dict[str, Tensor]:
        content, painting = batch["content"], batch["painting"]
        encoder = self.stylizer.encoder
        ours, theirs = encoder(content), encoder(painting)
        output = self.stylizer.decode(content, ours, painting, theirs)
        drawn = encoder(output.contiguous(memory_format=torch.channels_last))
        terms = self._terms([output, *drawn], [content, *ours], [painting, *theirs])
        loss = torch.stack([self.weights[name] * term for name, term in terms.items()]).sum()
        return {"loss": loss, **terms}

    def exports(self) -> dict[str, Export]:
        content, painting = torch.rand(2, 1, 3, 32, 32)
        inputs = {"content": content, "painting": painting}
        return {"paint": Export(self.stylizer, inputs)}

    def traits(self) -> dict[str, Any]:
        return {"strokes": self.takes_strokes}

    def strokes(self, pictures: Tensor, rng: np.random.Generator) -> Tensor:
        """What is added to pictures before this stylizer sees them."""
        if not self.takes_strokes:
            return torch.zeros_like(pictures)
        pixels = (255 * pictures).byte().permute(0, 2, 3, 1).contiguous().numpy()
        return torch.from_numpy(np.stack([draw_strokes(picture, rng) for picture in pixels]))

    def _paintings(self, paintings: Crops, rng: np.random.Generator, count: int) -> Tensor:
        return paintings.draw(rng, count, self.crop, self.span)

    def _terms(
        self, output: list[Tensor], content: list[Tensor], style: list[Tensor]
    ) -> dict[str, Tensor]:
        """Each list holds a picture, then its features from relu1_1 to relu4_1."""
        return {
            "content": F.mse_loss(output[4], adain(content[4], moments(style[4]))),
            "style": torch.stack([*map(losses.moment_distance, output[1:], style[1:])]).sum(),
        }

    def prepare(self, crops: Crops) -> None:
        if self.distilled:
            return
        rng = np.random.default_rng(0)  # every process must fit the same encoder
        sample = [
            part.draw(rng, self.samples // 2, 96, (0.2, 0.6)) for part in (crops, crops.paintings)
        ]
        distil(self.stylizer.encoder.cpu(), pretrained(self.teacher), torch.cat(sample))
        self.stylizer.to(self.distilled.device)
        self.distilled.fill_(True)


class SteeredTask(AdainTask):
    """The compact decoder, with losses that make up for its narrow encoder and small crops."""

    network = SteeredStylizer
    takes_strokes = True

    def _paintings(self, paintings: Crops, rng: np.random.Generator, count: int) -> Tensor:
        # The busiest of three crops, since bare canvas teaches no strokes.
        crops = paintings.draw(rng, 3 * count, self.crop * 4 // 3, (0.15, 0.4))
        change = (crops[..., 3::4, 3::4] - crops[..., :-3:4, :-3:4]).abs()
        busy = change.flatten(1).median(1).values.view(count, 3)
        varied = [_vary(crop, rng) for crop in crops[busy.argmax(1) + 3 * torch.arange(count)]]
        return torch.stack(varied).contiguous(memory_format=torch.channels_last)

    def _terms(
        self, output: list[Tensor], content: list[Tensor], style: list[Tensor]
    ) -> dict[str, Tensor]:
        tones = (F.avg_pool2d(x[0].mean(1, keepdim=True), 4) for x in (output, content))
        return {
            "content": losses.pattern_distance(output[4], content[4]),
            "edges": losses.pattern_distance(output[3], content[3]),
            "tones": losses.pattern_distance(*tones),
            "style": torch.stack([*map(losses.gram_distance, output[1:], style[1:])]).sum(),
            "strokes": torch.stack([*map(losses.stroke_distance, output[2:], style[2:])]).sum(),
            "palette": losses.palette_distance(output[0], style[0]),
            "fineness": losses.fineness_distance(output[0], style[0]),
        }


def _vary(painting: Tensor, rng: np.random.Generator) -> Tensor:
    """Turn and recolour a painting, so that a few dozen stand for many."""
    painting = painting.rot90(int(rng.integers(4)), (1, 2))
    if rng.random() < 0.4:
        painting = painting[rng.permutation(3).tolist()]
    mean, contrast = painting.mean(), rng.uniform(0.85, 1.35)
    return ((painting - mean) * contrast + mean + rng.uniform(-0.05, 0.1)).clamp(0, 1)
