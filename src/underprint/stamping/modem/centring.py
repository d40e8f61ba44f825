"""The last fraction of a chip.

The demodulator answers with the nearest chip, so a field that is a quarter of a chip off its grid
looks aligned, and only weaker. The pilot's strength a little to each side shows which way to go.
"""

from collections.abc import Callable

import numpy as np

from underprint.arrays import Floats
from underprint.stamping.geometry import Size, shift
from underprint.stamping.modem.tile import pilot, repeat

STEP = 0.25  # chips
GAIN = 1.6  # two sides' difference over their sum, for each chip of error
FARTHEST = 0.45  # chips
RIDGE = np.diag([0.08, 0.08, 0])  # most of the error is a shift


def centring(field_after: Callable[[Floats], Floats], origin: Size, size: Size) -> Floats:
    """The affine nudge that puts a view's samples on the chips, from its field after other ones."""
    waves = repeat(pilot()[..., 0], size, origin).ravel()
    y, x = np.indices(size[::-1]).reshape(2, -1)
    to_unit = np.diag([2 / size[0], 2 / size[1], 1]) @ shift(-size[0] / 2, -size[1] / 2)
    places = to_unit @ np.array([x, y, np.ones_like(x)])
    nudge = np.eye(3)
    for axis, step in enumerate(STEP * np.eye(2)):
        ahead, behind = (field_after(shift(*way * step)).ravel() for way in (1, -1))
        total = max(float((ahead + behind) @ waves), 1e-6)
        power = np.square(ahead + behind)
        spread = (places * power / (power.sum() + 1e-9)) @ places.T
        error = np.linalg.solve(
            spread + RIDGE + 1e-6 * np.eye(3), places @ ((ahead - behind) * waves)
        )
        nudge[axis] += np.clip(error / total / GAIN, -FARTHEST, FARTHEST) @ to_unit
    return nudge
