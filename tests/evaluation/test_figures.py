import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import scipy.linalg
import torch
from skimage import metrics as reference

from underprint import InputError
from underprint.channels.edits import jpeg, resize
from underprint.evaluation import Study
from underprint.evaluation.gauge import Gauge, Original
from underprint.evaluation.metrics import METRICS, frechet_distance
from underprint.evaluation.visibility import butteraugli, ssimulacra2
from underprint.training import lpips, perception
from underprint.training.nets.vgg import VGG, Vgg


@pytest.fixture
def unloaded():
    lpips._load.cache_clear()
    yield
    lpips._load.cache_clear()


def test_the_metrics_agree_with_scikit_image(cat):
    a = cat[:80, :120]
    b = (a + np.random.default_rng(0).normal(0, 9, a.shape)).clip(0, 255).astype(np.uint8)
    expected = {
        "psnr": reference.peak_signal_noise_ratio(a, b),
        "ssim": reference.structural_similarity(
            a, b, channel_axis=2, gaussian_weights=True, use_sample_covariance=False
        ),
        "apd": np.abs(a.astype(float) - b).mean(),
        "rmse": reference.mean_squared_error(a, b) ** 0.5,
    }
    assert {name: metric(a, b) for name, metric in METRICS.items()} == pytest.approx(expected)
    assert [metric(a, a) for metric in METRICS.values()] == pytest.approx([np.inf, 1, 0, 0])


@pytest.mark.parametrize("count", [5, 40])
def test_the_frechet_distance_agrees_with_its_formula(count):
    rng = np.random.default_rng(0)
    a, b = rng.normal(0, 1, (count, 8)), rng.normal(0.5, 2, (count, 8))
    first, second = np.cov(a.T), np.cov(b.T)
    roots = np.sqrt(scipy.linalg.eigvals(first @ second)).real.sum()
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(first + second) - 2 * roots
    assert frechet_distance(a, b) == pytest.approx(expected)
    assert frechet_distance(a, a) == pytest.approx(0, abs=1e-9)


def posterized(pixels):
    return pixels & 0xF8 | 4


@pytest.mark.skipif(not shutil.which("butteraugli_main"), reason="libjxl-devtools is missing")
def test_butteraugli_is_libjxls_three_norm(cat):
    assert butteraugli(cat, posterized(cat)) == pytest.approx(1.205, rel=0.03)  # by libjxl 0.11.2
    assert butteraugli(cat[:64, :64], cat[:64, :64]) == 0


def test_ssimulacra_2_is_near_libjxls(cat):
    assert ssimulacra2(cat, posterized(cat)) == pytest.approx(85.33, abs=1.5)  # by libjxl 0.11.2


def test_visibility_is_taken_at_each_size_and_its_decile_is_on_the_bad_side(cat):
    gauge = Gauge(Study(Path(), figures=("ssimulacra2",)))
    a = cat[100:164, 100:164]
    b = jpeg(a, 50)
    row = gauge.compare(Original(a), b, 0, "group", {"half": 0.5})
    assert row["ssimulacra2_half"] == ssimulacra2(resize(a, 0.5), resize(b, 0.5))
    assert row["ssimulacra2_half"] > row["ssimulacra2"]
    means = gauge.means([{"ssimulacra2": score} for score in range(80, 91)], "group")
    assert means == {"ssimulacra2": 85, "ssimulacra2_9in10": 81}


def test_a_missing_program_is_noted_by_default_and_refused_when_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    gauge = Gauge(Study(Path()), ("butteraugli",))
    assert gauge.names == ["psnr"]
    assert "libjxl-devtools" in gauge.notes()[1]
    with pytest.raises(InputError, match="libjxl-devtools"):
        Gauge(Study(Path(), figures=("butteraugli",)))


def test_lpips_sees_an_original_once_and_stops_at_its_limit(monkeypatch, unloaded, cat):
    torch.manual_seed(0)
    network = Vgg(VGG["vgg16"], "zeros").requires_grad_(False)
    monkeypatch.setattr(lpips, "pretrained", lambda *_, **__: network)
    gauge = Gauge(Study(Path(), figures=("lpips",), lpips_limit=1))
    passes = []
    network.register_forward_hook(lambda *_: passes.append(1))
    a, b = cat[100:132, 100:132], cat[132:164, 100:132]
    original = Original(a)
    rows = [gauge.compare(original, *trial, "group") for trial in ((b, 0), (a, 0), (b, 1))]
    assert len(passes) == 3
    expected = lpips.lpips(*(torch.tensor(x).permute(2, 0, 1)[None] / 255 for x in (a, b))).item()
    assert [row.get("lpips") for row in rows] == [pytest.approx(expected, rel=1e-4), 0, None]
    assert "LPIPS was taken on the first 1 only." in gauge.notes()


@pytest.mark.parametrize("figure", ["lpips", "fidtv"])
def test_weights_that_cannot_be_fetched_are_told_before_the_work(monkeypatch, unloaded, figure):
    def offline(*_, **__):
        raise huggingface_hub.errors.LocalEntryNotFoundError("offline")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(InputError, match=f"leave {figure} out of --figures"):
        Gauge(Study(Path(), figures=(figure,)))
    assert figure not in Gauge(Study(Path())).names


def test_inception_features_give_the_right_imagenet_class(coffee):
    try:
        features = perception.InceptionFeatures()
    except InputError:
        pytest.skip("the model hub cannot be reached")
    weights = features._network._weights
    scores = weights["fc.weight"].cpu() @ torch.tensor(features(coffee)) + weights["fc.bias"].cpu()
    assert scores.softmax(0)[967] > 0.9  # espresso
