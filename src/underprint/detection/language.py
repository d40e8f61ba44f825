"""Whether a few printable characters are a message, or what a picture's bits spell by chance."""

import math
import re
import string

import numpy as np

# Per thousand characters of prose in the languages of western Europe.
_PROSE = dict(zip(" etaoinsrhl", (150, 95, 66, 62, 58, 56, 55, 50, 47, 36, 32), strict=True))
_PROSE |= dict(zip("dcumfpgwyb", (30, 24, 23, 20, 16, 16, 15, 13, 13, 11), strict=True))
_PROSE |= dict(zip("vk.,\nxjqz", (9, 7, 9, 7, 4, 3, 3, 2, 2), strict=True))
_PROSE |= dict.fromkeys(string.digits + "_{}:-", 4) | dict.fromkeys(string.ascii_uppercase, 2)
_ALPHABETS: list[dict[str, float]] = [
    {letter: math.log2(1100 / count) for letter, count in _PROSE.items()},
    {letter.upper(): math.log2(1100 / count) for letter, count in reversed(_PROSE.items())},
    {letter: math.log2(2200 / count) for letter, count in _PROSE.items()}
    | dict.fromkeys(string.ascii_uppercase + string.punctuation, 8)
    | dict.fromkeys(string.digits + '"():;=,./', 5.7),
    dict.fromkeys(string.ascii_letters + string.digits + "+/=_{}", 6.1),
    dict.fromkeys(string.hexdigits + " ", 4.3),
    dict.fromkeys(string.printable, 6.7),
]
"""The bits that each character takes in prose, capitals, code, base64, hex, and any text."""
_ALPHABETIC = re.compile("[Α-ωЁА-яёא-תء-ي]")  # Greek, Cyrillic, Hebrew and Arabic
_SYLLABIC = re.compile("[\u0900-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3\uff01-\uff5e]")
_RARE, _NEW_SCRIPT, _SAME_SCRIPT, _SYLLABLE = 10.0, 13.0, 6.5, 14.0
# A contest's flag, an address, JSON, a script or a key.
_FORMULA = re.compile(
    r'(?i:flag|ctf)\{[ -|~]{4,}\}|https?://\w|\{"\w{2,}": ?[\d"\[{]|<\?php|<script|#!/bin|-BEGIN '
)
_JUDGED = 160  # characters
_BEYOND_CHANCE = 30  # bits; the arrays below have a figure for each alphabet
_BEYOND_SMOOTHNESS = np.array([8, 8, 12, 20, 20, 20])
# A channel with a constant bit can give 7-bit characters throughout, and those pass for base64.
_BEYOND_ASCII = np.array([18, 18, 22, 28, 28, 28])
_FEWEST_KINDS = np.array([6, 8, 8, 14, 9, 14])  # of character


def is_message(text: str) -> bool:
    """Text must describe it in far fewer bits than either noise or a smooth picture would."""
    text = text[:_JUDGED]
    if _FORMULA.search(text):
        return True
    if len(set(text)) < _FEWEST_KINDS.min():
        return False
    sizes = np.array([8 * len(letter.encode()) for letter in text])
    # A pattern that repeats is evidence only once.
    is_new = np.array(
        [text.find(text[max(0, at - 2) : at + 1]) >= at - 2 for at in range(len(text))]
    )
    is_first = np.array([text.index(letter) == at for at, letter in enumerate(text)])
    is_new &= is_first | (sizes < 24)
    costs = np.array([_costs(text, alphabet) for alphabet in _ALPHABETS])
    savings = ((sizes - costs) * is_new).cumsum(1)
    is_enough = savings >= _BEYOND_CHANCE
    is_enough &= savings - is_new.cumsum() >= _BEYOND_ASCII[:, None]
    is_enough &= (is_first & (costs < sizes)).cumsum(1) >= _FEWEST_KINDS[:, None]
    if not is_enough.any():
        return False
    alphabet, last = np.unravel_index((savings * is_enough).argmax(), savings.shape)
    spent = costs[alphabet, : last + 1].sum()
    return bool(
        _as_smooth_picture(text[: last + 1].encode()) - spent > _BEYOND_SMOOTHNESS[alphabet]
    )


def _costs(text: str, alphabet: dict[str, float]) -> list[float]:
    costs, script = [], 0
    for letter in text:
        if letter.isascii():
            costs.append(alphabet.get(letter, _RARE))
        elif _ALPHABETIC.match(letter):
            costs.append(_SAME_SCRIPT if ord(letter) >> 7 == script else _NEW_SCRIPT)
            script = ord(letter) >> 7
        else:
            costs.append(_SYLLABLE if _SYLLABIC.match(letter) else 8 * len(letter.encode()))
    return costs


def _as_smooth_picture(data: bytes) -> float:
    """The fewest bits for it as samples of 1 to 8 bits, each much like one shortly before."""
    bits = np.unpackbits(np.frombuffer(data, np.uint8))
    lengths = []
    for depth in (1, 2, 4):
        for weights in (1 << np.arange(depth), 1 << np.arange(depth)[::-1]):
            samples = bits.reshape(-1, depth) @ weights
            for lag in (1, 2, 3, 4, 6):
                counts = np.bincount((samples[lag:] - samples[:-lag]) % (1 << depth))
                counts = counts[counts > 0]
                table = (len(counts) - 1) / 2 * math.log2(len(samples))
                lengths.append(depth * lag + table - counts @ np.log2(counts / counts.sum()))
    ones = bits.reshape(-1, 8).mean(0).clip(1e-6, 1 - 1e-6)  # as opaque alpha fixes some bits
    entropies = -ones * np.log2(ones) - (1 - ones) * np.log2(1 - ones)
    lengths.append(len(data) * entropies.sum() + 12)
    for depth in (4, 8):  # a short stretch cannot pay for a table, so its steps are Laplacian
        steps = np.abs(np.diff(bits.reshape(-1, depth) @ (1 << np.arange(depth)[::-1])))
        lengths.append(len(steps) * math.log2(2 * math.e * steps.mean() + 1))
    return float(min(lengths))
