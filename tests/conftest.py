"""Fixtures for every test. The photos ship with scikit-image and are public domain or CC0."""

import hashlib
from typing import NamedTuple

import pytest
from hypothesis import settings
from skimage import data

from underprint.api import master
from underprint.cli import main

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def shared(pixels):
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def astronaut():
    """512×512 RGB, with clipped shadows."""
    return shared(data.astronaut())


@pytest.fixture(scope="session")
def coffee():
    """400×600 RGB."""
    return shared(data.coffee())


@pytest.fixture(scope="session")
def cat():
    """300×451 RGB."""
    return shared(data.chelsea())


@pytest.fixture(scope="session")
def rocket():
    """427×640 RGB, mostly smooth sky."""
    return shared(data.rocket())


@pytest.fixture(scope="session")
def camera():
    """512×512 grey."""
    return shared(data.camera())


@pytest.fixture(autouse=True)
def no_ambient_secrets(monkeypatch):
    monkeypatch.delenv("UNDERPRINT_PASSWORD", raising=False)
    monkeypatch.delenv("UNDERPRINT_KEY", raising=False)


@pytest.fixture(autouse=True, scope="session")
def each_photo_searched_once():
    """The same few photos are stamped hundreds of times, and their search always ends alike."""
    find_earlier, known = master.find_earlier, {}

    def remembered(scene, key, readers):
        digest = hashlib.sha256(scene.rgb.tobytes()).digest()
        if (case := (digest, scene.rgb.shape, key)) not in known:
            known[case] = find_earlier(scene, key, readers)
        return known[case]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(master, "find_earlier", remembered)
        yield


@pytest.fixture
def searches(monkeypatch):
    """Counts the searches for an earlier stamp, and spares their time: most of a small stamp's."""
    calls = []
    monkeypatch.setattr("underprint.api.master.find_earlier", lambda *_: calls.append(1))
    return calls


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capfd, monkeypatch, tmp_path):
    """Runs `underprint` in this process, with `tmp_path` as the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNDERPRINT_DEBUG", "1")

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Run(status, *capfd.readouterr())

    return run
