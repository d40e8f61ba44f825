import pytest
from PIL import Image

from underprint.evaluation import hiding_trials


@pytest.fixture
def photos(tmp_path, monkeypatch, cat, coffee, camera):
    monkeypatch.setattr(hiding_trials, "SIZE", 96)
    folder = tmp_path / "photos"
    folder.mkdir()
    for name, pixels in (("=cat.png", cat), ("coffee.jpg", coffee), ("grey.png", camera)):
        Image.fromarray(pixels[100:200, 100:260]).save(folder / name)
    (folder / "notes.txt").write_text("not a picture")
    return folder
