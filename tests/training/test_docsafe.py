import numpy as np
import pytest
import torch
from torch import nn

from underprint.stamping import stamp_method
from underprint.stamping.scene import Scene
from underprint.training import docsafe_channel
from underprint.training.covariance import METRICS, PatchCovarianceLoss
from underprint.training.export import export_task
from underprint.training.nets.docsafe.blocks import BANDS, Freq, Snake, frequency_bands
from underprint.training.nets.docsafe.critics import ImageCritic, SpectralCritic
from underprint.training.nets.docsafe.decoders import DualPathDecoder, UShapedDecoder
from underprint.training.nets.docsafe.encoder import Encoder
from underprint.training.recipe import load_recipe
from underprint.training.run import Run
from underprint.training.tasks import build_task

NO_LPIPS = "settings.weights.lpips=0"  # its weights are a download


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def parameters(network):
    return sum(weight.numel() for weight in network.parameters())


@pytest.mark.parametrize(
    ("metric", "value"),
    [("log-euclidean", 0.1201), ("airm", 1.3863), ("jeffrey", 1.125), ("stein", 0.4724)],
)
def test_covariance_metrics_have_their_known_values(metric, value):
    a, b = torch.eye(2).double(), torch.tensor([4.0, 1]).double().diag()
    turn = torch.linalg.qr(torch.randn(2, 2).double())[0]
    for pair in ((a, b), (b, a), (a, turn @ b @ turn.T)):
        assert METRICS[metric](*pair).item() == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("metric", METRICS)
def test_the_covariance_loss_grows_with_the_change_and_has_a_gradient(metric):
    loss, cover = PatchCovarianceLoss(metric, 3, 32), torch.rand(4, 3, 32, 32) / 4
    noise = torch.randn_like(cover).requires_grad_()
    same, faint, loud = (loss(cover, cover + level * noise) for level in (0, 0.02, 0.1))
    assert same < 1e-3 and same < faint < loud
    faint.backward()
    assert noise.grad.isfinite().all() and noise.grad.abs().sum() > 0


def test_every_band_is_non_zero_and_passes_gradients():
    picture = torch.rand(1, 3, 16, 16, requires_grad=True)
    for band in frequency_bands(picture).split(3, 1):
        inner = band[..., 2:-2, 2:-2]
        assert inner.std() > 0.1
        assert torch.autograd.grad(inner.square().sum(), picture, retain_graph=True)[0].any()
    freq = Freq({"HH": 0.6, "LH": 0.4})
    freq(picture).square().sum().backward()
    assert freq.weights.grad.all()
    assert freq.shares() == pytest.approx(dict.fromkeys(BANDS, 0) | {"HH": 0.6, "LH": 0.4})


def test_a_dropped_band_stays_out():
    freq = Freq({}, bands=["G", "LH"], even=True)
    freq(torch.rand(1, 3, 16, 16)).square().sum().backward()
    assert freq.weights.grad.view(5, 3).any(1).tolist() == [b in ("G", "LH") for b in BANDS]


