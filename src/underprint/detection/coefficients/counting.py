"""The inner loop that counts one component's coefficients by their surroundings."""

import numpy as np

from underprint.arrays import Floats, Indices
from underprint.native import kernel

LARGEST = 8
"""A greater magnitude is counted as this."""
VALUES, CONTEXTS = 2 * LARGEST + 1, 7
FORECASTS, OUTCOMES, MISSES = 5, 5, 6
BY_FORECAST = CONTEXTS * VALUES
BY_MISS = BY_FORECAST + FORECASTS * OUTCOMES
COUNTERS = BY_MISS + MISSES

_CONTEXT_EDGES = tuple(map(np.float32, [0.02, 0.08, 0.2, 0.45, 0.9, 1.8]))
_FORECAST_EDGES = tuple(map(np.float32, [0.05, 0.15, 0.4, 1.0]))
_MISS_EDGES = tuple(map(np.float32, [0.05, 0.15, 0.4, 0.9, 2.0]))
_NEIGHBOUR = np.float32(0.1)


@kernel
def count_by_context(
    values: Indices,
    sizes: Floats,
    within: Floats,
    rows: int,
    columns: int,
    scratch: Indices,
    counts: Indices,
) -> None:
    """Add to (64, COUNTERS) each value, by the magnitude that its neighbours lead one to expect.

    That is `within`, from its own block, and the `sizes` of its mode in the four blocks around.
    The outer blocks are left out. `scratch` has 128 items.
    """
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            at = 64 * (row * columns + column)
            for k in range(64):
                around = sizes[at + k - 64] + sizes[at + k + 64]
                around += sizes[at + k - 64 * columns] + sizes[at + k + 64 * columns]
                expected, context = within[at + k] + _NEIGHBOUR * around, 0
                for edge in range(CONTEXTS - 1):
                    context += expected > _CONTEXT_EDGES[edge]
                scratch[k] = VALUES * context + min(max(values[at + k], -LARGEST), LARGEST)
            for k in range(64):
                counts[COUNTERS * k + LARGEST + scratch[k]] += 1


@kernel
def count_by_forecast(
    values: Indices, forecasts: Floats, rows: int, columns: int, scratch: Indices, counts: Indices
) -> None:
    """The same, by the value that would make the picture smoothest, and by how far off that is."""
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            at = 64 * (row * columns + column)
            for k in range(64):
                forecast, value = forecasts[at + k], values[at + k]
                error, strength, miss = abs(forecast - np.float32(value)), 0, 0
                for edge in range(FORECASTS - 1):
                    strength += abs(forecast) > _FORECAST_EDGES[edge]
                for edge in range(MISSES - 1):
                    miss += error > _MISS_EDGES[edge]
                outcome = min(max(-value if forecast < 0 else value, -1), OUTCOMES - 2) + 1
                scratch[k], scratch[64 + k] = OUTCOMES * strength + outcome, miss
            for k in range(64):
                counts[COUNTERS * k + BY_FORECAST + scratch[k]] += 1
                counts[COUNTERS * k + BY_MISS + scratch[64 + k]] += 1
