"""A new stamp never destroys an earlier one."""

import numpy as np
import pytest

import underprint as up
from underprint.channels import edits


@pytest.fixture(scope="module")
def first(coffee):
    return up.stamp(coffee, "the first stamp, with no key").pixels


def turned_crop(pixels):
    return edits.rotate(pixels[20:380, 60:560], 25)


@pytest.mark.parametrize("medium", ["screen", "print"])
def test_one_key_is_refused_even_on_a_cropped_and_turned_copy(first, medium):
    for copy in (first, turned_crop(first)):
        with pytest.raises(up.InputError, match="already has a stamp under this key"):
            up.stamp(copy, "newer", medium=medium)


@pytest.mark.parametrize("edit", [np.asarray, turned_crop])
def test_both_read_after_a_keyed_stamp_over_an_unkeyed_one(first, edit):
    both = up.stamp(edit(first), "second", key="other")
    assert "earlier stamp" in both.notes[-1]
    copy = edits.jpeg(both.pixels, 85)
    assert up.read(copy, key="other").text == "second"
    assert up.read(copy).text == "the first stamp, with no key"


def test_a_stamp_whose_key_is_unknown_is_kept_too(cat):
    both = up.stamp(up.stamp(cat, "theirs", key="other"), "a longer message, and mine")
    assert up.read(both, key="other").text == "theirs"
    assert up.read(both).text == "a longer message, and mine"


def test_a_key_that_finds_nothing_tells_of_an_unkeyed_stamp(first):
    with pytest.raises(up.NothingFound, match="one with no key"):
        up.read(first, key="other")
