"""Reading one stamp, by any method, from one frame or from a stream of them."""

from collections.abc import Iterable
from itertools import count

from underprint.stamping.method import Reading, StampMethod
from underprint.stamping.scene import Scene
from underprint.stamping.search import Pool, unkeyed_message


class Stream:
    """Frames of one print, as they come. `methods` is gone through once for each frame."""

    def __init__(self, methods: Iterable[StampMethod], key: bytes) -> None:
        self._methods, self._key = methods, key
        self._pools: dict[str, Pool] = {}
        self._numbers = count()
        self.saw_unkeyed = False
        """Whether a frame had a stamp with no key, though a key was given."""

    def add(self, scene: Scene) -> Reading | None:
        frame, pools = next(self._numbers), self._pools
        for method in self._methods:
            found = pools.setdefault(method.name, Pool()).search(method, scene, self._key)
            if reading := found.reading(method, self._key, frame):
                self._pools = {}  # or a later glimpse of another print would give this message
                return reading
            self.saw_unkeyed = self.saw_unkeyed or bool(unkeyed_message(method, found, self._key))
        return None
