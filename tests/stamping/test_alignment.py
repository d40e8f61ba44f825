import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from underprint.coding.stamp_seal import TAG_BYTES, stamp_key
from underprint.stamping import stamp_method, stamp_method_names
from underprint.stamping.collecting import MOST_FURTHER_SIGHTINGS
from underprint.stamping.geometry import project, rectangle, scaling, shift, warp
from underprint.stamping.modem import reader, tile
from underprint.stamping.modem.alignment import align, align_to_edges
from underprint.stamping.search import MOST_SIGHTINGS

KEY = stamp_key(None)


@settings(max_examples=25)
@given(
    turn=st.floats(0, 2 * np.pi),
    scale=st.floats(0.65, 1),
    stretch=st.floats(1, 1.3),
    mirror=st.sampled_from([1, -1]),
    lean=st.floats(-4e-4, 4e-4),
    offset=st.floats(0, 64),
)
def test_the_pilot_gives_any_geometry(turn, scale, stretch, mirror, lean, offset):
    cos, sin = np.cos(turn), np.sin(turn)
    truth = shift(offset, 2 * offset) @ [[cos, -sin, 0], [sin, cos, 0], [lean, -lean / 2, 1]]
    truth = truth @ scaling(mirror * scale, scale / stretch) @ shift(-48, -48)
    chips = tile.modulate(b"x" * 32, KEY)
    field = warp(chips, truth, (96, 96), cv2.INTER_LANCZOS4, cv2.BORDER_WRAP)
    field += np.random.default_rng(0).normal(0, 2, field.shape)

    found = align(field.astype(np.float32))

    inner = rectangle(64, 64) + 16
    error = (project(found.to_chips, inner) - project(truth, inner) + 32) % tile.TILE - 32
    assert np.abs(error).max() < 0.4


def test_noise_does_not_lock():
    rng = np.random.default_rng(0)
    locks = [align(rng.standard_normal((96, 128), np.float32)).lock for _ in range(10)]
    assert max(locks) < reader.LOCKED


def test_false_reads_stay_under_one_in_a_million():
    def tags(seal, thorough):
        return sum(width for _, width in seal.lists(thorough))

    seals = [stamp_method(name).seal for name in stamp_method_names()]
    tags_checked = MOST_SIGHTINGS * sum(tags(seal, True) + tags(seal, False) for seal in seals)
    # Twice, for a PDF's picture in tiles.
    tags_checked += 2 * MOST_FURTHER_SIGHTINGS * max(tags(seal, True) for seal in seals)
    assert tags_checked / 256**TAG_BYTES < 1e-6


@pytest.mark.parametrize(("chips", "turns"), [((58, 58), 1), ((70, 104), 2), ((86, 86), 3)])
def test_edges_give_any_count_of_chips_from_a_faint_half_masked_pilot(chips, turns):
    marked = tile.repeat(tile.modulate(b"x" * 32, KEY), chips) * (np.arange(chips[0]) < 40)
    size = (76, 2 * round(38 * chips[1] / chips[0]))
    field = np.rot90(cv2.resize(marked, size, interpolation=cv2.INTER_LANCZOS4), turns)
    field = field + np.random.default_rng(0).normal(0, 2, field.shape)

    found = align_to_edges(field.astype(np.float32))

    corners = project(found.to_chips, rectangle(*field.shape[::-1]))
    assert np.abs(np.roll(corners, turns, 0) - rectangle(*chips)).max() < 2


@pytest.mark.parametrize("turns", range(4))
def test_edges_give_a_mirrored_grid(turns):
    marked = tile.repeat(tile.modulate(b"x" * 32, KEY), (120, 84))
    field = np.rot90(marked[:, ::-1], turns)
    field = field + np.random.default_rng(0).normal(0, 4, field.shape)

    found = align_to_edges(field.astype(np.float32))

    corners = project(found.to_chips, rectangle(*field.shape[::-1]))
    assert np.abs(np.roll(corners, turns, 0) - rectangle(120, 84)[[1, 0, 3, 2]]).max() < 1
