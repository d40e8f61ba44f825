import io
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from underprint.detection.coefficients import embedders, encoders
from underprint.detection.coefficients.compatibility import examine_compatibility
from underprint.detection.coefficients.detector import MODEL, examine_coefficients
from underprint.detection.coefficients.quantised import Quantised, to_coefficients
from underprint.hiding.jpeg.spectrum import luma_of
from underprint.models import load_model
from underprint.pictures import jpeg, load


def judged(file):
    return examine_coefficients(
        jpeg.read(file) if isinstance(file, bytes) else file, load_model(MODEL)
    )


def kinds(examination):
    return [finding.kind for finding in examination.findings]


@pytest.fixture(params=["astronaut", "coffee"])
def photo(request):
    return request.getfixturevalue(request.param)


def test_clean_jpegs_of_many_histories_are_not_flagged(photo, saved):
    image = Image.fromarray(photo)
    for file in (
        saved(image, "JPEG", quality=40, progressive=True),
        saved(image, "JPEG", quality="web_high"),
        saved(image.convert("L"), "JPEG", quality=97),
        saved(image.filter(ImageFilter.UnsharpMask()), "JPEG", quality=85, subsampling=0),
        saved(Image.open(io.BytesIO(saved(image, "JPEG", quality=70))), "JPEG", quality=90),
    ):
        assert judged(file).findings == () and judged(file).score < 0.5


@pytest.mark.parametrize(
    ("embed", "rate", "kind"),
    [
        (embedders.steghide, 0.5, "jpeg_swaps"),
        (embedders.outguess, 0.5, "jpeg_replacement"),
        (embedders.jsteg, 0.5, "jpeg_replacement"),
        (embedders.sequential_jsteg, 0.5, "jpeg_replacement"),
        (embedders.nsf5, 0.6, "jpeg_shrinkage"),
        (embedders.f5, 0.4, "jpeg_shrinkage"),
        (embedders.uerd, 2, "jpeg_plus_minus_one"),
    ],
)
def test_each_kind_of_change_is_caught_and_named(coffee, saved, rng, embed, rate, kind):
    file = jpeg.read(saved(coffee, "JPEG", quality=80))
    embed(Quantised.of(file), rate, rng)
    assert kinds(judged(file)) == [kind]


@pytest.mark.skipif(not shutil.which("steghide"), reason="steghide is not installed")
def test_steghide_itself_is_caught(photo, saved, rng, tmp_path):
    (path := tmp_path / "cover.jpg").write_bytes(saved(photo, "JPEG", quality=85))
    command = ["steghide", "embed", "-cf", path, "-p", "x", "-q"]
    subprocess.run(command, input=rng.bytes(1200), check=True)
    assert kinds(judged(path.read_bytes())) == ["jpeg_swaps"]


def test_an_encoder_that_rounds_towards_zero_is_not_accused(coffee, saved):
    file = jpeg.read(saved(coffee, "JPEG", qtables=[[8] + [12] * 63] * 2))
    exact = to_coefficients(luma_of(coffee) - np.float32(128)) / file.steps[0]
    file.plane(0)[:] = np.trunc(exact + np.copysign(3 / 8, exact))
    assert judged(file).findings == ()


def test_a_large_picture_is_judged_by_patches_all_over_it(coffee, saved, rng):
    file = jpeg.read(saved(np.tile(coffee[:397, :597], (4, 3, 1)), "JPEG", quality=85))
    assert judged(file).findings == ()
    halves = [plane[len(plane) // 2 :] for plane in Quantised.of(file).planes]
    embedders.steghide(Quantised(halves, file.steps), 1, rng)
    assert judged(file).findings


@pytest.mark.parametrize("embed", [embedders.nsf5, embedders.uerd, embedders.j_uniward])
def test_simulations_change_as_much_as_their_rate_needs(cat, saved, rng, embed):
    cover, carrier = (jpeg.read(saved(cat[:200, :200], "JPEG", quality=85)) for _ in range(2))
    embed(Quantised.of(carrier), 0.4, rng)
    changes = np.abs(carrier.blocks - cover.blocks)
    assert changes.max() == 1 and 0.05 < changes.sum() / Quantised.of(cover).non_zero < 0.12


def test_the_standard_tables_are_libjpeg_s(cat, saved):
    for quality in (20, 75, 100):
        steps = jpeg.read(saved(cat[:8, :8], "JPEG", quality=quality)).steps
        assert np.array_equal(encoders.standard_tables(quality), steps)


def test_what_was_not_calibrated_cannot_be_told(cat, saved):
    for file in (
        saved(cat[:64, :64], "JPEG"),
        saved(cat // 128 * 0, "JPEG"),
        saved(cat, "JPEG", quality=5),
        saved(Image.fromarray(cat).convert("CMYK"), "JPEG"),
    ):
        assert judged(file).doubt and not judged(file).scores


def test_the_recipe_trains_a_model_that_runs(cat, coffee, saved, tmp_path):
    from underprint.training.loop import train
    from underprint.training.recipe import load_recipe

    (data := tmp_path / "data").mkdir()
    (data / "cat.png").write_bytes(saved(cat))
    recipe = load_recipe(MODEL, ["steps=2", "batch=2", "settings.covers=6"])
    train(recipe, [data], tmp_path / "run")
    model = load_model(MODEL, tmp_path / "run")
    assert len(examine_coefficients(jpeg.read(saved(coffee, "JPEG")), model).scores) == 4


@pytest.fixture(params=["RGB", "L"])
def decoded(request, coffee, saved):
    file = saved(Image.fromarray(coffee[:240, :320]).convert(request.param), "JPEG", quality=80)
    return np.array(Image.open(io.BytesIO(file)))


def test_a_few_changes_to_what_was_a_jpeg_are_caught_even_after_a_crop(decoded, rng):
    cover = decoded[3:, 5:]
    assert examine_compatibility(load(cover)).findings == ()
    carrier = cover ^ (rng.random(cover.shape) < 0.003)
    assert kinds(examine_compatibility(load(carrier))) == ["jpeg_incompatible"]


def test_edits_to_what_was_a_jpeg_are_not_accused(decoded):
    ImageDraw.Draw(captioned := Image.fromarray(decoded)).text((9, 9), "A caption", font_size=30)
    for edited in (
        captioned,
        Image.fromarray(decoded).filter(ImageFilter.UnsharpMask()),
        cv2.addWeighted(decoded, 1.1, cv2.GaussianBlur(decoded, (0, 0), 1), -0.1, 0),
        cv2.bilateralFilter(decoded, 5, 2, 2),
        cv2.convertScaleAbs(decoded, alpha=1.004),
    ):
        seen = examine_compatibility(load(edited))
        assert seen is None or seen.findings == ()


def test_a_picture_that_never_was_a_jpeg_is_not_tested(cat, camera):
    assert examine_compatibility(load(cat)) is None and examine_compatibility(load(camera)) is None
