"""Error correction for a run of trits, from soft evidence: repeat-accumulate codes over GF(3).

Each data trit is in four checks, one of each layer. A parity trit is the running sum of the checks
up to its own, so encoding is a sum. Decoding is layered belief propagation.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from underprint.arrays import Flags, Floats, Indices, Trits
from underprint.coding.keys import KEY_BYTES, keystream, permutation
from underprint.coding.trits import mod3
from underprint.native import kernel
from underprint.threads import map_on_cores

_LAYERS = 4  # with three, about one long word in ten thousand would decode to a neighbour
_LONGEST_WORD = 1 << 16  # its messages stay in the cache
_PUBLIC_KEY = bytes(KEY_BYTES)
_ROUNDS = 60
_FLOOR = np.float32(1e-4)  # of a message, so that a product of five is still a normal float32
_HALF, _ONE, _SINE = np.float32(0.5), np.float32(1), np.float32(np.sqrt(0.75))


class Code:
    """For a run of at most `total` trits: all the parity, and then the data.

    Each check sums `degree` data trits, so the parity's share is 4 / (4 + degree). Trit i of the
    run belongs to word i mod `words`.
    """

    def __init__(self, total: int, degree: int) -> None:
        self.words, self._degree = -(-total // _LONGEST_WORD), degree
        self._checks = _LAYERS * (total // (self.words * (_LAYERS + degree)))
        self.parity_size = self.words * self._checks
        self.data_size = self.parity_size * degree // _LAYERS
        self.size = self.parity_size + self.data_size

    def parity_of(self, data: Trits) -> Trits:
        members, negated = (part[:, 2:] for part in self._graph)
        terms = data.reshape(-1, self.words)[members - self._checks]
        terms <<= negated[..., None].view(np.uint8)  # twice a trit is its negative
        return mod3(terms.sum(axis=1, dtype=np.int32).cumsum(axis=0)).ravel()

    def decode(self, likelihoods: Callable[[slice], Floats]) -> Trits | None:
        """The data, or None if no codeword is found.

        `likelihoods` gives (trits, 3) positive odds for a slice of the run.
        """
        members, negated = self._graph

        def decode_word(word: int) -> Trits | None:
            beliefs = likelihoods(slice(word, self.size, self.words))
            # The last row is the running sum before the first check, a sure 0.
            beliefs = np.ascontiguousarray(np.vstack([beliefs, [1, 0, 0]]), np.float32)
            messages = np.ones((*members.shape, 3), np.float32)
            scratch = np.empty((members.shape[1], 4), np.float32)
            trits = np.empty(len(beliefs), np.uint8)
            graph = members, negated.view(np.uint8), self._checks, 2 + self._degree
            found = _propagate(beliefs, len(beliefs), *graph, messages, scratch, trits)
            return trits[self._checks : -1] if found else None

        # One word is enough to tell that the damage is too great.
        if (first := decode_word(0)) is None:
            return None
        words = [first, *map_on_cores(decode_word, range(1, self.words))]
        found = [word for word in words if word is not None]
        return np.column_stack(found).ravel() if len(found) == self.words else None

    @cached_property
    def _graph(self) -> tuple[Indices, Flags]:
        """(checks, 2 + degree) each: the places in a word that sum to 0, and which are negated."""
        size, checks = self.data_size // self.words, np.arange(self._checks)
        layers = [permutation(_PUBLIC_KEY, f"layer {layer}", size) for layer in range(_LAYERS)]
        data = self._checks + np.concatenate(layers).reshape(self._checks, -1)
        members = np.column_stack([checks, (checks - 1) % (self._checks + size + 1), data])
        signs = np.frombuffer(keystream(_PUBLIC_KEY, "signs", data.size), np.uint8) & 1
        own = np.broadcast_to([True, False], (self._checks, 2))
        return members.astype(np.int32), np.hstack([own, signs.reshape(data.shape) > 0])


@kernel
def _propagate(
    beliefs: Floats,
    length: int,
    members: Indices,
    negated: Trits,
    checks: int,
    degree: int,
    messages: Floats,
    scratch: Floats,
    trits: Trits,
) -> bool:
    """Refine the beliefs, (length, 3), until their likeliest `trits` meet every check.

    Odds on a trit x are summed up in one complex number, the mean of exp(2πi·x/3), and the number
    of a sum of trits is the product of theirs.
    """
    for _ in range(_ROUNDS):
        for place in range(length):
            p0, p1, p2 = beliefs[3 * place], beliefs[3 * place + 1], beliefs[3 * place + 2]
            trits[place] = 0 if p0 >= max(p1, p2) else 1 if p1 >= p2 else 2
        if _is_codeword(trits, members, negated, checks, degree):
            return True
        for check in range(checks):
            real, imaginary = _ONE, np.float32(0)
            for slot in range(degree):
                edge = check * degree + slot
                at = 3 * members[edge]
                for value in range(3):
                    beliefs[at + value] /= messages[3 * edge + value]
                p0, p1, p2 = beliefs[at], beliefs[at + 1], beliefs[at + 2]
                share = _ONE / (p0 + p1 + p2)
                x = (p0 - _HALF * (p1 + p2)) * share
                y = (-_SINE if negated[edge] else _SINE) * (p1 - p2) * share
                scratch[4 * slot], scratch[4 * slot + 1] = x, y
                scratch[4 * slot + 2], scratch[4 * slot + 3] = real, imaginary
                real, imaginary = _times(real, imaginary, x, y)
            real, imaginary = _ONE, np.float32(0)
            for slot in range(degree - 1, -1, -1):
                edge = check * degree + slot
                x, y = _times(real, imaginary, scratch[4 * slot + 2], scratch[4 * slot + 3])
                y *= _SINE if negated[edge] else -_SINE
                messages[3 * edge] = max(_HALF + x, _FLOOR)
                messages[3 * edge + 1] = max(_HALF - _HALF * x + y, _FLOOR)
                messages[3 * edge + 2] = max(_HALF - _HALF * x - y, _FLOOR)
                for value in range(3):
                    beliefs[3 * members[edge] + value] *= messages[3 * edge + value]
                real, imaginary = _times(real, imaginary, scratch[4 * slot], scratch[4 * slot + 1])
    return False


def _times(
    a: np.float32, b: np.float32, c: np.float32, d: np.float32
) -> tuple[np.float32, np.float32]:
    return a * c - b * d, a * d + b * c


def _is_codeword(trits: Trits, members: Indices, negated: Trits, checks: int, degree: int) -> bool:
    for check in range(checks):
        total = 0
        for edge in range(check * degree, (check + 1) * degree):
            total += trits[members[edge]] * (1 + negated[edge])
        if total % 3:
            return False
    return True
