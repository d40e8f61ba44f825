"""Steganalysis: asking whether a picture carries something."""

from underprint.detection.findings import Finding
from underprint.detection.verdict import Verdict, examine

__all__ = ["Finding", "Verdict", "examine"]
