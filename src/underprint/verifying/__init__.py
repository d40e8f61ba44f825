"""Telling whether a stamped picture is the one that was issued."""
