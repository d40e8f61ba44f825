"""What a picture carries before it is stamped, so that a new stamp does not destroy an old one."""

from dataclasses import dataclass

from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError
from underprint.stamping.method import Band, StampMethod
from underprint.stamping.registry import Readers
from underprint.stamping.scene import Scene
from underprint.stamping.search import search, unkeyed_message


@dataclass(frozen=True)
class Earlier:
    """A stamp under another key than the new one's."""

    method: StampMethod
    message: bytes | None
    """If it has no key, and so can be read."""
    bands: tuple[Band, ...]

    def check_kept(self, scene: Scene) -> None:
        if self.message and search(self.method, scene, stamp_key(None)).message != self.message:
            raise InputError(
                "this picture already has a stamp, which a second would destroy; stamp the original"
            )


def find_earlier(scene: Scene, key: bytes, readers: Readers) -> Earlier | None:
    """By the reader's whole search. Refuses a stamp under this very key."""
    found = None
    for method in readers:
        attempt = search(method, scene, key)
        if attempt.message is not None:
            # Two messages under one key would compete, and an edit could bring the older one back.
            raise InputError("this picture already has a stamp under this key; stamp the original")
        message = unkeyed_message(method, attempt, key)
        if message or (attempt.certain and not found):
            seen = filter(None, attempt.certain or [attempt.sighting])
            bands = (*(found.bands if found else ()), *(sighting.band for sighting in seen))
            found = Earlier(method, message, bands)
    return found
