import hashlib

import pytest

from underprint.coding import envelope


@pytest.fixture
def stretched(monkeypatch):
    """The salts that were stretched, by a quick stand-in for Argon2id."""
    salts = []

    def stretch(password, salt):
        salts.append(salt)
        return hashlib.sha256(salt + password.encode()).digest()

    monkeypatch.setattr(envelope, "stretch", stretch)
    return salts
