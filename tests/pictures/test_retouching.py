"""A stamp's file keeps the source's depth, colours, coding and size, and the stamp."""

import io
import struct
import subprocess
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from picture_files import PRESS_PROFILE, chunk, encoded, exiftool, marked, share_kept
from PIL import Image

from underprint import InputError
from underprint.pictures import jpeg, load, psnr


@pytest.fixture(scope="module")
def photo(cat):
    return cat[40:235, 100:359].copy()


def deepened(pixels, depth=16):
    """With low bits of its own."""
    noise = np.random.default_rng(0).random(pixels.shape)
    return ((pixels.clip(8, 246) + noise) * ((1 << depth) - 1) / 255).astype(np.uint16)


def tiff_of(samples, **options):
    tifffile.imwrite(file := io.BytesIO(), samples, **options)
    return file.getvalue()


def change_in(picture):
    return picture.colour.astype(int) - picture.original.colour


@pytest.mark.parametrize("channels", [[0], [0, 1], [0, 1, 2], [0, 1, 2, 0]], ids=len)
@pytest.mark.parametrize("source", ["png", "tiff", "planar"])
def test_sixteen_bits_stay_with_their_low_bits(photo, source, channels):
    samples = np.ascontiguousarray(deepened(photo[:40, :50])[..., channels])
    model = {"photometric": "rgb" if len(channels) > 2 else "minisblack"}
    model["extrasamples"] = [] if len(channels) % 2 else ["unassalpha"]
    if source == "png":
        data = imagecodecs.png_encode(samples.squeeze())
    elif source == "planar" and len(channels) > 1:
        data = tiff_of(np.moveaxis(samples, 2, 0), planarconfig="separate", byteorder=">", **model)
    else:
        data = tiff_of(samples.squeeze(), compression="lzw", predictor=True, **model)
    picture, expected = marked(data), samples.astype(int)
    expected[..., : picture.colour.shape[2]] += 257 * change_in(picture)
    for format, decode in ("png", imagecodecs.png_decode), ("tiff", imagecodecs.tiff_decode):
        saved = picture.export(format)
        assert np.array_equal(np.atleast_3d(decode(saved.data)), expected)
        assert saved.notes == ()
    assert picture.export("webp").notes == ("16-bit samples were reduced to 8 bits",)


@pytest.mark.parametrize("compression", ["none", "lzw", "zlib", "packbits", "zstd", "jpeg"])
def test_a_tiff_keeps_its_compression(photo, compression):
    data = tiff_of(photo, compression=compression, predictor=compression in ("lzw", "zlib"))
    picture = marked(data)
    saved = picture.encode("tiff")
    before, after = (tifffile.TiffFile(io.BytesIO(file)).pages[0] for file in (data, saved))
    assert (after.compression, after.predictor) == (before.compression, before.predictor)
    assert psnr(after.asarray(), picture.colour) > (40 if compression == "jpeg" else 99)
    assert share_kept(picture, saved) > 0.85
    assert len(saved) < (2 if compression == "jpeg" else 1.1) * len(data)


def test_a_fax_becomes_compressed_grey_with_a_note(photo):
    fax = encoded(Image.fromarray(photo).convert("1"), "TIFF", compression="group4")
    saved = marked(fax).export("tiff")
    assert Image.open(io.BytesIO(saved.data)).info["compression"] == "tiff_adobe_deflate"
    assert "8-bit" in saved.notes[0]


def test_hdr_keeps_its_depth_curve_and_light_levels_between_png_and_avif(photo, tmp_path):
    primaries = struct.pack(">8H", 35400, 14600, 8500, 39850, 6550, 2300, 15635, 16450)
    labels = chunk(b"cICP", bytes([9, 16, 0, 1]))
    labels += chunk(b"mDCV", primaries + struct.pack(">II", 10**7, 50))
    labels += chunk(b"cLLI", struct.pack(">II", 8 * 10**6, 2 * 10**6))
    plain = imagecodecs.png_encode(deepened(photo[:64, :64]))
    first = marked(plain[:33] + labels + plain[33:]).export("avif")
    assert first.notes == ("16-bit samples were reduced to 10 bits",)

    picture = marked(first.data)
    saved = picture.save(tmp_path / "hdr.avif")
    assert saved.notes == ()
    assert imagecodecs.avif_decode(saved.data).max() > 600
    assert b"nclx\0\x09\0\x10\0\x09" in saved.data
    assert b"clli" + struct.pack(">HH", 800, 200) in saved.data
    assert b"mdcv" + primaries[4:12] + primaries[:4] in saved.data  # green, blue and red
    assert exiftool(tmp_path / "hdr.avif")[0]["QuickTime:ImagePixelDepth"] == "10 10 10"
    again = load(picture.encode("png")).metadata
    assert (again.depth, again.colour_chunks) == (16, picture.metadata.colour_chunks)
    assert all(chunk(kind, body) in labels for kind, body in again.colour_chunks.items())
    with pytest.raises(InputError, match="colour space"):
        picture.encode("jpeg")


def test_a_deep_heic_becomes_a_deep_png():
    picture = marked(Path(__file__).parent / "files" / "ten_bit_p3.heic")
    saved = picture.export("png")
    assert (saved.notes, load(saved.data).metadata.depth) == ((), 16)
    assert np.abs(load(saved.data).colour - picture.colour.astype(int)).max() <= 1


@pytest.fixture(scope="module")
def inks(photo):
    """Separated for a press, with a band of black ink alone."""
    srgb = imagecodecs.cms_profile("srgb")
    separated = imagecodecs.cms_transform(
        photo, srgb, PRESS_PROFILE.read_bytes(), colorspace="rgb", outcolorspace="cmyk"
    )
    separated[:16] = 0, 0, 0, 128
    return separated


