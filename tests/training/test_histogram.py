import numpy as np
import pytest
import torch

from underprint.training.histogram import colour_histogram_distance


def as_defined(picture, bins):
    rgb = picture.double().numpy().reshape(3, -1)
    centres = np.linspace(-3, 3, bins)
    planes = []
    for own, others in ((0, (1, 2)), (1, (0, 2)), (2, (0, 1))):
        u, v = (np.log((rgb[own] + 1e-6) / (rgb[other] + 1e-6))[:, None] for other in others)
        u, v = (1 / (1 + ((ratio - centres) / 0.02) ** 2) for ratio in (u, v))
        planes.append(np.einsum("p,pi,pj->ij", np.linalg.norm(rgb, axis=0), u, v))
    return np.array(planes) / np.sum(planes)


def test_it_matches_the_definition():
    a, b = torch.rand(2, 2, 3, 16, 16, generator=torch.Generator().manual_seed(0))
    gaps = [as_defined(x, 32) ** 0.5 - as_defined(y, 32) ** 0.5 for x, y in zip(a, b, strict=True)]
    expected = np.mean([np.sqrt((gap**2).sum() / 2) for gap in gaps])
    assert colour_histogram_distance(a, b, 16, 32).item() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("level", [0.0, 0.5, 1.0])
def test_equal_pictures_are_at_zero_with_a_finite_gradient(level):
    picture = torch.full((1, 3, 8, 8), level, requires_grad=True)
    distance = colour_histogram_distance(picture, picture.detach(), 8, 16)
    distance.backward()
    assert distance == 0
    assert picture.grad.isfinite().all()