def test_snake_has_the_true_derivative():
    x = torch.linspace(-3, 3, 7, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(Snake().double(), x)


@pytest.mark.parametrize(
    ("build", "count", "channels", "side"),
    [
        (lambda: Encoder(1), 91_142_506, 3, 256),
        (lambda: Encoder(2), 53_685_030, 1, 256),
        (lambda: Encoder(3), 53_692_903, 1, 256),
        (lambda: DualPathDecoder(1), 12_684_542, 1, 16),
        (lambda: DualPathDecoder(2, resnet=34), 22_792_702, 1, 16),
        (lambda: UShapedDecoder(1), 58_634_784, 1, 16),
        (lambda: UShapedDecoder(2), 58_634_980, 1, 16),
    ],
)
def test_paper_sizes(build, count, channels, side):
    with torch.device("meta"):
        network, picture = build(), torch.empty(2, 3, 256, 256)
        more = (torch.empty(2, 1, 16, 16), picture[:, :1]) if isinstance(network, Encoder) else ()
        assert network(picture, *more).shape == (2, channels, side, side)
    assert parameters(network) == count


def test_the_paper_recipes_build_the_paper_sizes():
    with torch.device("meta"):
        task = build_task(load_recipe("docsafe-m3-paper"))
    sizes = [parameters(part) for part in (task.encoder, task.decoder, task.picture_critic.network)]
    assert sizes == [53_692_903, 12_684_542, 25_105]


@pytest.mark.parametrize("adversarial", [False, True])
def test_each_of_the_image_critics_losses_reaches_only_its_own_optimiser(adversarial):
    critic, cover = ImageCritic(adversarial), torch.rand(2, 3, 64, 64)
    encoded = torch.rand(2, 3, 64, 64, requires_grad=True)

    def reached(loss):
        groups = [[*critic.network.parameters()], [*critic.offsets], [encoded]]
        return [
            any(
                g is not None
                for g in torch.autograd.grad(loss, group, None, True, False, True, True)
            )
            for group in groups
        ]

    main, own = critic(cover, encoded)
    assert reached(main) == [not adversarial, False, True]
    assert reached(own) == [False, True, False]


def test_the_spectral_critic_passes_gradients_to_the_decoder():
    recovered = torch.rand(4, 1, 16, 16, requires_grad=True)
    critic = SpectralCritic()
    critic(recovered.detach().round(), recovered)[0].backward()
    assert recovered.grad.any() and critic.linear.weight.grad is None


def test_masks_open_three_tenths_or_more():
    masks = docsafe_channel.subject_masks(torch.zeros(200, 3, 32, 32), 0.7)
    opened = (masks > 0).float().mean((1, 2, 3))
    assert opened.min() >= 0.3 and 0.2 < (opened == 1).float().mean() < 0.4
    assert masks[masks > 0].min() >= 0.399


def test_distortions_are_progressive(astronaut):
    pictures = torch.tensor(astronaut[:64, :64]).permute(2, 0, 1).div(255).expand(16, -1, -1, -1)
    still = docsafe_channel.warp(pictures, torch.zeros(16, 1, 1, 1))
    assert torch.allclose(still, pictures, atol=1e-4)
    early, late = (
        nn.functional.l1_loss(docsafe_channel.paper_channel(pictures.contiguous(), ramp), pictures)
        for ramp in (0, 1)
    )
    assert 2 * early < late


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("docsafe-m1-compact", []),
        ("docsafe-m2-compact", ["settings.decoder=u-shaped", "settings.channel=paper"]),
        ("docsafe-m3-compact", []),
    ],
)
def test_a_step_reaches_every_weight(recipe, settings):
    task = build_task(load_recipe(recipe, [NO_LPIPS, "settings.look_sample=2", *settings]))
    result = task(0.5, cover=torch.rand(2, 3, task.frame, task.frame))
    result["loss"].backward()
    assert all(value.isfinite() for value in result.values())
    assert all(weight.grad is not None for weight in task.parameters())


@pytest.mark.parametrize("variant", [1, 2])
def test_a_model_with_the_papers_layout_exports_and_is_tried_each_way_up(tmp_path, cat, variant):
    narrow = [
        "settings.frame=64",
        "settings.encoder={message_width=4, downs=[4, 4], ups=[4], gates=[4], head=[4, 4, 4]}",
        "settings.decoders.dual-path={spatial=[4, 4, 4], context=[4, 4, 4, 4], refined=4}",
    ]
    recipe = load_recipe(f"docsafe-m{variant}-paper", narrow)
    export_task(build_task(recipe), Run(recipe), tmp_path)
    method = stamp_method(recipe.model, tmp_path)
    upright, turned = Scene(cat[:64, :64].copy()), Scene(np.rot90(cat[:64, :64], -1).copy())
    cells = np.random.default_rng(0).integers(0, 2, (16, 16), np.uint8)
    residuals = [method.networks.encode(upright, bits, None) for bits in (cells, 1 - cells)]
    assert residuals[0].shape == (64, 64, 3) and not np.allclose(*residuals)
    first, second = (list(method.sightings_at(scene, scene.outline)) for scene in (upright, turned))
    assert len(first) == 8
    assert np.argmin([np.abs(s.cells - first[0].cells).sum() for s in second]) == 1
