"""The figures that need torch, on 8-bit pictures, for evaluation."""

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from underprint.arrays import Floats, Pixels
from underprint.errors import InputError
from underprint.training.histogram import colour_histogram_distance
from underprint.training.lpips import feature_distance, lpips_features
from underprint.training.nets.inception import Inception

INCEPTION = "timm/inception_v3.tv_in1k"
MOST_PIXELS = 1 << 20  # for LPIPS, whose features take 500 bytes a pixel


def colour_distance(a: Pixels, b: Pixels) -> float:
    return colour_histogram_distance(_as_batch(a), _as_batch(b)).item()


class Lpips:
    """In two halves, so that an original's features serve every comparison with it."""

    def __init__(self) -> None:
        try:
            lpips_features(torch.zeros(1, 3, 1, 1, device=_device()), levels=1)
        except InputError as error:
            raise _unfetched("lpips", "timm/vgg16.tv_in1k") from error

    def features(self, pixels: Pixels) -> list[Tensor]:
        picture = _as_batch(pixels)
        if (shrink := (MOST_PIXELS / picture[0, 0].numel()) ** 0.5) < 1:
            picture = F.interpolate(picture, scale_factor=shrink, mode="bilinear", antialias=True)
        return lpips_features(picture)

    def distance(self, a: list[Tensor], b: list[Tensor]) -> float:
        return feature_distance(a, b).item()


class InceptionFeatures:
    def __init__(self) -> None:
        from huggingface_hub import hf_hub_download

        try:
            weights = load_file(hf_hub_download(INCEPTION, "model.safetensors"), str(_device()))
        except OSError as error:
            raise _unfetched("fidtv", INCEPTION) from error
        self._network = Inception(weights)

    def __call__(self, pixels: Pixels) -> Floats:
        return self._network(_as_batch(pixels))[0].cpu().numpy()


def _as_batch(pixels: Pixels) -> Tensor:
    """With the channels last in memory, where convolutions are quickest."""
    return torch.tensor(pixels, device=_device())[None].permute(0, 3, 1, 2) / 255


def _device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _unfetched(figure: str, repository: str) -> InputError:
    return InputError(
        f"{figure} needs {repository} from the Hugging Face hub, and cannot fetch it; "
        f"connect once, or leave {figure} out of --figures"
    )
