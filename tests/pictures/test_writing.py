import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from picture_files import encoded, handmade_png
from PIL import Image

from underprint import InputError
from underprint.pictures import Guard, Picture, load, png, psnr, usual_suffix


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def guarded(source):
    picture = load(source)
    return picture.with_colour(picture.colour, guard=Guard(lossless=True))


@pytest.mark.parametrize(
    ("suffix", "shape"),
    [
        *((suffix, (9, 7, 3)) for suffix in (".png", ".PNG", ".webp", ".tif", ".tiff", ".bmp")),
        *((suffix, (9, 7)) for suffix in (".png", ".tif", ".bmp")),
        *((suffix, (40, 40, 4)) for suffix in (".png", ".webp", ".tif")),
    ],
)
def test_lossless_files_are_exact_to_another_reader(suffix, shape, tmp_path):
    path = tmp_path / f"out{suffix}"
    guarded(noise(*shape)).save(path)
    with Image.open(path) as image:
        assert np.array_equal(image, noise(*shape))


@given(height=st.integers(1, 40), width=st.integers(1, 40), channels=st.integers(1, 4))
def test_the_png_writer_agrees_with_pillow_across_bands(height, width, channels):
    samples = noise(height, width, channels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(png, "_BAND_BYTES", 100)
        data = png.write(samples, Picture(samples).metadata)
    assert np.array_equal(np.atleast_3d(Image.open(io.BytesIO(data))), samples)


def test_a_flat_picture_larger_than_a_band_reads_back():
    flat = np.full((900, 900, 3), 7, np.uint8)
    assert np.array_equal(load(load(flat).encode("png")).colour, flat)


def test_filters_may_change_from_row_to_row():
    data = handmade_png(2, 2, 8, 0, bytes([2, 5, 6, 1, 10, 1]))
    assert load(data).pixels.tolist() == [[5, 6], [10, 11]]


@pytest.mark.parametrize(
    ("shape", "name", "cause"),
    [
        ((8, 8, 3), "out.jpg", "lossy"),
        ((8, 8, 3), "out.gif", "cannot write .gif"),
        ((8, 8, 3), "out.avif", "lossy"),
        ((8, 8, 3), "out", "which format"),
        ((8, 8), "out.webp", "grey"),
        ((8, 8, 4), "out.bmp", "transparency"),
        ((1, 16384, 3), "out.webp", "16383"),
    ],
)
def test_a_format_that_would_lose_something_is_refused(shape, name, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        guarded(noise(*shape)).save(tmp_path / name)
    assert not any(tmp_path.iterdir())


def test_jpeg_takes_an_alpha_channel_only_if_it_is_opaque():
    pixels = noise(8, 8, 4)
    with pytest.raises(InputError, match="transparency"):
        load(pixels).encode("jpeg")
    pixels[..., 3] = 255
    assert load(load(pixels).encode("jpeg")).alpha is None


def test_the_guard_sees_the_decoded_file_and_can_refuse_it(cat, tmp_path):
    def check(decoded):
        if not np.array_equal(decoded.colour, cat):
            raise InputError("lost")

    picture = load(cat).with_colour(cat, guard=Guard(lossless=False, check=check))
    picture.save(tmp_path / "kept.png")
    with pytest.raises(InputError, match="lost"):
        picture.save(tmp_path / "lost.jpg")
    assert [path.name for path in tmp_path.iterdir()] == ["kept.png"]


def test_an_encoder_that_changes_a_sample_is_caught(monkeypatch):
    write = png.write
    monkeypatch.setattr(png, "write", lambda samples, *labels: write(samples | 1, *labels))
    with pytest.raises(InputError, match="read back"):
        guarded(noise(8, 8, 3)).encode("png")


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
@pytest.mark.parametrize("quality", [60, 92, 97, 100])
def test_jpeg_is_never_coarser_than_its_source(cat, quality, subsampling):
    def tables(data):
        return np.array(list(Image.open(io.BytesIO(data)).quantization.values()))

    patch = cat[:32, :32]
    output = load(encoded(patch, "JPEG", quality=quality, subsampling=subsampling)).encode("jpeg")
    assert (tables(output) <= tables(encoded(patch, "JPEG", quality=max(quality, 92)))).all()
    assert load(output).metadata.storage.subsampling == subsampling


def test_save_replaces_a_file_unless_told_not_to(tmp_path):
    path = tmp_path / "out.png"
    load(noise(2, 2)).save(path)
    load(noise(3, 3)).save(path)
    with pytest.raises(InputError, match="already exists"):
        load(noise(4, 4)).save(path, overwrite=False)
    assert load(path).pixels.shape == (3, 3)


def test_an_output_keeps_its_suffix_if_that_can_be_written():
    assert [usual_suffix(name) for name in ("a.JPG", "a.heic", "a.gif", "a")] == [
        ".JPG",
        ".heic",
        ".png",
        ".png",
    ]


def test_psnr():
    black = np.zeros((300, 300, 3), np.uint8)
    assert psnr(black, black) == math.inf
    assert psnr(black, black + 1) == pytest.approx(48.1308, abs=1e-4)
    assert psnr(black, black + 255) == 0
