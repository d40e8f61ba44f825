"""Working through a large array a little at a time, so that temporary ones stay in the cache."""

from collections.abc import Iterator

_ITEMS = 1 << 19


def chunks(rows: int, width: int = 1) -> Iterator[slice]:
    """Slices of so many rows, each of `width` items."""
    step = max(1, _ITEMS // width)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
