"""Carriers made by any release must always open, here and by the published format alone."""

import contextlib
import hashlib
import hmac
import io
import math
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from PIL import Image

import underprint as up
from underprint.coding.envelope import Keyring, unseal_padded
from underprint.coding.layout import block_shape
from underprint.coding.ternary_polar import RANKINGS, ranked
from underprint.pictures import jpeg, psnr

FROZEN = Path(__file__).parent / "frozen"  # covers from scikit-image's "chelsea", CC0
PASSWORD = "fróst"
TEXT = b"Frozen in format 1. " * 9
TEXT_2 = b"Frozen in format 2. " * 9
FILE = hashlib.shake_128(b"frozen").digest(1000)


def test_text_without_a_password_in_grey():
    secret = up.reveal(FROZEN / "text.png", password=None)
    assert (secret.kind, secret.name, secret.data) == ("text", None, TEXT)


def test_a_file_around_transparent_pixels():
    secret = up.reveal(FROZEN / "file.png", password=PASSWORD)
    assert (secret.kind, secret.name, secret.data) == ("file", "naïve.bin", FILE)


def test_an_exact_picture_with_alpha(coffee):
    expected = np.dstack([coffee[100:116, 200:220], coffee[:16, :20, 0]])
    assert np.array_equal(up.reveal(FROZEN / "exact.png", password=PASSWORD).pixels, expected)


@pytest.mark.parametrize(
    ("name", "size", "digest"),
    [("planes.png", (60, 80), "fc7073635471e2e2"), ("photo.png", (40, 48), "60370849186905f6")],
)
def test_pictures_that_travel_as_avif_and_jpeg(coffee, name, size, digest):
    pixels = up.reveal(FROZEN / name, password=PASSWORD).pixels
    assert psnr(pixels, coffee[100 : 100 + size[0], 200 : 200 + size[1]]) > 28
    assert hashlib.sha256(pixels).hexdigest()[:16] == digest


def test_a_padded_envelope():
    assert unseal_padded((FROZEN / "padded.bin").read_bytes(), Keyring(PASSWORD)) == TEXT


def test_the_longest_blocks_are_ranked_as_published():
    assert block_shape(4000 * 3000 * 3) == (2**17, 275)
    orders = b"".join(ranked(2**17, ranking).astype("<u4").tobytes() for ranking in RANKINGS)
    assert hashlib.sha256(orders).hexdigest()[:16] == "17dedb335fd0a0ce"


@pytest.mark.parametrize(
    "name",
    [
        *("rgb.png", "few-blocks.png"),
        *("coefficients.jpg", "progressive.jpg", "short-span.jpg"),
        *("resavable.jpg", "resavable.png", "resaved.jpg"),
    ],
)
def test_text_in_each_kind_of_carrier(name):
    assert up.reveal(FROZEN / name, password=PASSWORD).data == TEXT


@pytest.mark.parametrize("name", ["lattice-2.jpg", "lattice-2-resaved.png", "lattice-2-part.jpg"])
def test_text_on_the_second_lattice(name):
    assert up.reveal(FROZEN / name, password=PASSWORD).data == TEXT_2


def test_a_lattice_of_two_words():
    data = up.reveal(FROZEN / "lattice-2-words.jpg", password=PASSWORD).data
    assert data == hashlib.shake_128(b"frozen").digest(12_000)


# A reader written from the format page.


def subkey(key, purpose):
    return hmac.digest(key, purpose, "sha256")


def words(key, purpose, code, count):
    chacha = Cipher(algorithms.ChaCha20(subkey(key, purpose), bytes(16)), None).encryptor()
    return struct.unpack_from(f"<{count}{code}", chacha.update(bytes(8 * count)))


def transform(columns):
    parts = columns[None]
    while parts.shape[1] > 1:
        a, b = np.split(parts, 2, axis=1)
        parts = np.stack([(a + b) % 3, b], axis=1).reshape(-1, *a.shape[1:])
    return parts[:, 0]


def syndromes(x, key):
    n = len(x)
    length = next(2**m for m in range(17, -1, -1) if 7 * (-n % 2**m) <= n)
    rows = np.pad(np.array(x, np.uint8), (0, -n % length)).reshape(length, -1)
    turns = np.array(words(key, b"turns", "I", length))[:, None]
    rows = np.take_along_axis(rows, (np.arange(rows.shape[1]) + turns) % rows.shape[1], axis=1)
    return transform(rows[sorted(range(length), key=words(key, b"rows", "Q", length).__getitem__)])


