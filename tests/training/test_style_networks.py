import logging
from functools import cache

import numpy as np
import pytest
import torch
from PIL import Image

import underprint as up
from underprint.errors import InputError
from underprint.models import load_model
from underprint.training import lpips as lpips_module
from underprint.training.export import export_task
from underprint.training.loop import train
from underprint.training.nets.adain import adain, moments, whiten
from underprint.training.nets.coupling import Codec
from underprint.training.nets.haar import COLOUR_DETAIL, fit_blocks, haar, mix, unhaar
from underprint.training.nets.vgg import VGG, Vgg, distil
from underprint.training.recipe import load_recipe
from underprint.training.run import Run, read_state
from underprint.training.tasks import build_task, stylizer

TINY = ["steps=2", "batch=1", "settings.crop=32"]
SMALL_ADAIN = ["settings.encoder=[[8],[8],[8],[8]]", "settings.decoder=[[8],[8],[8],[8]]"]


def tensor(pixels):
    return torch.from_numpy(pixels.copy()).permute(2, 0, 1)[None] / 255


def count(network):
    return sum(weight.numel() for weight in network.parameters())


@torch.no_grad()
def shaken(network, size):
    """Layers that start at zero would hide most of a network."""
    torch.manual_seed(0)
    for weight in network.parameters():
        weight += size * torch.randn_like(weight) if weight.requires_grad else 0
    return network


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cat, coffee):
    folder = tmp_path_factory.mktemp("pictures")
    for name, pixels in (("cat", cat), ("coffee", coffee)):
        Image.fromarray(pixels[::3, ::3]).save(folder / f"{name}.png")
    return folder


def test_the_paper_recipes_have_the_papers_sizes():
    painter = build_task(load_recipe("stylizer-paper")).stylizer
    assert (count(painter.encoder), count(painter.decoder)) == (3_505_740, 3_505_219)
    receiver = build_task(load_recipe("stylestega-paper-3")).receiver
    parts = [count(part) for part in (receiver.codec, receiver.restorer, receiver.refiner)]
    assert parts == [4_050_240, 26_126_644, 8_473_826]
    assert count(receiver) == 38_650_710


@pytest.mark.parametrize("swap", [None, 2.0])
@torch.no_grad()
def test_the_codec_inverts(swap, cat, coffee):
    codec = shaken(Codec(blocks=3, growth=8, swap=swap), 0.03)
    cover, secret = tensor(cat[:32, :48]), tensor(coffee[:32, :48])
    stego, latent = codec(cover, secret)
    assert (stego - cover).abs().max() > 0.01
    torch.testing.assert_close(codec.inverse(stego, latent), (cover, secret), atol=1e-4, rtol=0)


def test_adain_ignores_a_scale_and_shift_of_each_channel():
    torch.manual_seed(0)
    content, style = torch.randn(2, 6, 9, 11), moments(3 * torch.rand(2, 6, 5, 7))
    changed = content * (0.5 + 3 * torch.rand(2, 6, 1, 1)) + torch.randn(2, 6, 1, 1)
    torch.testing.assert_close(adain(changed, style), adain(content, style), atol=1e-3, rtol=0)
    torch.testing.assert_close(moments(adain(content, style)), style, atol=1e-3, rtol=0)


def test_whitened_colours_are_uncorrelated_and_can_be_restored(astronaut):
    picture = tensor(astronaut[::8, ::8])
    white, mean, factor = whiten(picture)
    torch.testing.assert_close(white.flatten(2)[0].cov(), torch.eye(3), atol=0.15, rtol=0)
    assert (factor @ white.flatten(2) + mean[..., None] - picture.flatten(2)).abs().mean() < 0.01


def test_haar_inverts_and_fitting_keeps_the_detail(astronaut):
    picture = 1.2 * tensor(astronaut[200:264, 200:264]) - 0.1
    torch.testing.assert_close(unhaar(haar(picture)), picture)
    fitted = fit_blocks(picture)
    assert picture.min() < 0 <= fitted.min() and fitted.max() <= 1
    assert mix(COLOUR_DETAIL, haar(fitted - picture)).abs().max() < 1e-5


@torch.no_grad()
def test_a_distilled_encoder_follows_its_teacher(astronaut):
    torch.manual_seed(0)
    teacher, pictures = Vgg([[16, 16], [16]]), tensor(astronaut[::4, ::4])
    for widths, least in (([[16, 16], [16]], 0.999), ([[12, 12], [6]], 0.9)):
        distil(student := Vgg(widths), teacher, pictures)
        ours, theirs = (network(pictures)[-1][0].flatten(1) for network in (student, teacher))
        matches = torch.cat([ours, theirs]).corrcoef().nan_to_num()[: len(ours), len(ours) :]
        assert matches.amax(1).median() > least


