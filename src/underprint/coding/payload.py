"""An envelope and its salt, embedded in a run of samples by ±1 changes.

The salt goes first, into a few samples that anyone can find. The envelope then goes into the
whole run in keyed order, leaving those few as they are. The salt may be kept to the first `head`
samples, so that runs of several lengths that start alike share one salt, and so one key.
"""

import hashlib
import secrets
from functools import partial
from itertools import product

import numpy as np

from underprint.arrays import Floats, Indices, Trits
from underprint.coding import envelope
from underprint.coding.distortion import FIXED, Costs
from underprint.coding.embedding import Syndromes, embed, freedom, safe_trits
from underprint.coding.envelope import Keyring
from underprint.coding.keys import KEY_BYTES, SALT_BYTES, keystream
from underprint.coding.layout import block_shape
from underprint.coding.ternary_polar import FOR_MIXED_COSTS, RANKINGS, Ranking
from underprint.coding.trits import apply_changes, bytes_in, from_trits, to_trits, trits_for

_PUBLIC_KEY = bytes(KEY_BYTES)
_SALT_TRITS = 81  # 128.4 bits
_MIN_SAMPLES = 2048
_ATTEMPTS = 8  # each fails at most about once in a hundred times


def room(table: Floats, counts: Floats) -> int:
    """The most bytes of content that fit a run with this many samples in each class of cost.

    It depends only on which changes are forbidden.
    """
    if (size := int(counts.sum())) < _MIN_SAMPLES:
        return 0
    one_way, both_ways = freedom(table, counts)
    # At worst, the salt takes the freest samples.
    both_ways -= _salt_samples(size)
    longest = safe_trits(*block_shape(size), one_way + min(0, both_ways), max(0, both_ways))
    return max(0, bytes_in(max(longest.values())) - envelope.OVERHEAD)


class Payload:
    """Content on its way into a cover. Its key is derived meanwhile, on another thread."""

    def __init__(self, content: bytes, keyring: Keyring) -> None:
        self._content, self._keyring = content, keyring
        self.bits = 8 * (len(content) + envelope.OVERHEAD)
        self._draw_salt()

    def conceal(self, samples: Indices, costs: Costs, head: int | None = None) -> None:
        """Change `samples`, which must have the `room`, in place. This uses up `costs`."""
        places = _salt_places(head or len(samples))
        unsalted, salt_costs = samples[places], Costs(costs.classes[places], costs.table)
        costs.classes[places] = FIXED
        for _ in range(_ATTEMPTS):
            salting = embed(unsalted, salt_costs, self._salt, _PUBLIC_KEY, (FOR_MIXED_COSTS,))
            if salting is not None:
                apply_changes(salted := unsalted.copy(), salting)
                samples[places] = salted
                key = self._keyring.key(_salt_bytes(self._salt))
                changes = embed(samples, costs, to_trits(envelope.seal(self._content, key)), key)
                if changes is not None:
                    return apply_changes(samples, changes)
            self._draw_salt()
        raise ValueError(f"{len(self._content)} bytes do not fit these samples")

    def _draw_salt(self) -> None:
        self._salt = np.array([secrets.randbelow(3) for _ in range(_SALT_TRITS)], np.uint8)
        self._keyring.prepare(_salt_bytes(self._salt))


def recover(samples: Indices, keyring: Keyring, head: int | None = None) -> bytes | None:
    """The content that was concealed under this password, or None."""
    if len(samples) < _MIN_SAMPLES:
        return None
    public = Syndromes(samples[_salt_places(head or len(samples))], _PUBLIC_KEY)
    key = keyring.key(_salt_bytes(public.read(_SALT_TRITS, FOR_MIXED_COSTS)))
    syndromes = Syndromes(samples, key)

    def read(width: int, ranking: Ranking, size: int) -> bytes:
        return from_trits(syndromes.read(trits_for(size), ranking, width))[:size]

    for width, ranking in product(syndromes.layout.widths, RANKINGS):
        size = bytes_in(width * syndromes.layout.length)
        if (content := envelope.unseal(partial(read, width, ranking), size, key)) is not None:
            return content
    return None


def _salt_samples(count: int) -> int:
    return min(max(512, 1 << (count // 128).bit_length()), 4096)


def _salt_places(count: int) -> Indices:
    """One sample from each of some equal stretches of the run."""
    size = _salt_samples(count)
    words = np.frombuffer(keystream(_PUBLIC_KEY, "salt", 4 * size), "<u4")
    return np.arange(size) * count // size + words.astype(np.intp) % (count // size)


def _salt_bytes(salt: Trits) -> bytes:
    # Hashed, so that any picture spells a valid salt and none can be told from a carrier by it.
    return hashlib.sha256(salt.tobytes()).digest()[:SALT_BYTES]
