"""From any method's sightings to a message: decoding, pooling frames, and the bound on decodes."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from underprint.arrays import Floats
from underprint.coding.stamp_seal import Seal, stamp_key
from underprint.stamping.blas import one_blas_thread
from underprint.stamping.method import Reading, Sighting, StampMethod
from underprint.stamping.scene import Scene

# For each method and frame. Each is decoded twice at most; the odds of a false read rest on it.
MOST_SIGHTINGS = 64
MOST_FRAMES = 32  # in a pool; older ones drop out, as the camera may have moved on
POOLED = 3  # times as much signal as one frame has, for the longer messages


@dataclass(frozen=True)
class Attempt:
    """What came of a search."""

    message: bytes | None
    sighting: Sighting | None
    """The one that gave the message, or else the surest."""
    evidence: Floats
    """That sighting's own soft value for each code bit, positive for a 0. Zeros without one."""
    certain: tuple[Sighting, ...] = ()
    """After a miss, those that show a stamp beyond doubt."""

    @one_blas_thread()
    def reading(self, method: StampMethod, key: bytes, frame: int = 0) -> Reading | None:
        if self.message is None or self.sighting is None:
            return None
        corners = self.sighting.corners(self.message, key)
        return Reading.at(corners, self.message, method.name, frame)


@one_blas_thread()
def decode(
    seal: Seal, sightings: Iterable[Sighting], key: bytes, earlier: Floats | None = None
) -> Attempt:
    """Decode each sighting, alone and added to `earlier` evidence, until a tag fits."""
    surest = Attempt(None, None, np.zeros(seal.length))
    certain = []
    for sighting in islice(sightings, MOST_SIGHTINGS):
        evidence = sighting.evidence(key)
        message = seal.decode(evidence, key, thorough=sighting.thorough, snr=sighting.most_snr)
        if message is None and earlier is not None:
            message = seal.decode(earlier + evidence, key, snr=POOLED * sighting.most_snr)
        if message is not None:
            return Attempt(message, sighting, evidence)
        if surest.sighting is None or sighting.sureness > surest.sighting.sureness:
            surest = Attempt(None, sighting, evidence)
        if sighting.is_certain:
            certain.append(sighting)
    return replace(surest, certain=tuple(certain))


def search(method: StampMethod, scene: Scene, key: bytes) -> Attempt:
    """Look for one stamp of this method anywhere in the scene."""
    return decode(method.seal, method.sightings(scene), key)


def unkeyed_message(method: StampMethod, miss: Attempt, key: bytes) -> bytes | None:
    """After a miss under a key: the message of a stamp with none, if the search came on one."""
    public = stamp_key(None)
    if key == public or miss.sighting is None:
        return None
    clearest = sorted(miss.certain, key=lambda sighting: -sighting.sureness)[:4]
    return decode(method.seal, clearest or [miss.sighting], public).message


class Pool:
    """One method's evidence from the latest frames of one print."""

    def __init__(self) -> None:
        self._frames: deque[Floats] = deque(maxlen=MOST_FRAMES)

    def search(self, method: StampMethod, scene: Scene, key: bytes) -> Attempt:
        """Search one more frame with the help of those before it, and keep its surest evidence."""
        earlier = np.sum(self._frames.copy(), axis=0)  # other threads may be adding frames
        attempt = decode(
            method.seal, method.sightings(scene), key, earlier if earlier.any() else None
        )
        self._frames.append(attempt.evidence)
        return attempt
