import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import underprint.cli.train
from underprint.errors import InputError
from underprint.models import Card
from underprint.training import loop
from underprint.training.data import Crops
from underprint.training.export import export_run
from underprint.training.recipe import load_recipe, recipe_names
from underprint.training.run import Run, read_state
from underprint.training.tasks.picture import PictureTask

TINY = [
    "steps=4",
    "batch=4",
    "settings.crop=16",
    "settings.shortcut.block=8",
    "settings.hide.widths=[8, 8]",
    "settings.reveal.widths=[8]",
]
SET_TINY = [word for override in TINY for word in ("--set", override)]


def tiny(*overrides):
    return load_recipe("xception-compact", [*TINY, *overrides])


def same_weights(first, second):
    ours, theirs = read_state(first), read_state(second)
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


@pytest.fixture(scope="module")
def photos(tmp_path_factory, cat, coffee, camera):
    folder = tmp_path_factory.mktemp("photos", numbered=False)
    for name, pixels in (("cat.png", cat), ("coffee.jpg", coffee), ("grey.png", camera)):
        Image.fromarray(pixels[100:196, 150:278]).save(folder / name)
    (folder / "notes.txt").write_text("not a picture")
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory, photos):
    folder = tmp_path_factory.mktemp("finished")
    loop.train(tiny(), [photos], folder)
    return folder


def test_the_command_trains_a_model_that_weights_can_use(command, photos):
    trained = command("train", "xception-compact", "--data", photos, "--out", "run", *SET_TINY)
    assert trained.status == 0
    assert "notes.txt" in trained.err
    assert "100%  step 4" in trained.err

    mine = ["--method", "xception", "--no-password", "--weights", "run"]
    cover, secret = photos / "cat.png", photos / "coffee.jpg"
    assert command("hide", cover, "--image", secret, "-o", "out.png", *mine).status == 0
    assert command("reveal", "out.png", *mine).status == 0
    error = np.array(Image.open("revealed.png"), float) - np.array(Image.open(secret))
    assert np.sqrt(np.mean(error**2)) < 8
    assert command("reveal", "out.png", *mine[:3]).status == 1  # the shipped model is another


def test_a_run_leaves_a_card_and_curves_but_no_path(finished, photos):
    card = Card.read(finished)
    assert (card.name, card.recipe["name"]) == ("xception", "xception-compact")
    assert card.data == [{"folder": "photos", "pictures": 3}]
    assert card.training["steps"] == 4
    assert card.departures
    for name in ("card.json", *card.files):
        contents = (finished / name).read_bytes()
        assert os.fsencode(photos.parent) not in contents
        assert b".py" not in contents
    curves = EventAccumulator(str(finished / "tensorboard")).Reload()
    assert curves.Scalars("secret_psnr")[-1].step == 4


def test_a_run_exports_again_without_training(finished, tmp_path):
    assert export_run(finished, tmp_path).files == Card.read(finished).files


def test_the_seed_decides_the_weights(finished, photos, tmp_path):
    loop.train(tiny("seed=1"), [photos], tmp_path)
    assert not same_weights(finished, tmp_path)


@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_a_killed_run_resumes_to_the_same_weights(optimiser, photos, tmp_path, monkeypatch):
    recipe, step, taken = tiny(f"optimiser={optimiser}"), loop.Trainer.step, []
    loop.train(recipe, [photos], tmp_path / "whole")

    def die_once(trainer):
        taken.append(trainer.run.steps)
        if len(taken) == 3:
            raise KeyboardInterrupt
        return step(trainer)

    monkeypatch.setattr(loop, "SAVE_EVERY", 0)
    monkeypatch.setattr(loop.Trainer, "step", die_once)
    with pytest.raises(KeyboardInterrupt):
        loop.train(recipe, [photos], tmp_path / "broken")
    loop.train(recipe, [photos], tmp_path / "broken")
    assert taken == [0, 1, 2, 2, 3]
    assert same_weights(tmp_path / "whole", tmp_path / "broken")


def test_nothing_in_the_output_folder_is_overwritten(finished, photos):
    with pytest.raises(InputError, match="differs in rate"):
        loop.train(tiny("rate=0.1"), [photos], finished)
    with pytest.raises(InputError, match="already holds other files"):
        loop.train(tiny(), [photos], photos)


def test_a_time_budget_ends_the_run(photos, tmp_path):
    loop.train(tiny("steps=1000000", "minutes=0.002"), [photos], tmp_path)
    run = Run.read(tmp_path)
    assert run.steps < 1000
    assert run.budget_minutes >= 0.002


