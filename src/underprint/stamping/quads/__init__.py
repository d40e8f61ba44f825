"""Find rectangular pictures in a photo of a page or in a screenshot."""

from underprint.stamping.quads.search import Survey, find_quads

__all__ = ["Survey", "find_quads"]
