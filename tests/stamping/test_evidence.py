import numpy as np

from underprint.coding.stamp_seal import stamp_key
from underprint.stamping.level import codeword_snr
from underprint.stamping.modem import tile
from underprint.stamping.modem.evidence import pool_evidence

KEY = stamp_key(None)
MESSAGE = b"thirty-two bytes, not one fewer!"
CODEWORD = tile.SEAL.encode(MESSAGE, KEY)


def field(size, marked, origin=(0, 0), amplitude=0.55):
    chips = tile.repeat(tile.modulate(MESSAGE, KEY), size, origin)
    noise = np.random.default_rng(0).normal(size=chips.shape)
    return (0.3 * (amplitude * marked * chips + noise)).astype(np.float32)


def test_any_part_of_the_tile_gives_the_message_and_says_nothing_of_the_rest():
    evidence = pool_evidence(field((52, 52), 1, (37, -20), 0.6), KEY, (37, -20))
    assert np.count_nonzero(evidence) <= 52 * 52
    assert tile.SEAL.decode(evidence, KEY) == MESSAGE


def test_an_unmarked_half_costs_little():
    alone = codeword_snr(pool_evidence(field((64, 64), 1), KEY), CODEWORD)
    beside_noise = pool_evidence(field((128, 64), np.arange(128) < 64), KEY)
    # Weighing both halves alike would leave a half.
    assert codeword_snr(beside_noise, CODEWORD) > 0.8 * alone


def test_silence_is_no_evidence():
    assert not pool_evidence(np.zeros((40, 60), np.float32), KEY).any()
