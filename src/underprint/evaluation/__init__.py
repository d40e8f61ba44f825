"""Measuring methods on a folder of pictures, under named protocols."""

from underprint.evaluation.protocols import PROTOCOLS, Results, Study, evaluate

__all__ = ["PROTOCOLS", "Results", "Study", "evaluate"]
