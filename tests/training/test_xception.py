import numpy as np
import pytest
import torch

from underprint.models import load_model
from underprint.training.export import export_task
from underprint.training.nets.shortcut import (
    LinearShortcut,
    fit_by_brightness,
    round_by_brightness,
)
from underprint.training.recipe import load_recipe
from underprint.training.run import Run
from underprint.training.tasks import build_task
from underprint.training.tasks.picture import XceptionTask

SMALL_PAPER = ["settings.hide.widths=[4, 8, 8]", "settings.reveal.widths=[8, 8]"]


def batch(pixels, height, width, count=1):
    crops = np.stack([pixels[9 * i : 9 * i + height, 150 : 150 + width] for i in range(count)])
    return torch.from_numpy(crops).permute(0, 3, 1, 2) / 255


def colour(x):
    return x - x.mean(1, keepdim=True)


def test_the_paper_recipe_has_the_papers_sizes():
    with torch.device("meta"):
        task = build_task(load_recipe("xception-paper"))
    assert isinstance(task, XceptionTask)
    counts = [sum(p.numel() for p in net.parameters()) for net in (task.hider, task.revealer)]
    assert counts == [36_378_243, 777_283]


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("xception-compact", []),
        ("xception-paper", SMALL_PAPER),
        ("xception-paper", [*SMALL_PAPER, "settings.hide.skips=false", "settings.residual=0.03"]),
    ],
)
@torch.no_grad()
def test_onnx_agrees_with_torch_at_another_batch_and_size(name, overrides, cat, coffee, tmp_path):
    recipe = load_recipe(name, overrides)
    task = build_task(recipe)
    for weight in task.parameters():  # heads that start at zero would hide the networks
        weight += 0.01 * torch.randn_like(weight)
    export_task(task, Run(recipe), tmp_path)
    model = load_model("xception", tmp_path)
    cover, secret = batch(cat, 32, 96, 3), batch(coffee, 32, 96, 3)

    stego = task.hider(cover, secret)
    gap = 255 * np.abs(
        model.run("hide", cover=cover.numpy(), secret=secret.numpy()) - stego.numpy()
    )
    assert gap.max() < 1.01  # a value near a tie may round the other way
    assert (gap > 0.01).mean() < 0.002
    revealed = model.run("reveal", stego=stego.numpy())
    assert revealed == pytest.approx(task.revealer(stego).numpy(), abs=2e-3)


def test_the_papers_loss_is_the_weighted_sum_of_two_mean_squared_errors(cat, coffee):
    task = build_task(load_recipe("xception-paper", SMALL_PAPER))
    cover, secret = batch(cat, 32, 32, 2), batch(coffee, 32, 32, 2)
    stego = task.hider(cover, secret)
    expected = (stego - cover).square().mean() + 0.75 * (
        task.revealer(stego) - secret
    ).square().mean()
    assert task(0.0, cover=cover, secret=secret)["loss"].item() == pytest.approx(expected.item())


@torch.no_grad()
def test_the_shortcut_leaves_brightness_alone_and_ignores_the_cover(cat, coffee, rocket):
    shortcut, secret = LinearShortcut(16, 0.5, 1.0), batch(coffee, 32, 48)
    covers = [batch(cat, 32, 48), batch(rocket, 32, 48)]
    first, second = (shortcut.embed(cover, secret) for cover in covers)
    assert torch.allclose(first.mean(1), covers[0].mean(1), atol=1e-5)
    assert torch.allclose(shortcut.extract(first), shortcut.extract(second), atol=1e-3)
    assert (shortcut.extract(first) - secret).square().mean().sqrt() < 3 / 255


def test_clipping_and_rounding_spare_the_colour():
    torch.manual_seed(0)
    bright = 0.9 + 0.2 * torch.rand(1, 3, 64, 64)
    fitted = fit_by_brightness(bright)
    assert fitted.max() <= 1
    assert torch.allclose(colour(fitted), colour(bright), atol=1e-6)

    x = 0.1 + 0.8 * torch.rand(1, 3, 64, 64)
    ours, plain = round_by_brightness(x), (255 * x).round() / 255
    assert torch.allclose(255 * ours, (255 * ours).round(), atol=1e-4)
    assert colour(ours - x).square().mean() < 0.62 * colour(plain - x).square().mean()
