import cv2
import numpy as np
import pytest
from PIL import Image

import underprint as up
from underprint.channels import edits
from underprint.stamping.modem import Modem
from underprint.stamping.subject import subject_mask


def test_the_mask_follows_a_subject_that_is_off_centre(cat):
    scene, head = np.full((300, 450, 3), (90, 130, 200), np.uint8), np.zeros((300, 450), np.uint8)
    cv2.circle(head, (320, 150), 100, 1, -1)
    scene[head > 0] = cat[:, :450][head > 0]
    mask = subject_mask(scene)
    assert mask[head > 0].min() == 255
    assert not mask[:, :80].any()
    assert len(np.unique(mask)) > 200


@pytest.mark.parametrize("shape", [(128, 128), (130, 3000), (3000, 130)])
@pytest.mark.parametrize("levels", [1, 256])
def test_half_is_open_where_there_is_no_subject(shape, levels):
    mask = subject_mask(np.random.default_rng(0).integers(0, levels, (*shape, 3), np.uint8))
    assert mask.shape == shape
    assert 0.45 < mask.mean() / 255 < 0.8


@pytest.mark.parametrize("medium", ["screen", "print"])
def test_a_stamp_on_the_subject_spares_the_background(astronaut, medium):
    stamped = up.stamp(astronaut, "subject", medium=medium, mask="subject").pixels
    closed = subject_mask(astronaut) == 0
    assert closed.mean() > 0.25
    assert np.array_equal(stamped[closed], astronaut[closed])
    assert up.read(edits.jpeg(stamped, 75)).text == "subject"


def test_a_subject_that_cannot_hold_the_message_borrows_from_its_surroundings(cat, monkeypatch):
    def picky(self, picture, stamp, stamp_anyway=Modem.stamp):
        if stamp.mask.mean() < 0.65 * 255:
            raise up.InputError("too little room")
        return stamp_anyway(self, picture, stamp)

    monkeypatch.setattr(Modem, "stamp", picky)
    stamped = up.stamp(cat, bytes(32), mask="subject")
    assert "surroundings" in stamped.notes[-1]
    assert up.read(stamped).message == bytes(32)


def test_a_cut_out_is_its_own_subject(cat):
    alpha = np.zeros(cat.shape[:2], np.uint8)
    alpha[:, :200] = 255
    assert up.read(up.stamp(np.dstack([cat, alpha]), "cut", mask="subject")).text == "cut"


def test_a_file_called_subject_needs_its_folder(command, tmp_path, cat):
    mask = np.zeros(cat.shape[:2], np.uint8)
    mask[:, :225] = 255
    Image.fromarray(mask).save(tmp_path / "subject", "PNG")
    Image.fromarray(cat).save(tmp_path / "cat.png")
    for name, is_file in (("./subject", True), ("subject", False)):
        command("stamp", "cat.png", "--text", "a", "--mask", name, "-o", "out.png", "--force")
        stamped = np.asarray(Image.open(tmp_path / "out.png"))
        assert np.array_equal(stamped[:, 225:], cat[:, 225:]) == is_file


@pytest.mark.parametrize(("kind", "nearest"), [("u1", 255), ("u2", 65535), ("u2", 6000)])
def test_a_depth_map_grades_the_stamp(tmp_path, cat, kind, nearest):
    cat = np.tile(cat[:, 150:300], (1, 3, 1))  # so that each third hides as much as the others
    depth = np.tile(np.linspace(0, nearest, 150), (100, 1)).astype(kind)
    Image.fromarray(depth).save(tmp_path / "depth.png")
    stamped = up.stamp(cat, "deep", mask=tmp_path / "depth.png").pixels
    change = np.abs(stamped.astype(int) - cat).mean((0, 2))
    assert not change[:45].any()
    assert 0 < 1.5 * change[100:200].mean() < change[350:].mean()
    assert up.read(edits.jpeg(stamped, 75)).text == "deep"
