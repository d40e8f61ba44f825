import numpy as np
import pytest
import torch

from underprint.errors import InputError
from underprint.models import load_model
from underprint.training.export import export_task
from underprint.training.nets.hinet import SpectralCodec
from underprint.training.nets.layers import PlainNetwork, start_linear
from underprint.training.nets.pusnet import KeyedConv
from underprint.training.nets.stegavision import ATTENTIONS, Attention, ChannelGate
from underprint.training.recipe import load_recipe, load_variants
from underprint.training.run import Run
from underprint.training.tasks import baselines, build_task

# The paper recipes' own code paths, at a size that runs in a moment.
SMALL_PAPER = {
    "baluja": ["hide.prep=[4,4]", "hide.widths=[4,4]", "reveal.widths=[4]"],
    "hidden": ["hide.before=[4]", "hide.after=[4]", "reveal.widths=[4]", "critic.widths=[4]"],
    "hinet": ["codec.blocks=1", "codec.growth=4"],
    "pusnet": ["network.widths=[16,32]", "network.blocks=2"],
    "stegavision": ["block.branches=[4,2,2]", "hide.prep=1", "hide.blocks=1", "reveal.blocks=1"],
    "weng": ["hide.widths=[4,4,4]", "reveal.widths=[4]"],
}


def recipe(name, *settings):
    method, _, size = name.partition("-")
    small = SMALL_PAPER[method] if size == "paper" else []
    return load_recipe(name, [f"settings.{setting}" for setting in (*small, *settings)])


def count(network):
    return sum(weight.numel() for weight in network.parameters())


@pytest.fixture(scope="module")
def pair(cat, coffee):
    def batch(pixels):
        crops = np.stack([pixels[top : top + 32, 150:246] for top in (0, 90)])
        return torch.from_numpy(crops).permute(0, 3, 1, 2) / 255

    return {"cover": batch(cat), "secret": batch(coffee)}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("baluja", (224_020, 245_653)),
        ("hidden", (319_299, 263_043)),
        ("hinet", (4_050_240, 4_050_240)),
        ("pusnet", (4_879_107, 4_879_107)),
        ("weng", (41_832_067, 742_659)),
    ],
)
def test_the_paper_recipes_have_the_papers_sizes(name, sizes):
    with torch.device("meta"):
        task = build_task(load_recipe(f"{name}-paper"))
    assert type(task).__module__ == baselines.__name__
    assert (count(task.hider), count(task.revealer)) == sizes
    if name in ("hinet", "pusnet"):
        assert count(task) == sizes[0]


def test_stegavision_has_the_papers_size_in_each_setting():
    with torch.device("meta"):
        tasks = {
            name: build_task(load_recipe("stegavision-paper", overrides))
            for name, overrides in load_variants("stegavision-ablation").items()
        }
    assert (count(tasks["none"].hider), count(tasks["none"].revealer)) == (293_273, 195_388)
    assert {name: count(task) for name, task in tasks.items()} == {
        "none": 488_661,
        "channel": 495_729,
        "spatial": 489_861,
        "parallel": 496_929,
        "channel-spatial": 496_929,
        "spatial-channel": 496_929,
    }


@pytest.mark.parametrize("size", ["paper", "compact"])
@pytest.mark.parametrize("name", SMALL_PAPER)
def test_every_weight_learns_and_onnx_agrees_with_torch(name, size, pair, tmp_path):
    settled = recipe(f"{name}-{size}")
    task = build_task(settled)
    with torch.no_grad():
        for weight in task.parameters():  # layers that start at zero would hide the others
            weight += 0.01 * torch.randn_like(weight)
    task(1.0, **pair)["loss"].backward()
    assert all(weight.grad.isfinite().all() for weight in task.parameters())

    export_task(task, Run(settled), tmp_path)
    model = load_model(name, tmp_path)
    with torch.no_grad():
        stego = task.hider(**pair)
        revealed = task.revealer(stego).numpy()
    feed = {role: pictures.numpy() for role, pictures in pair.items()}
    gap = 255 * np.abs(model.run("hide", **feed) - stego.numpy())
    assert gap.max() < 1.01  # a value near a tie may round the other way
    assert (gap > 0.01).mean() < 0.002
    assert np.abs(model.run("reveal", stego=stego.numpy()) - revealed).max() < 2e-3


