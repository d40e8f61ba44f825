"""Carriers made by the first release must always open, here and by the published format alone."""

import contextlib
import hashlib
import hmac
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


def test_a_re_encoded_picture(coffee):
    pixels = up.reveal(FROZEN / "planes.png", password=PASSWORD).pixels
    assert psnr(pixels, coffee[100:160, 200:280]) > 36


def test_a_padded_envelope():
    assert unseal_padded((FROZEN / "padded.bin").read_bytes(), Keyring(PASSWORD)) == TEXT


def test_the_longest_blocks_are_ranked_as_published():
    assert block_shape(4000 * 3000 * 3) == (2**17, 275)
    orders = b"".join(ranked(2**17, ranking).astype("<u4").tobytes() for ranking in RANKINGS)
    assert hashlib.sha256(orders).hexdigest()[:16] == "17dedb335fd0a0ce"


@pytest.mark.parametrize("name", ["coefficients.jpg", "short-span.jpg", "resaved.jpg"])
def test_jpeg_carriers(name):
    assert up.reveal(FROZEN / name, password=PASSWORD).data == TEXT


# A reader written from the format page.


def subkey(key, purpose):
    return hmac.digest(key, purpose, "sha256")


def words(key, purpose, code, count):
    chacha = Cipher(algorithms.ChaCha20(subkey(key, purpose), bytes(16)), None).encryptor()
    return struct.unpack_from(f"<{count}{code}", chacha.update(bytes(8 * count)))


def transform(x):
    a, b = x[: len(x) // 2], x[len(x) // 2 :]
    return transform([(p + q) % 3 for p, q in zip(a, b, strict=True)]) + transform(b) if a else x


def trits(x, key, roots, doubt):
    n = len(x)
    length = next(2**m for m in range(17, -1, -1) if 7 * (-n % 2**m) <= n)
    blocks = -(-n // length)
    shuffle, turns = words(key, b"rows", "Q", length), words(key, b"turns", "I", length)
    matrix = []
    for r in sorted(range(length), key=shuffle.__getitem__):
        row = [*x[r * n // length : (r + 1) * n // length], 0]
        matrix.append([row[(b + turns[r]) % blocks] for b in range(blocks)])
    columns = [transform(list(column)) for column in zip(*matrix, strict=True)]

    def score(i):
        z = doubt
        for bit in range(length.bit_length() - 1):
            if not i >> bit & 1:
                z = 1 - math.sqrt(1 - z)
            elif i >> bit > 1:
                z = math.sqrt(z)
            else:
                root = z
                for _ in range(roots):
                    root = math.sqrt(root)
                z /= root
        return z

    return [column[i] for i in sorted(range(length), key=score) for column in columns]


def plaintext(x):
    n = len(x)
    size = min(max(512, 2 ** (n // 128).bit_length()), 4096)
    offsets = words(bytes(32), b"salt", "I", size)
    salted = [x[j * n // size + offsets[j] % (n // size)] for j in range(size)]
    salt = hashlib.sha256(bytes(trits(salted, bytes(32), 2, 0.5)[:81])).digest()[:16]
    argon = Argon2id(salt=salt, length=32, iterations=3, lanes=1, memory_cost=65536)
    key = argon.derive(PASSWORD.encode())

    for ranking in [(3, 0.5), (2, 0.5), (1, 0.5), (1, 1 - 2**-10)]:
        digits = "".join(map(str, trits(x, key, *ranking)))
        groups = (int(digits[at : at + 12], 3) % 2**19 for at in range(0, len(digits) - 11, 12))
        bits = "".join(f"{group:019b}" for group in groups)
        stream = bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8))
        mask = struct.pack("<I", *words(key, b"length", "I", 1))
        length = int.from_bytes(stream[:4]) ^ int.from_bytes(mask)
        if 17 <= length <= len(stream) - 4:
            aead = ChaCha20Poly1305(subkey(key, b"cipher"))
            with contextlib.suppress(InvalidTag):
                return aead.decrypt(bytes(12), stream[4 : 4 + length], stream[:4])
    return None


def text_in(x):
    plain = plaintext(x)
    assert plain[:5] == b"\1\1\1\0\0"
    return zlib.decompress(plain[5:], wbits=-15)


def test_the_page_on_samples():
    pixels = np.asarray(Image.open(FROZEN / "file.png"))
    x = (pixels[pixels[..., 3] > 0][:, :3].ravel() % 3).tolist()
    name = "naïve.bin".encode()
    assert plaintext(x) == b"\1\0\0" + len(name).to_bytes(2) + name + FILE


def test_the_page_on_coefficients():
    file = jpeg.read((FROZEN / "coefficients.jpg").read_bytes())
    weights = 1, 4 * 4, 4 * 4  # 4:2:0
    modes = sorted((file.steps[c, k] ** 2 * weights[c], k, c) for c in range(3) for k in range(64))
    x = [int(value) % 3 for _, k, c in modes for value in file.plane(c)[..., k].flat]
    assert text_in(x) == TEXT


def test_the_page_on_the_lattice():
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
