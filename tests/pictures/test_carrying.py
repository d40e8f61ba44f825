"""Which metadata a stamp's file has, as exiftool sees it, and what its notes name."""

import contextlib
import io
import re
import struct
import subprocess

import imagecodecs
import numpy as np
import pytest
from picture_files import chunk, encoded, exif_of, exiftool, marked, segment, xmp_of
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

from underprint import InputError
from underprint.pictures import Picture, heif, load, remade
from underprint.pictures.heif import container
from underprint.pictures.metadata import Blocks, Metadata

SUFFIXES = ["jpg", "png", "tif", "webp", "avif", "heic"]
KEPT = {
    "IFD0:Artist": "Zoë 山田",
    "IFD0:Model": "Model 7",
    "ExifIFD:DateTimeOriginal": "2020:01:02 03:04:05",
    "ExifIFD:FNumber": 2.8,
    "XMP-xmpRights:WebStatement": "https://example.org/licence",
    "XMP-iptcExt:DigitalSourceType": "http://cv.iptc.org/newscodes/digitalsourcetype/composite",
    "XMP-xmp:Rating": 5,
}
IPTC = {"IPTC:Keywords": "harbour", "IPTC:Caption-Abstract": "A caption"}
PRIVATE = {
    "GPS:GPSLatitude": 48.5,
    "ExifIFD:SerialNumber": "BODY4711",
    "XMP-exif:GPSLongitude": 11.5,
    "XMP-aux:LensSerialNumber": "LENS4711",
    "XMP-drone-dji:GPSLatitude": 48.5,
}
MANIFEST = b"JP\0\1\0\0\0\1" + b"\0\0\0\x30jumb\0\0\0\x1ejumdc2pa" + bytes(28)
VIDEO = b"\0\0\0\x10ftypmp42\0\0\0\0\0\0\0\x08moov"


@pytest.fixture(scope="module")
def patch(cat):
    return cat[100:164, 150:246].copy()


@pytest.fixture(scope="module")
def master(patch, tmp_path_factory):
    """A JPEG with every block, and a thumbnail in three of them."""
    folder = tmp_path_factory.mktemp("master")
    path, thumbnail = folder / "master.jpg", folder / "thumbnail.jpg"
    path.write_bytes(encoded(patch, "JPEG", quality=90, dpi=(300, 300)))
    thumbnail.write_bytes(encoded(patch[::2, ::2], "JPEG", comment="UNSTAMPED"))
    tags = [f"-{name}={value}" for name, value in (KEPT | IPTC | PRIVATE).items()]
    tags += "-ExifImageWidth=96", "-ExifImageHeight=64"
    places = "ThumbnailImage", "PhotoshopThumbnail", "XMP-xmp:ThumbnailImage"
    tags += (f"-{place}<={thumbnail}" for place in places)
    subprocess.run(["exiftool", "-q", "-n", "-overwrite_original", *tags, path], check=True)
    assert path.read_bytes().count(b"UNSTAMPED") == 2
    return path


@pytest.fixture(scope="module")
def outputs(master):
    """The tags of the master, of it under each policy in each format, and of those as JPEG."""
    paths = {"master": master}
    for suffix in SUFFIXES:
        for policy in ("keep", "all", "none"):
            paths[policy, suffix] = master.with_name(f"{policy}.{suffix}")
            marked(master, policy).save(paths[policy, suffix])
        paths["back", suffix] = master.with_name(f"back-{suffix}.jpg")
        marked(paths["all", suffix]).save(paths["back", suffix])
    return dict(zip(paths, exiftool(*paths.values()), strict=True))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("route", ["keep", "back"])
def test_all_stays_but_positions_and_serial_numbers(outputs, route, suffix):
    tags = outputs[route, suffix]
    in_xmp = {"XMP-dc:Subject": "harbour", "XMP-dc:Description": "A caption"}
    assert tags.items() >= (KEPT | (in_xmp if suffix in ("webp", "avif", "heic") else IPTC)).items()
    assert not [name for name in tags if re.search("GPS|Serial", name)]
    assert load(tags["SourceFile"]).metadata.dpi == pytest.approx((300, 300), abs=0.01)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_other_policies(outputs, suffix):
    assert outputs["all", suffix].items() >= (KEPT | PRIVATE).items()
    assert not outputs["none", suffix].keys() & (KEPT | IPTC | PRIVATE).keys()


def test_no_output_has_a_preview_or_a_new_warning(outputs):
    assert sum("Thumbnail" in name for name in outputs["master"]) >= 3
    for name, tags in outputs.items():
        if name != "master":
            assert not [name for name in tags if "Thumbnail" in name]
            assert b"UNSTAMPED" not in load(tags["SourceFile"]).source
        if name != ("all", "tif"):  # exiftool wants optional tags beside any position in a TIFF
            assert tags["ExifTool:Validate"] == "0 0 0", tags.get("ExifTool:Warning")


