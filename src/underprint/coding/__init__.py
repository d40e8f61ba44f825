"""Bytes to bits and back: keys, envelopes and codes. Nothing here knows about pictures."""
