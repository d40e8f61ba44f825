"""Content Credentials: a signed C2PA manifest that says what a stamped file was made from."""

from underprint.provenance.credentials import Credentials

__all__ = ["Credentials"]