@torch.no_grad()
def test_each_attention_setting_is_its_formula():
    torch.manual_seed(0)
    x = torch.rand(2, 8, 12, 12)
    formulas = {
        "none": lambda: x,
        "channel": lambda channel: x * channel(x),
        "spatial": lambda spatial: x * spatial(x),
        "parallel": lambda channel, spatial: x * channel(x) + x * spatial(x),
        "channel-spatial": lambda channel, spatial: (y := x * channel(x)) * spatial(y),
        "spatial-channel": lambda spatial, channel: (y := x * spatial(x)) * channel(y),
    }
    for name in ATTENTIONS:
        attention = Attention(8, name)
        torch.testing.assert_close(attention(x), formulas[name](*attention.gates))
        torch.testing.assert_close(Attention(8, name, 4, neutral_start=True)(x), x)
    first = [type(Attention(8, name).gates[0]) for name in ("channel-spatial", "spatial-channel")]
    assert first[0] is ChannelGate is not first[1]
    with pytest.raises(InputError, match="attention must be"):
        build_task(recipe("stegavision-paper", "block.attention=nonesuch"))


@torch.no_grad()
def test_stegavision_can_reach_black_and_white(pair):
    revealer = build_task(recipe("stegavision-paper")).revealer
    for bias, level in ((-9, 0), (9, 1)):
        revealer.network.head.bias.fill_(bias)
        assert (revealer(pair["cover"]) - level).abs().max() < 0.5 / 255


@torch.no_grad()
def test_the_linear_start_is_nearly_linear_and_keeps_its_signal():
    torch.manual_seed(0)
    start_linear(network := PlainNetwork(4, 4, [16, 16, 16], batch_norm=False))
    a, b = torch.randn(2, 1, 4, 8, 8)
    together = network(a + b)
    assert (together - network(a) - network(b)).std() < 0.2 * together.std()
    assert together.std() > 0.03 * (a + b).std()


@torch.no_grad()
def test_the_spectral_codec_inverts_and_hides_before_training(pair):
    codec, pictures = SpectralCodec(blocks=2, growth=4, swap=1.3, block=32), tuple(pair.values())
    assert (codec.inverse(codec(*pictures)[0])[1] - pair["secret"]).std() < 3 / 255
    for weight in codec.parameters():
        weight += 0.03 * torch.randn_like(weight)
    torch.testing.assert_close(codec.inverse(*codec(*pictures)), pictures, atol=1e-3, rtol=0)


def test_the_critic_and_the_encoder_each_learn_only_from_their_own_loss(pair):
    task = build_task(recipe("hidden-paper"))
    for term, learner, other in (
        ("loss", task.hider, task.critic),
        ("apart", task.critic, task.hider),
    ):
        task.zero_grad()
        task.further(0.0, pair["cover"], task.stego(**pair))[term].backward()
        assert learner.get_parameter(next(iter(dict(learner.named_parameters())))).grad.any()
        assert all(weight.grad is None for weight in other.parameters())


def test_pusnet_learns_outside_its_holes_and_its_keys_fill_them(pair):
    task = build_task(recipe("pusnet-compact"))
    task(0.0, **pair)["loss"].backward()
    layers = [layer for layer in task.modules() if isinstance(layer, KeyedConv)]
    assert torch.cat([layer.mask.flatten() for layer in layers]).mean() == pytest.approx(0.9, 1e-3)
    for layer in layers:
        assert not (layer.weight.grad * (1 - layer.mask)).any()
        assert torch.equal(layer.hide != 0, layer.mask == 0)

    other = build_task(recipe("pusnet-compact", "network.keys.reveal=another"))
    other.load_state_dict(task.state_dict())
    cover = pair["cover"]
    assert torch.equal(other.hider(**pair), task.hider(**pair))
    assert torch.equal(other.denoiser(cover), task.denoiser(cover))
    assert not torch.allclose(other.revealer(cover), task.revealer(cover), atol=1e-3)


@pytest.mark.parametrize(("name", "variants"), [("xception", 2), ("stylestega", 5)])
def test_an_ablation_has_no_shortcut_to_mask_it(name, variants):
    overrides = load_variants(f"{name}-ablation").values()
    settings = [load_recipe(f"{name}-ablation", each).settings for each in overrides]
    assert len({str(each) for each in settings}) == variants
    for each in settings:
        assert not any(each.get(key) for key in ("shortcut", "residual", "passes_detail"))