def test_notes_name_what_went(master):
    assert marked(master).notes == ("removed: GPS position, serial numbers, previews",)
    assert marked(master, "all").notes == ("removed: previews",)
    (note,) = remade(load(master), load(master).with_colour(load(master).colour)).notes
    assert all(
        kind in note for kind in ("GPS", "captions", "AI label", "dates", "camera", "licence")
    )
    assert "author" not in note


def test_what_one_job_dropped_does_not_return_in_the_next(master):
    picture = load(master)
    for first in remade(picture, picture.with_colour(picture.colour)), marked(picture, "none"):
        assert b"Model 7" not in marked(first, "all").encode("jpeg")


def test_a_pil_images_metadata_is_carried_too(master):
    data = marked(Image.open(master)).encode("jpeg")
    assert all(text.encode() in data for text in ("Zoë 山田", "A caption", "example.org/licence"))
    assert b"4711" not in data


def test_blocks_too_long_for_one_segment(patch):
    history = xmp_of('xmlns:my="urn:my"', f"<my:History>{'step ' * 30_000}</my:History>")
    exif = exif_of({Tag.Artist: "Ada", Tag.ImageDescription: "word " * 20_000})
    saved = marked(encoded(patch, "WEBP", xmp=history, exif=exif)).export("jpeg")
    metadata = load(saved.data).metadata
    assert metadata.blocks.packet().serialise().count(b"step ") == 30_000
    assert metadata.author == "Ada"
    assert saved.notes == ("left out of the JPEG file: other tags",)


def with_extra(kind, patch):
    jpeg, png, webp = (encoded(patch, format) for format in ("JPEG", "PNG", "WEBP"))
    webp += b"C2PA\2\0\0\0ab"
    c2pa_box = b"\0\0\0\x18uuid" + bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
    return {
        "manifest.jpg": lambda: encoded(patch, "JPEG", extra=segment(0xEB, MANIFEST)),
        "manifest.png": lambda: png[:-12] + chunk(b"caBX", MANIFEST) + png[-12:],
        "manifest.webp": lambda: webp[:4] + struct.pack("<I", len(webp) - 8) + webp[8:],
        "manifest.avif": lambda: encoded(patch, "AVIF") + c2pa_box,
        "manifest.tif": lambda: encoded(patch, "TIFF", tiffinfo={52545: MANIFEST}),
        "motion.jpg": lambda: jpeg + VIDEO,
        "archive.png": lambda: png + b"PK\3\4",
        "stereo.jpg": lambda: encoded(
            patch, "MPO", save_all=True, append_images=[Image.fromarray(patch)]
        ),
        "layers.tif": lambda: encoded(patch, "TIFF", tiffinfo={37724: b"Adobe Photoshop Layer"}),
        "spot.tif": lambda: imagecodecs.tiff_encode(
            np.dstack([patch, patch[..., 0]]), photometric="rgb", extrasample=0
        ),
        "deep.webp": lambda: imagecodecs.png_encode(patch * np.uint16(257)),
    }[kind]()


@pytest.mark.parametrize(
    ("name", "loss"),
    [
        *((f"manifest.{suffix}", "Content Credentials") for suffix in SUFFIXES[:-1]),
        ("motion.jpg", "video"),
        ("archive.png", "attached data"),
        ("stereo.jpg", "second view"),
        ("layers.tif", "layers"),
        ("spot.tif", "extra channels"),
        ("deep.webp", "bit"),
    ],
)
def test_a_loss_is_named_and_never_befalls_the_only_copy(patch, tmp_path, name, loss):
    path, data = tmp_path / name, with_extra(name, patch)
    path.write_bytes(data)
    picture = load(path)
    for result in marked(picture), remade(picture, picture.with_colour(picture.colour)):
        saved = result.save(path.with_stem("copy"))
        assert sum(loss in note for note in saved.notes) == 1
        assert not load(saved.data).metadata.blocks.extras
        with pytest.raises(InputError, match=f"would lose its .*{loss}"):
            result.save(path)
    assert path.read_bytes() == data


def test_a_chosen_loss_may_befall_the_only_copy(master, patch, tmp_path):
    path = tmp_path / "only.jpg"
    for data, policy in (master.read_bytes(), "keep"), (with_extra("manifest.jpg", patch), "none"):
        path.write_bytes(data)
        assert marked(path, policy).save(path).data == path.read_bytes() != data


