"""Steganalysis: asking whether a picture carries something."""

from underprint.detection.verdict import THRESHOLDS, Verdict, examine

__all__ = ["THRESHOLDS", "Verdict", "examine"]
