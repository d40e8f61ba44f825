"""Measuring methods on a folder of pictures, under named protocols."""

from underprint.evaluation.protocols import PROTOCOLS, evaluate
from underprint.evaluation.results import Plot, Results, Row, Sheet
from underprint.evaluation.study import Ablation, Study

__all__ = ["PROTOCOLS", "Ablation", "Plot", "Results", "Row", "Sheet", "Study", "evaluate"]
