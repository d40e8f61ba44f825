"""Steganalysis of a JPEG's quantised coefficients."""