def trits(matrix, width, roots, doubt):
    i, z = np.arange(len(matrix)), np.full(len(matrix), doubt)
    for bit in range(len(matrix).bit_length() - 1):
        root = z
        for _ in range(roots):
            root = np.sqrt(root)
        z = np.select([i >> bit & 1 == 0, i >> bit > 1], [1 - np.sqrt(1 - z), np.sqrt(z)], z / root)
    return matrix[np.lexsort((i, z)), :width].ravel()


def stretched(salt, password=PASSWORD):
    argon = Argon2id(salt=salt, length=32, iterations=3, lanes=1, memory_cost=65536)
    return argon.derive(password.encode())


def opened(stream, key):
    mask = struct.pack("<I", *words(key, b"length", "I", 1))
    length = int.from_bytes(stream[:4]) ^ int.from_bytes(mask)
    with contextlib.suppress(InvalidTag):
        aead = ChaCha20Poly1305(subkey(key, b"cipher"))
        return aead.decrypt(bytes(12), stream[4 : 4 + length], stream[:4])
    return None


def plaintext(x, width=None):
    n = len(x)
    size = min(max(512, 2 ** (n // 128).bit_length()), 4096)
    offsets = words(bytes(32), b"salt", "I", size)
    salted = [x[j * n // size + offsets[j] % (n // size)] for j in range(size)]
    salt = trits(syndromes(salted, bytes(32)), None, 2, 0.5)[:81]
    key = stretched(hashlib.sha256(salt).digest()[:16])

    matrix = syndromes(x, key)
    for ranking in [(3, 0.5), (2, 0.5), (1, 0.5), (1, 1 - 2**-10)]:
        digits = "".join(map(str, trits(matrix, width, *ranking)[:20_000]))  # enough for these
        groups = (int(digits[at : at + 12], 3) % 2**19 for at in range(0, len(digits) - 11, 12))
        bits = "".join(f"{group:019b}" for group in groups)
        stream = bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8))
        if plain := opened(stream, key):
            return plain
    return None


def samples(name):
    return np.asarray(Image.open(FROZEN / name)).ravel()


def text_in(x, width=None):
    plain = plaintext(x, width)
    assert plain[:5] == b"\1\1\1\0\0"
    return zlib.decompress(plain[5:], wbits=-15)


def test_the_page_on_samples():
    pixels = np.asarray(Image.open(FROZEN / "file.png"))
    x = (pixels[pixels[..., 3] > 0][:, :3].ravel() % 3).tolist()
    name = "naïve.bin".encode()
    assert plaintext(x) == b"\1\0\0" + len(name).to_bytes(2) + name + FILE


def test_the_page_on_a_few_blocks():
    assert text_in(samples("few-blocks.png") % 3, width=16) == TEXT


def test_the_page_on_grain():
    pairs = samples("grain.png") % 4
    stream = bytes((pairs[: len(pairs) // 4 * 4].reshape(-1, 4) @ [64, 16, 4, 1]).tolist())
    plain = opened(stream[16:], stretched(stream[:16], "correct horse"))
    assert plain == b"\1\0\0\0\x09bytes.bin" + bytes(range(256))


def test_the_page_on_planes():
    plain = plaintext(samples("planes.png") % 3)
    assert plain[:6] == b"\1\2\0\0\0\1"
    planes = plain[14 + sum(struct.unpack_from(">II", plain, 6)) :]
    numbers = np.array(struct.unpack_from(">3I9h3i", planes))
    files = io.BytesIO(zlib.decompress(planes[42:], wbits=-15))
    p = np.dstack([Image.open(io.BytesIO(files.read(size))).convert("L") for size in numbers[:3]])
    colour = np.rint((p @ numbers[3:12].reshape(3, 3) + numbers[12:]) / 4096).clip(0, 255)
    assert np.array_equal(colour, up.reveal(FROZEN / "planes.png", password=PASSWORD).pixels)


def test_the_page_on_coefficients():
    file = jpeg.read((FROZEN / "coefficients.jpg").read_bytes())
    weights = 1, 4 * 4, 4 * 4  # 4:2:0
    modes = sorted((file.steps[c, k] ** 2 * weights[c], k, c) for c in range(3) for k in range(64))
    x = [int(value) % 3 for _, k, c in modes for value in file.plane(c)[..., k].flat]
    assert text_in(x) == TEXT


def test_the_page_on_the_lattice():
    file = jpeg.read((FROZEN / "lattice-2.jpg").read_bytes())
    luma = file.plane(0)[: file.frame.height // 8, : file.frame.width // 8] * file.steps[0]
    luma = luma.reshape(-1, 64).tolist()
    blocks, quality, margin, extent, degree = len(luma), 75, 3, 15, 16
    places, standard = (5, 2, 4, 1, 8, 3, 7, 9, 12, 6), (10, 12, 12, 11, 13, 14, 14, 14, 16, 16)
    stride = next(t for t in range(618034 * blocks // 10**6, blocks) if math.gcd(t, blocks) == 1)
    rows = [luma[r * stride % blocks] for r in range(blocks)]

    def cells(place, entry, stretch, extra):
        step = max(6, math.ceil(stretch * ((entry * (200 - 2 * quality) + 50) // 100))) + extra
        return [round(row[place] / step) for row in rows]

    start = 24 * (22 * (6 * (quality - 20) + margin) + extent)
    named = np.unpackbits(np.uint8(words(bytes(32), b"pilot signs", "B", start + 24)[start:])) + 1
    pilot = np.array(cells(5, 10, 2, 9)[:192]) % 3
    assert np.count_nonzero(pilot) >= 96
    assert np.array_equal(pilot[pilot > 0], named[pilot > 0])

    bands = np.array([cells(*band, 1.5, 2) for band in zip(places, standard, strict=True)])
    run = bands.ravel()[192:] % 3
    assert len(run) <= 65536  # one word
    checks = 4 * (len(run) // (4 + degree))
    size = checks * degree // 4
    parity, body = run[:checks], run[checks : checks + size]
    layers = (words(bytes(32), b"layer %d" % k, "Q", size) for k in range(4))
    members = [i for layer in layers for i in sorted(range(size), key=layer.__getitem__)]
    signs = 1 - 2 * (np.array(words(bytes(32), b"signs", "B", 4 * size)) % 2)
    sums = np.cumsum(signs * body[members])[degree - 1 :: degree] % 3
    is_written = bands.any(axis=0)[np.arange(192, 192 + checks) % blocks]
    assert is_written.mean() > 0.9
    assert np.array_equal(parity[is_written], sums[is_written])
    assert text_in(body) == TEXT_2


def test_the_page_on_the_first_lattice():
    file = jpeg.read((FROZEN / "resaved.jpg").read_bytes())
    luma = file.plane(0)[: file.frame.height // 8, : file.frame.width // 8] * file.steps[0]
    luma = luma.reshape(-1, 64).tolist()
    places, standard, blocks = (5, 1, 2, 4), (10, 11, 12, 12), len(luma)
    steps = [max(3, (entry * (200 - 2 * 75) + 50) // 100) for entry in standard]
    cells = [(b[k] + d // 2) // d % 3 for b in luma for k, d in zip(places, steps, strict=True)]

    pilot = [4 * (j * blocks // 64 + j**3 % (blocks // 64)) for j in range(64)]
    start = 64 * (8 * 75 + 1)
    named = words(bytes(32), b"pilots", "B", start + 64)[start:]
    assert [cells[at] for at in pilot] == [byte % 3 for byte in named]

    assert len(cells) - 64 <= 4424  # one word
    free = [at for at in range(0, len(cells), 4) if at not in pilot]
    parity = [free[j * len(free) // 224] for j in range(224)]
    body = [cell for at, cell in enumerate(cells) if at not in {*pilot, *parity}]
    checks, data = (
        "".join(str(cells[at]) for at in parity),
        "".join(map(str, body)).ljust(4200, "0"),
    )
    word = [int(checks[at : at + 7], 3) for at in range(0, 224, 7)]
    word += [int(data[at : at + 6], 3) for at in range(0, 4200, 6)]
    for root in range(32):
        assert sum(symbol * pow(6, root * i, 733) for i, symbol in enumerate(word)) % 733 == 0
    assert text_in(body) == TEXT