def test_a_warm_start_keeps_the_weights_and_adds_the_training(finished, photos, tmp_path):
    loop.train(tiny("steps=1", "rate=1e-9", "seed=5"), [photos], tmp_path, finished)
    before, after = read_state(finished), read_state(tmp_path)
    assert all(torch.allclose(before[name], after[name], atol=1e-6) for name in before)
    assert Card.read(tmp_path).training["steps"] == 5


def test_the_batch_is_halved_until_it_fits(photos, tmp_path, monkeypatch):
    forward, sizes = PictureTask.forward, []

    def cramped(task, progress, **batch):
        sizes.append(len(batch["cover"]))
        if sizes[-1] > room:
            raise torch.OutOfMemoryError
        return forward(task, progress, **batch)

    monkeypatch.setattr(PictureTask, "forward", cramped)
    room = 2
    loop.train(tiny("batch=8", "steps=2"), [photos], tmp_path / "fits")
    assert sizes == [8, 4, 2, 2]
    room = 0
    with pytest.raises(InputError, match="smaller crop"):
        loop.train(tiny(), [photos], tmp_path / "never")


def test_a_diverged_run_exports_nothing(photos, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        loop.train(tiny("rate=1e30"), [photos], tmp_path)
    assert not (tmp_path / "card.json").exists()


WORKER = """
import sys, torch
from pathlib import Path
from accelerate import PartialState
from underprint.training import loop
from underprint.training.recipe import load_recipe

data, out, *overrides = sys.argv[1:]
task = loop.train(load_recipe("xception-compact", overrides), [Path(data)], Path(out) / "run")
torch.save(task.state_dict(), Path(out) / f"{PartialState().process_index}.pt")
"""


def test_two_processes_in_mixed_precision_end_with_the_same_weights(photos, tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--no-python"]
    worker = [sys.executable, "-c", WORKER, photos, tmp_path, *TINY, "mixed_precision=bf16"]
    subprocess.run(
        [*launch, "--local-addr=127.0.0.1", "--nproc-per-node=2", *worker], check=True, timeout=600
    )
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert first["revealer.network.head.weight"].any()  # it starts at zero
    assert Card.read(tmp_path / "run").training["hardware"].startswith("2 ×")


def test_pictures_beyond_the_memory_limit_give_the_same_crops(photos):
    kept, streamed = (
        Crops([photos], memory=memory).draw(np.random.default_rng(0), 12, 200, (0.5, 1))
        for memory in (1 << 30, 1)
    )
    assert kept.shape == (12, 3, 200, 200)
    assert torch.equal(kept, streamed)


@pytest.mark.parametrize("name", recipe_names())
def test_every_recipe_is_valid(name):
    assert load_recipe(name).name == name


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nonesuch"], "xception-paper"),
        (["xception-compact", "--set", "rate"], "KEY=VALUE"),
        (["xception-compact", "--set", "rte=1"], "'rte'"),
        (["xception-compact", "--set", "settings.crop=50"], "multiple of 32"),
        (["xception-compact", "--set", "settings.colour=1"], "'colour'"),
        (["xception-compact", "--minutes", "-1"], "minutes"),
        (["xception-compact", "--data", "missing"], "missing is not a folder"),
        (["xception-compact", "--data", "."], "no readable picture"),
        (["xception-compact", "--start-from", "."], "run.json"),
    ],
)
def test_bad_usage_is_told_and_writes_nothing(command, photos, arguments, cause):
    result = command("train", *arguments, "--data", photos, "--out", "run")
    assert result.status == 2
    assert cause in result.err.splitlines()[-1]
    assert not Path("run").exists()


def test_without_the_extra_one_line_says_how_to_get_it(command, monkeypatch):
    monkeypatch.setattr(underprint.cli.train, "find_spec", lambda name: None)
    result = command("train", "xception-compact", "--data", ".", "--out", "run")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert "[train]" in result.err


def test_a_recipe_file_and_its_overrides_are_read(tmp_path):
    (tmp_path / "mine.toml").write_text('task = "xception"\nsteps = 1\nbatch = 1\nrate = 1')
    recipe = load_recipe(str(tmp_path / "mine.toml"), ["settings.a.b=[1, 2]", "optimiser=muon"])
    assert (recipe.name, recipe.optimiser) == ("mine", "muon")
    assert json.dumps(recipe.settings) == '{"a": {"b": [1, 2]}}'