@pytest.mark.parametrize("managed", [True, False])
@pytest.mark.parametrize("source", ["JPEG", "TIFF"])
@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_stays_with_its_profile(inks, source, format, managed):
    profile = PRESS_PROFILE.read_bytes() if managed else None
    image = Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes())
    picture = marked(encoded(image, source, icc_profile=profile))
    saved = picture.export(format)
    output = Image.open(io.BytesIO(saved.data))
    assert (output.mode, output.info.get("icc_profile"), saved.notes) == ("CMYK", profile, ())
    assert share_kept(picture, saved.data) == pytest.approx(1, abs=0.15)
    assert saved.report["psnr"] > (44 if source == format or format == "TIFF" else 40)
    if source == format == "TIFF":
        assert not np.asarray(output)[:16, :, :3].any()
        assert "CMYK was converted" in picture.export("png").notes[0]


def test_sixteen_bit_inks_stay(inks):
    data = tiff_of(deepened(inks), photometric="separated", iccprofile=PRESS_PROFILE.read_bytes())
    picture = marked(data)
    saved = picture.encode("tiff")
    assert np.abs(tifffile.imread(io.BytesIO(saved)) - deepened(inks).astype(int)).mean() < 257
    assert share_kept(picture, saved) == pytest.approx(1, abs=0.15)


def ycck(photo):
    image = encoded(Image.fromarray(photo).convert("CMYK"), "TIFF")
    command = ["convert", "tiff:-", "-quality", "85", "jpeg:-"]
    data = subprocess.run(command, input=image, capture_output=True, check=True).stdout
    assert Image.open(io.BytesIO(data)).info["adobe_transform"] == 2
    return data


@pytest.mark.parametrize(
    "make",
    [
        lambda photo: encoded(photo, "JPEG", quality=80),
        lambda photo: encoded(photo, "JPEG", quality=95, subsampling="4:2:2", progressive=True),
        lambda photo: encoded(photo[..., 0], "JPEG", quality=85),
        lambda photo: encoded(photo, "JPEG", quality=85, keep_rgb=True),
        ycck,
    ],
)
def test_a_jpeg_is_changed_only_in_the_coefficients_that_carry_the_mark(photo, make):
    data = make(photo)
    picture = marked(data)
    saved = picture.export("jpeg")
    before, after = jpeg.read(data), jpeg.read(saved.data)
    assert after.scans == before.scans
    assert np.array_equal(after.steps[:, 28:], before.steps[:, 28:])
    assert np.array_equal(after.blocks[:, 28:], before.blocks[:, 28:])
    assert share_kept(picture, saved.data) == pytest.approx(1, abs=0.12)
    assert len(saved.data) < 1.3 * len(data)
    assert saved.report["psnr"] == psnr(load(data).colour, load(saved.data).colour)
    assert saved.report["psnr"] > psnr(load(data).colour, picture.colour) - 2


def test_an_arithmetic_jpeg_is_compressed_afresh(photo):
    def arithmetic(pixels):
        command, data = ["jpegtran", "-arithmetic"], encoded(pixels, "JPEG")
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout

    flat = arithmetic(np.full((1000, 1000), 90, np.uint8))
    assert len(flat) < 200
    assert (load(flat).colour == 90).all()
    picture = marked(arithmetic(photo))
    assert share_kept(picture, picture.encode("jpeg")) > 0.85


@pytest.mark.parametrize(
    ("format", "quality", "channels"),
    [("WEBP", 80, [0, 1, 2]), ("WEBP", 90, [0, 1, 2, 0]), ("AVIF", 70, [0, 1, 2]), ("AVIF", 75, 0)],
)
def test_a_lossy_file_stays_lossy_at_about_its_size(photo, format, quality, channels):
    data = encoded(photo[..., channels], format, quality=quality, speed=10)
    picture = marked(data)
    saved = picture.export(format)
    assert len(data) < len(saved.data) < 2 * len(data)
    assert share_kept(picture, saved.data) > 0.85
    assert saved.report["psnr"] > 42
    assert load(saved.data).samples.shape == picture.samples.shape


def test_avif_keeps_alpha_exactly(photo):
    picture = marked(np.dstack([photo, photo[..., 0]])[:64, :64])
    assert np.array_equal(load(picture.encode("avif")).alpha, photo[:64, :64, 0])


@pytest.mark.parametrize("format", ["webp", "avif"])
def test_quality_100_is_lossless_and_such_a_file_stays_so(photo, format):
    picture = marked(photo[:64, :64])
    again = marked(picture.encode(format, quality=100))
    assert np.array_equal(again.original.colour, picture.colour)
    assert np.array_equal(load(again.encode(format)).colour, again.colour)


def test_a_stated_quality_overrides_or_is_refused(photo):
    picture = marked(encoded(photo, "JPEG", quality=95))
    stated, usual = picture.encode("jpeg", quality=70), encoded(photo, "JPEG", quality=70)
    assert np.array_equal(jpeg.read(stated).steps, jpeg.read(usual).steps)
    for format, quality in ("png", 90), ("jpeg", 0), ("jpeg", 0.9):
        with pytest.raises(InputError, match="quality"):
            picture.encode(format, quality=quality)


def test_the_psnr_is_that_of_the_pixels_that_show(photo):
    alpha = np.zeros(photo.shape[:2], np.uint8)
    alpha[:20] = 255
    picture = marked(np.dstack([photo, alpha]))
    picture.colour[20:] = photo[20:]
    assert picture.export("png").report["psnr"] == psnr(photo[:20], picture.colour[:20])
