"""The inner loop that turns a picture's channels into one component's blocks."""

import numpy as np

from underprint.arrays import Floats, Indices
from underprint.native import kernel


@kernel
def gather_blocks(
    band: Indices,
    height: int,
    width: int,
    channels: int,
    mix: Floats,
    down: int,
    across: int,
    columns: int,
    line: Floats,
    blocks: Floats,
) -> None:
    """Add H×W×C samples, weighed by `mix`, to (rows, columns, 64) blocks.

    Each `down` by `across` pixels add to one sample. `line` is room for a whole row of the blocks.
    """
    for y in range(height):
        start = y * width * channels
        if channels == 3:  # spelled out, so that it is vectorised
            red, green, blue = mix[0], mix[1], mix[2]
            for x in range(width):
                at = start + 3 * x
                line[x] = (
                    red * np.float32(band[at])
                    + green * np.float32(band[at + 1])
                    + blue * np.float32(band[at + 2])
                )
        else:
            for x in range(width):
                line[x] = 0
                for channel in range(channels):
                    line[x] += mix[channel] * band[start + x * channels + channel]
        row = y // down
        first = (row >> 3) * columns * 64 + (row & 7) * 8
        for offset in range(across):
            for column in range(columns):
                for x in range(8):
                    blocks[first + 64 * column + x] += line[(8 * column + x) * across + offset]