@pytest.mark.parametrize("policy", ["keep", "none"])
@pytest.mark.parametrize("orientation", [2, 6, 7])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_a_turned_picture_stays_so_in_its_format_and_is_upright_in_another(
    patch, format, orientation, policy
):
    tags = {Tag.Orientation: orientation, Tag.Artist: "Ada"}
    options = {"tiffinfo": tags} if format == "TIFF" else {"exif": exif_of(tags)}
    picture = marked(encoded(patch, format, **options), policy)
    same = picture.encode(format)
    assert Image.open(io.BytesIO(same)).getexif()[Tag.Orientation] == orientation
    other = Image.open(io.BytesIO(picture.encode("tiff" if format == "PNG" else "png")))
    assert other.getexif().get(Tag.Orientation, 1) == 1
    assert np.array_equal(other, picture.colour)
    shown = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(same))))
    assert np.abs(shown - picture.colour.astype(int)).mean() < 2


@pytest.mark.parametrize("format", ["jpeg", "png", "webp"])
@pytest.mark.parametrize("policy", ["keep", "none"])
def test_an_orientation_in_xmp_alone_stays_there(patch, policy, format):
    turn = xmp_of('xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"')
    data = marked(encoded(patch, "JPEG", xmp=turn), policy).encode(format)
    stored = Image.open(io.BytesIO(data))
    assert (stored.size, "exif" in stored.info) == ((96, 64), False)
    assert load(data).colour.shape == (96, 64, 3)


def test_an_ultra_hdr_file_stays_one(patch):
    light = np.dstack([(patch / 255) ** 2.2 * 4, np.ones(patch.shape[:2])]).astype(np.float16)
    source = bytes(imagecodecs.ultrahdr_encode(light))
    before = imagecodecs.ultrahdr_decode(source).astype(float)
    assert before.max() > 1.5
    for policy, quality in ("keep", None), ("none", 95):
        saved = marked(source + VIDEO, policy).export("jpeg", quality=quality)
        assert "gain map" not in str(saved.notes)
        assert imagecodecs.ultrahdr_decode(saved.data) == pytest.approx(before, rel=0.2, abs=0.05)
        pictures = Image.open(io.BytesIO(saved.data))._getmp()[0xB002]
        assert sum(entry["Size"] for entry in pictures) == len(saved.data)
    assert marked(source).export("png").notes == ("left out of the PNG file: HDR gain map",)


def test_the_xmp_of_a_gain_map_is_announced_by_the_first_picture(patch, tmp_path):
    settings = 'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:GainMapMax="2.5"'
    gains = encoded(patch[::4, ::4, 0], "JPEG", xmp=xmp_of(settings))
    data = marked(encoded(patch, "JPEG") + gains).save(tmp_path / "hdr.jpg").data
    (tags,) = exiftool(tmp_path / "hdr.jpg")
    assert data[tags["MPImage2:MPImageStart"] :] == gains
    assert tags["XMP-hdrgm:Version"] == 1
    assert tags["XMP-Container:DirectoryItemLength"] == len(gains)


def test_an_avifs_gain_map_stays(patch):
    file = container.parse(heif.write("avif", patch, Metadata(), Blocks(), 80))
    small = container.parse(heif.write("avif", patch[::2, ::2].copy(), Metadata(), Blocks(), 50))
    gains = small.items[small.primary]
    gains.hidden = True
    inputs = {b"dimg": [file.primary, file.add(gains)]}
    size = file.items[file.primary].properties[:1]
    # ISO 21496-1: versions and flags, two headrooms, and five fractions for one channel.
    settings = bytes(5) + b"\x40" + struct.pack(">14I", 0, 1, 2, 1, 0, 1, 2, 1, 1, 1, 0, 1, 0, 1)
    tone_map = file.add(container.Item(b"tmap", b"\0", [settings], size, inputs))
    file.brands, file.alternatives = file.brands + b"tmap", (tone_map, file.primary)

    saved = marked(container.serialise(file)).export("avif")
    found = container.parse(saved.data)
    (tone_map,) = found.referring(b"dimg")
    assert (saved.notes, tone_map.data) == ((), settings)
    assert found.items[tone_map.references[b"dimg"][1]].data == gains.data
    assert found.brands.endswith(b"tmap") and b"altr" in saved.data


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["jpeg", "tiff", "webp", "avif"])
def test_damaged_metadata_is_refused_or_leaves_a_picture_that_saves(master, format):
    source = Picture(load(master).colour[:16, :16].copy(), None, load(master).metadata)
    data, random = marked(source, "all").encode(format), np.random.default_rng(0)
    saved = 0
    for attempt in range(20):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(len(data), size=2)] = random.choice([0, 1, 7, 60, 255], 2)
        with contextlib.suppress(InputError):
            picture = marked(damaged.tobytes(), ("keep", "all")[attempt % 2])
            saved += bool(picture.encode(("jpeg", "tiff", "png")[attempt % 3]))
    assert saved
