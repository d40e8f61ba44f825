"""An envelope and its salt, embedded in a run of samples by ±1 changes.

The salt goes first, into a few samples that anyone can find. The envelope then goes into the
whole run in keyed order, leaving those few as they are. The salt may be kept to the first `head`
samples, so that runs of several lengths that start alike share one salt, and so one key.
"""

import hashlib
import secrets
from functools import partial

import numpy as np

from underprint.arrays import Indices, Trits
from underprint.coding import envelope
from underprint.coding.distortion import FIXED, Costs, census
from underprint.coding.embedding import Syndromes, embed, safe_trits
from underprint.coding.envelope import Keyring
from underprint.coding.keys import KEY_BYTES, SALT_BYTES, keystream
from underprint.coding.ternary_polar import FOR_MIXED_COSTS, RANKINGS, Ranking
from underprint.coding.trits import bytes_in, from_trits, mod3, to_trits, trits_for

_PUBLIC_KEY = bytes(KEY_BYTES)
_SALT_TRITS = 81  # 128.4 bits
_MIN_SAMPLES = 2048
_ATTEMPTS = 8  # each fails at most about once in a hundred times


def room(costs: Costs, head: int | None = None) -> int:
    """The most bytes that `conceal` takes. It depends only on which changes are forbidden."""
    if len(costs.classes) < _MIN_SAMPLES:
        return 0
    counts = census(costs.classes)
    for_salt = census(costs.classes[_salt_places(head or len(costs.classes))])
    counts -= for_salt
    counts[FIXED] += for_salt.sum()
    return max(0, bytes_in(max(safe_trits(costs.table, counts).values())) - envelope.OVERHEAD)


def conceal(
    residues: Trits, costs: Costs, content: bytes, keyring: Keyring, head: int | None = None
) -> Trits:
    """The changes, as trits, that hide `content`. It must be no longer than `room(costs)`."""
    places = _salt_places(head or len(residues))
    salt_costs = Costs(costs.classes[places], costs.table)
    rest = Costs(costs.classes.copy(), costs.table)
    rest.classes[places] = FIXED
    for _ in range(_ATTEMPTS):
        salt = np.array([secrets.randbelow(3) for _ in range(_SALT_TRITS)], np.uint8)
        salting = embed(residues[places], salt_costs, salt, _PUBLIC_KEY, (FOR_MIXED_COSTS,))
        if salting is None:
            continue
        salted = residues.copy()
        salted[places] = mod3(residues[places] + salting)
        key = keyring.key(_salt_bytes(salt))
        changes = embed(salted, rest, to_trits(envelope.seal(content, key)), key)
        if changes is not None:
            changes[places] = salting
            return changes
    raise ValueError(f"{len(content)} bytes do not fit these samples")


def recover(residues: Trits, keyring: Keyring, head: int | None = None) -> bytes | None:
    """The content that `conceal` hid under this password, or None."""
    if len(residues) < _MIN_SAMPLES:
        return None
    public = Syndromes(residues[_salt_places(head or len(residues))], _PUBLIC_KEY)
    key = keyring.key(_salt_bytes(public.read(_SALT_TRITS, FOR_MIXED_COSTS)))
    syndromes = Syndromes(residues, key)

    def read(ranking: Ranking, size: int) -> bytes:
        return from_trits(syndromes.read(trits_for(size), ranking))[:size]

    for ranking in RANKINGS:
        content = envelope.unseal(partial(read, ranking), bytes_in(len(residues)), key)
        if content is not None:
            return content
    return None


def _salt_places(count: int) -> Indices:
    """One sample from each of 512 to 4096 equal stretches of the run."""
    size = min(max(512, 1 << (count // 128).bit_length()), 4096)
    words = np.frombuffer(keystream(_PUBLIC_KEY, "salt", 4 * size), "<u4")
    return np.arange(size) * count // size + words.astype(np.intp) % (count // size)


def _salt_bytes(salt: Trits) -> bytes:
    # Hashed, so that any picture spells a valid salt and none can be told from a carrier by it.
    return hashlib.sha256(salt.tobytes()).digest()[:SALT_BYTES]
