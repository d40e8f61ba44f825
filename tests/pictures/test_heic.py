"""HEIC. The stored files are 96×64, red on the left, blue on the right."""

import io
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from picture_files import exif_of, marked, share_kept, xmp_of
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from underprint import InputError
from underprint.pictures import load, psnr
from underprint.pictures.heif import container, writing

FILES = Path(__file__).parent / "files"


def test_a_turned_photo_is_set_upright_only_once():
    picture = load(FILES / "turned.heic")
    assert picture.pixels.shape == (96, 64, 3)
    assert picture.pixels[5, 5] == pytest.approx([255, 0, 0], abs=4)
    assert picture.metadata.author == "Ada"


def test_ten_bits_are_reported_and_a_wide_gamut_is_kept():
    picture = load(FILES / "ten_bit_p3.heic")
    assert picture.pixels[5, 90] == pytest.approx([0, 0, 255], abs=4)
    assert "10-bit" in picture.notes[0]
    assert b"cICP\x0c\x0d" in picture.encode("png")


def test_a_sequence_is_refused():
    with pytest.raises(InputError, match="sequence"):
        load(FILES / "sequence.heic")


def test_a_file_cut_short_is_refused():
    with pytest.raises(InputError, match="damaged"):
        load((FILES / "turned.heic").read_bytes()[:-60])


def test_a_damaged_item_type_does_not_crash_the_decoder():
    with pytest.raises(InputError, match="damaged"):
        load((FILES / "turned.heic").read_bytes().replace(b"Exif", b"\xff\xffif", 1))


def heic_of(pixels, **options):
    mode = "L" if pixels.ndim == 2 else "RGBA"[: pixels.shape[2]]
    file, speed = io.BytesIO(), {"preset": "ultrafast"}
    pillow_heif.encode(
        mode, pixels.shape[1::-1], pixels.tobytes(), file, enc_params=speed, **options
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("orientation", "channels"), [(1, 0), (4, [0, 1, 2]), (6, [0, 1, 2, 0]), (7, [0, 1, 2])]
)
def test_a_stamped_heic_stays_one(cat, orientation, channels):
    exif = exif_of({Tag.Orientation: orientation, Tag.Artist: "Ada"})
    data = heic_of(cat[50:180, 100:261, channels], quality=60, exif=exif.tobytes())
    picture = marked(data)
    saved = picture.export("heic")
    found = load(saved.data)
    assert (found.metadata.storage.orientation, found.metadata.author) == (orientation, "Ada")
    assert found.samples.shape == picture.samples.shape
    assert len(saved.data) < 2.5 * len(data)
    assert share_kept(picture, saved.data) > 0.85
    assert saved.report["psnr"] > 42


def test_ten_bits_and_the_gamut_stay():
    picture = marked(FILES / "ten_bit_p3.heic")
    found = load(picture.encode("heic"))
    assert (found.metadata.depth, found.metadata.colour_chunks[b"cICP"][0]) == (10, 12)
    assert psnr(found.colour, picture.colour) > 35


def test_a_large_picture_is_written_in_tiles(cat, monkeypatch):
    monkeypatch.setattr(writing, "_HEVC_PIXELS", 0)
    monkeypatch.setattr(writing, "_HEVC_TILE", 64)
    picture = marked(cat[:100, :120])
    data = picture.encode("heic", quality=100)
    assert b"grid" in data
    assert np.array_equal(load(data).colour, picture.colour)


def test_apples_gain_map_stays_with_the_two_numbers_that_scale_it(cat):
    def entry(tag):
        return tag.to_bytes(2) + b"\0\4\0\0\0\1" + b"%04d" % tag

    exif = exif_of({Tag.Make: "Apple"})
    note = b"Apple iOS\0\0\1MM\0\3" + entry(17) + entry(33) + entry(48) + bytes(4)
    exif.get_ifd(IFD.Exif)[Tag.MakerNote] = note
    file = container.parse(heic_of(cat[:64, :64], exif=exif.tobytes()))
    gains = container.parse(heic_of(cat[:64, :64, 0])).items[1]
    role = "urn:com:apple:photo:2020:aux:hdrgainmap"
    gains.properties.append(container.Property(b"auxC", bytes(4) + role.encode() + b"\0", True))
    gains.references = {b"auxl": [file.primary]}
    about = {b"cdsc": [file.add(gains)]}
    version = xmp_of('xmlns:g="http://ns.apple.com/HDRGainMap/1.0/" g:HDRGainMapVersion="65536"')
    file.add(container.Item(b"mime", b"\0application/rdf+xml\0", [version], [], about))

    saved = marked(container.serialise(file)).export("heic")
    assert saved.notes == ("removed: maker notes",)
    assert list(pillow_heif.open_heif(io.BytesIO(saved.data)).info["aux"]) == [role]
    assert all(part in saved.data for part in (gains.data, version, entry(33), entry(48)))
    assert entry(17) not in saved.data