def test_lpips_grows_with_the_damage(cat, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(lpips_module, "pretrained", lambda name, padding: Vgg(VGG[name], padding))
    monkeypatch.setattr(lpips_module, "_load", cache(lpips_module._load.__wrapped__))
    picture, noise = tensor(cat[:16, :16]), torch.randn(1, 3, 16, 16)
    none, some, more = (lpips_module.lpips(picture + s * noise, picture) for s in (0, 0.02, 0.4))
    assert 0 == none < some < more


@pytest.mark.parametrize("name", ["stylizer-paper", "stylizer-compact"])
def test_a_stylizer_trains_and_exports_what_torch_computes(
    name, folder, tmp_path, cat, monkeypatch
):
    monkeypatch.setattr(stylizer, "pretrained", lambda _: Vgg([[12]] * 4))
    recipe = load_recipe(name, [*TINY, *SMALL_ADAIN, "settings.samples=4"])
    task = train(recipe, [folder], tmp_path, styles=[folder])
    inputs = tensor(cat[:40, :56]), tensor(cat[100:133, :45])
    feed = dict(zip(("content", "painting"), (x.numpy() for x in inputs), strict=True))
    with torch.no_grad():
        expected = task.stylizer(*inputs).numpy()
    assert np.abs(load_model("stylizer", tmp_path).run("paint", **feed) - expected).max() < 1e-3


def test_each_stage_trains_its_own_parts_and_reports_its_gate(folder, tmp_path, cat, caplog):
    changed, start = [], None
    for stage in ("1", "2", "3", "joint"):
        recipe = load_recipe(f"stylestega-compact-{stage}", [*TINY, "settings.latent=0.01"])
        before = build_task(recipe).state_dict() | (read_state(start) if start else {})
        with caplog.at_level(logging.WARNING):
            train(recipe, [folder], tmp_path / stage, start, [folder])
        start = tmp_path / stage
        moved = [k for k, v in read_state(start).items() if not torch.equal(v, before[k])]
        changed.append({key.split(".")[1] for key in moved})
    assert changed == [
        {"codec"},
        {"restorer"},
        {"restorer", "refiner"},
        {"codec", "restorer", "refiner"},
    ]
    assert "short of its gate: restored_psnr" in caplog.text
    options = {"method": "stylestega", "weights": start, "password": None}
    carrier = up.hide(cat[:72, :88], image=cat[100:172, :88], style=cat[::4, ::4], **options)
    assert carrier.report["secret_psnr"] > 27


def test_a_model_without_the_bypass_sends_the_stego_through_the_stylizer(tmp_path, cat, coffee):
    recipe = load_recipe("stylestega-compact-2", ["settings.passes_detail=false"])
    export_task(build_task(recipe), Run(recipe), tmp_path)
    options = {"method": "stylestega", "weights": tmp_path, "password": None}
    carrier = up.hide(cat[:72, :88], image=coffee[:72, :88], style=cat[::4, ::4], **options)
    assert carrier.report["cover_psnr"] > 25 > carrier.report["secret_psnr"]


def test_the_four_ablations_change_what_learns():
    def learns(ablation, progress=0.0):
        overrides = [f"settings.ablation={ablation}"] if ablation else []
        task = shaken(build_task(load_recipe("stylestega-compact-3", overrides)), 0.01)
        cover, secret, painting = torch.rand(3, 1, 3, 16, 16, generator=torch.manual_seed(0))
        batch = {"cover": cover, "secret": secret, "painting": painting, "strokes": 0}
        (loss := task(progress, **batch)["loss"]).backward()
        parts = {n.split(".")[1] for n, w in task.named_parameters() if w.grad is not None}
        return parts, loss.item(), count(task.receiver)

    parts, loss, size = learns(None)
    assert parts == {"restorer", "refiner"}
    assert learns("no-refiner")[0] == learns("late-refinement")[0] == {"restorer"}
    assert learns("late-refinement", 0.9)[0] == {"refiner"}
    assert learns("no-hf")[1] < loss
    assert learns("context-refiner")[2] == size + 12 * 16 * 9
    with pytest.raises(InputError, match="ablation must be"):
        learns("nonesuch")
