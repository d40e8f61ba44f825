"""The stamps' formats: docs/stamp-format.md."""

import hmac
from pathlib import Path

import numpy as np
import pytest

import underprint as up
from underprint.coding.keys import keystream
from underprint.coding.stamp_code import candidates
from underprint.coding.stamp_seal import stamp_key
from underprint.stamping import MEDIA, stamp_method_names
from underprint.stamping.modem import tile

# Never make these again. Those for print are photos of simulated prints.
FROZEN = Path(__file__).parent / "frozen"
WEIGHTS = (1000, 1189, 1414, 1682, 2000, 2378, 2828, 3364, 4000, 4757, 5657, 6727)


@pytest.mark.parametrize("method", stamp_method_names())
@pytest.mark.parametrize(("medium", "key"), list(zip(MEDIA, (None, "frozen key"), strict=True)))
def test_every_method_and_medium_has_a_frozen_stamp_that_reads(method, medium, key):
    reading = up.read(FROZEN / f"{method}-{medium}.jpg", key=key, method=method)
    assert reading.text == f"for {medium}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("modem-masked", "thirty-two bytes, not one fewer!"),
        ("modem-monochrome", "8 bytes!"),
        ("modem-2-screen", "for screen"),
        ("modem-2-print", "for print"),
        ("modem-2-long", "long " * 25),
    ],
)
def test_the_modem_s_other_frozen_stamps_read(name, text):
    assert up.read(FROZEN / f"{name}.jpg").text == text


def test_the_tile_is_as_the_manual_says():
    def subkey(key, purpose):
        return hmac.digest(key, purpose.encode(), "sha256")

    def bits(data):
        return [byte >> shift & 1 for byte in data for shift in range(7, -1, -1)]

    message, key = b"twenty-one bytes long", subkey(b"underprint stamp", "public")
    tag = hmac.digest(subkey(key, "stamp tag"), message, "sha256")[:5]
    plain = [*bits(message + bytes(3)), 0, 1, 1]
    stream = bits(hmac.digest(subkey(key, "stamp text"), tag, "sha512"))
    data = bits(tag) + [a ^ b for a, b in zip(plain, stream, strict=False)]

    ranked = sorted(range(4096), key=lambda i: sum(w for j, w in enumerate(WEIGHTS) if i >> j & 1))
    ones = np.array([i for i, bit in zip(sorted(ranked[-235:]), data, strict=True) if bit])
    codeword = np.array([np.sum(ones & j == j) % 2 for j in range(4096)])
    words = np.frombuffer(keystream(key, "stamp order", 8 * 4096), "<u8")
    chips = codeword[np.argsort(words)] ^ bits(keystream(key, "stamp signs", 512))

    written = tile.data_chips(tile.SEAL.encode(message, stamp_key(None)), stamp_key(None))
    assert np.array_equal(written.ravel(), 1 - 2 * chips)


def test_a_long_message_s_cipher_is_as_the_manual_says():
    message, key = bytes(range(128)), stamp_key(None)
    codeword = tile.SEAL.encode(message, key)
    sealed = np.packbits(candidates(1 - 2.0 * codeword, 1067, 1)[0]).tobytes()

    secret = hmac.digest(key, b"stamp text", "sha256")
    stream = b"".join(hmac.digest(secret, sealed[:5] + zeros, "sha512") for zeros in (b"", b"\0"))
    assert bytes(a ^ b for a, b in zip(sealed[5:], stream, strict=False)) == message
