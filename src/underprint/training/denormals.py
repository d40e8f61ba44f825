"""Decayed weights and momenta become denormal numbers, which slow a CPU severalfold."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Round them to zero for a while. The setting is the processor's, and reaches NumPy too."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
