"""Steganalysis: asking whether a picture carries something."""

from underprint.detection.findings import Finding
from underprint.detection.structure import open_suspect
from underprint.detection.verdict import Verdict, examine, investigate

__all__ = ["Finding", "Verdict", "examine", "investigate", "open_suspect"]
