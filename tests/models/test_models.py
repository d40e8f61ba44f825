import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from underprint.errors import InputError
from underprint.models import SHIPPED, Card, load_model
from underprint.models.tiles import run_tiled


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED / "xception", tmp_path / "model")


@pytest.mark.parametrize("name", [path.parent.name for path in SHIPPED.glob("*/card.json")])
def test_every_shipped_model_is_trained_and_matches_its_card(name):
    card = load_model(Card.read(SHIPPED / name).name, SHIPPED / name).card
    assert name.removesuffix("-1") == card.name
    assert card.training["cpu_minutes"] > 1
    assert card.data
    assert set(card.files) == {path.name for path in (SHIPPED / name).glob("*.onnx")}
    assert not any(b'.py"' in (SHIPPED / name / file).read_bytes() for file in card.files)


def test_a_model_loads_once_across_threads_and_again_when_it_changes(copy):
    with ThreadPoolExecutor(4) as pool:
        models = set(pool.map(lambda _: load_model("xception", copy), range(8)))
    assert len(models) == 1
    replace(Card.read(copy), measured={}, data=[]).write(copy)
    assert load_model("xception", copy) not in models


def test_another_tasks_model_is_refused_by_name(copy):
    with pytest.raises(InputError, match="for 'xception'; give one trained for 'other'"):
        load_model("other", copy)


@pytest.mark.parametrize(
    ("file", "contents", "cause"),
    [
        ("hide.onnx", b"changed", "hash"),
        ("hide.onnx", None, "cannot read"),
        ("card.json", b"[]", "not a model card"),
        ("card.json", b"\xff{", "not a model card"),
        ("card.json", None, "finished training run"),
    ],
)
def test_a_damaged_folder_is_refused(copy, file, contents, cause):
    (copy / file).unlink()
    if contents:
        (copy / file).write_bytes(contents)
    with pytest.raises(InputError, match=cause):
        load_model("xception", copy)


def test_a_network_may_have_no_reach(cat, copy):
    model = load_model("xception", copy)
    model.card.traits["reach"] = 0
    assert run_tiled(model, "reveal", {"stego": cat[:64, :64]}).shape == (64, 64, 3)


def test_tiles_give_the_same_on_one_core_and_on_several(cat, monkeypatch):
    results = []
    for cores in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        stego = {"stego": cat[:96, :288]}
        results.append(run_tiled(load_model("weng"), "reveal", stego, tile=96))
    assert (results[0] == results[1]).all()
