"""A ledger's and an original's help, on one stamped photo."""

import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint.channels import edits
from underprint.coding.stamp_seal import stamp_key
from underprint.stamping import stamp_method
from underprint.stamping.scene import Scene
from underprint.verifying.informed import read_informed
from underprint.verifying.planes import luma
from underprint.verifying.quantisation import Quantised


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    return up.Ledger(tmp_path_factory.mktemp("ledger") / "sales.db")


@pytest.fixture(scope="module")
def stamped(ledger, coffee):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("underprint.api.master.find_earlier", lambda *_: None)  # it is slow
        return ledger.stamp(coffee, "Ana").pixels


def informed(copy, original, key=None):
    scenes = (Scene(np.ascontiguousarray(each)) for each in (copy, original))
    return read_informed(stamp_method("modem"), *scenes, stamp_key(key))


def test_the_command_gives_each_picture_its_verdict(ledger, stamped, command, tmp_path):
    altered = stamped.copy()
    altered[40:110, 480:550] = stamped[300:370, 40:110]
    Image.fromarray(np.rot90(stamped)).save(tmp_path / "turned.jpg", quality=85)
    Image.fromarray(altered).save(tmp_path / "altered.png")
    status, out, err = command("verify", "turned.jpg", "altered.png", "--ledger", ledger.path)
    lines = out.splitlines()
    assert (status, err) == (3, "")
    assert lines[0].startswith("turned.jpg: Genuine") and ": Ana (" in lines[1]
    assert lines[2].startswith("altered.png: Altered")


def test_the_original_itself_is_not_genuine(cat):
    found = up.verify(cat[:128, :160], original=cat[:128, :160], key="k")
    assert (found.status, found.reading, found.map, bool(found)) == (1, None, None, False)


def test_a_map_never_replaces_an_input(command, cat, tmp_path):
    Image.fromarray(cat).save(tmp_path / "a.png")
    Image.fromarray(cat).save(tmp_path / "b.png")
    run = command("verify", "a.png", "--original", "b.png", "--map", "b.png", "--force")
    assert run.status == 2 and "is the input" in run.err


def test_a_small_crop_reads_with_its_original_and_key(ledger, stamped, coffee):
    crop = stamped[130:310, 250:430]
    reading = informed(crop, coffee)
    assert ledger.find(reading).label == "Ana"
    assert np.allclose(reading.corners, [(0, 0), (180, 0), (180, 180), (0, 180)], atol=1)
    assert informed(crop, coffee, "another key") is None


def test_a_false_original_claims_nothing(stamped, coffee):
    """Made by subtracting a stamp, so that the true original seems to be the stamped one."""
    false = np.clip(2 * coffee.astype(int) - stamped, 0, 255).astype(np.uint8)
    assert informed(coffee, false) is None


def test_jpeg_s_steps_are_found_from_the_pixels(coffee):
    assert Quantised(luma(edits.jpeg(coffee, 75))).is_jpeg
    assert not Quantised(luma(edits.resize(coffee, 0.7))).is_jpeg
