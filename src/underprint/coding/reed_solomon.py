"""The decoder of format 1's lattice: interleaved Reed-Solomon codes over GF(733).

Six trits make a symbol, and a parity symbol takes seven. Each word has 700 symbols and 32 of
parity, and corrects any 16. Neighbouring symbols go to different words, which spreads a burst.
"""

import numpy as np

from underprint.arrays import Indices, Trits

_PRIME, _PRIMITIVE = 733, 6
_LENGTH, _CHECKS = _PRIME - 1, 32
_DATA = _LENGTH - _CHECKS
_DATA_TRITS, _CHECK_TRITS = 6, 7
_POWERS = np.array([pow(_PRIMITIVE, exponent, _PRIME) for exponent in range(_LENGTH)])


def parity_size(total: int) -> int:
    """How many of `total` trits must be parity for the rest."""
    parity = _CHECKS * _CHECK_TRITS
    return parity * -(-total // (_DATA * _DATA_TRITS + parity))


def correct(data: Trits, parity: Trits) -> Trits | None:
    """The data as they were written, or None if there are too many errors."""
    count = len(parity) // (_CHECKS * _CHECK_TRITS)
    checks = _symbols(parity, _CHECKS, count, _CHECK_TRITS)
    words = np.vstack([checks, _symbols(data, _DATA, count, _DATA_TRITS)])
    syndromes = _product(_powers(np.arange(_CHECKS)), words)
    for word in np.flatnonzero(syndromes.any(axis=0)):
        if (errors := _errors(syndromes[:, word])) is None:
            return None
        words[:, word] = (words[:, word] - errors) % _PRIME
    return _trits(words[_CHECKS:], _DATA_TRITS)[: len(data)]


def _symbols(trits: Trits, rows: int, words: int, digits: int) -> Indices:
    """(rows, words), filled row by row and then with zeros."""
    padded = np.pad(trits, (0, rows * words * digits - len(trits)))
    return padded.reshape(rows, words, digits) @ 3 ** np.arange(digits)[::-1]


def _trits(symbols: Indices, digits: int) -> Trits:
    spelled = np.arange(_PRIME)[:, None] // 3 ** np.arange(digits)[::-1] % 3
    return spelled.astype(np.uint8)[symbols].ravel()


def _powers(exponents: Indices) -> Indices:
    """The primitive element to each exponent times each place of a word: (exponents, places)."""
    return _POWERS[np.outer(exponents, np.arange(_LENGTH)) % _LENGTH]


def _product(a: Indices, b: Indices) -> Indices:
    # Floats are exact at this size, and have the fast routine.
    return (a.astype(np.float64) @ b.astype(np.float64)).astype(np.int64) % _PRIME


def _errors(syndromes: Indices) -> Indices | None:
    """What was added to each symbol of a word: Berlekamp and Massey, then Forney."""
    locator = earlier = np.eye(1, _CHECKS + 1, dtype=np.int64)[0]
    degree = 0
    for step in range(_CHECKS):
        earlier = np.append(0, earlier[:-1])
        gap = int(locator[: step + 1] @ syndromes[step::-1]) % _PRIME
        improved = (locator - gap * earlier) % _PRIME
        if gap and 2 * degree <= step:
            earlier, degree = locator * pow(gap, -1, _PRIME) % _PRIME, step + 1 - degree
        locator = improved

    exponents = np.arange(_CHECKS + 1)
    inverses = _powers(-exponents)
    places = np.flatnonzero(locator @ inverses % _PRIME == 0)
    if 2 * degree > _CHECKS or len(places) != degree:
        return None
    evaluator = np.convolve(syndromes, locator)[:_CHECKS] @ inverses[:-1, places] % _PRIME
    slopes = exponents * locator @ inverses[:, places] % _PRIME
    errors = np.zeros(_LENGTH, np.int64)
    errors[places] = -evaluator * [pow(int(slope), -1, _PRIME) for slope in slopes]
    return errors
