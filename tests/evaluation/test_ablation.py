import json
from pathlib import Path

import pytest

from underprint import InputError
from underprint.training.recipe import load_recipe, load_variants, recipe_names

RECIPE = """
extends = "xception-compact"
batch = 1
[variants]
plain = []
loud = ["settings.shortcut.level=4"]
"""


def test_variants_are_trained_once_and_scored_on_the_same_pairs(command, photos):
    Path("mine.toml").write_text(RECIPE)
    common = ["evaluate", "ablation", "--recipe", "mine.toml", "--data", photos, "--out", "o"]
    common += ["--limit", 2, "--force", "--json"]
    assert "--train-data" in command(*common, "--only", "loud").err

    training = ["--train-data", photos, "--steps", 1]
    assert command(*common, *training, "--only", "plain", "--seeds", 2).status == 0
    trained = Path("o/plain-0/card.json").stat().st_mtime_ns
    second = command(*common, *training, "--only", "plain", "--seeds", 2, "--set", "rate=1e-5")
    assert (
        "differs in rate" in second.err and "differs in rate" in Path("o/ablation.html").read_text()
    )
    assert json.loads(second.out)["seeds"] == 2 and "sd_secret_psnr" in json.loads(second.out)

    rows = {
        row["variant"]: row for row in map(json.loads, command(*common, *training).out.splitlines())
    }
    assert Path("o/plain-0/card.json").stat().st_mtime_ns == trained
    assert rows["loud"]["cover_psnr"] < rows["plain"]["cover_psnr"] - 3


@pytest.mark.parametrize("line", ['"../up" = []', 'a = "rate=1"', "a = [1]"])
def test_a_bad_variant_is_refused(tmp_path, line):
    (tmp_path / "r.toml").write_text(RECIPE + line)
    with pytest.raises(InputError, match="not valid: the variant"):
        load_variants(str(tmp_path / "r.toml"))


def test_every_built_in_variant_makes_a_recipe_of_its_own():
    for name in recipe_names():
        recipes = [repr(load_recipe(name, lines)) for lines in load_variants(name).values()]
        assert len(set(recipes)) == len(recipes), name
