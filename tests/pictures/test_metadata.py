import io
import struct

import pytest
from picture_files import chunk, encoded, exif_of, handmade_png, icc_profile, marked, xmp_of
from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from underprint import InputError
from underprint.pictures import load

AUTHOR, NOTICE = "Zoë 山田", "© Zoë"
BLANK = Image.new("RGB", (16, 8), "teal")
XMP = f"""<?xpacket begin="\ufeff"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:creator><rdf:Seq><rdf:li>{AUTHOR}</rdf:li></rdf:Seq></dc:creator>
<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">{NOTICE}</rdf:li></rdf:Alt></dc:rights>
<dc:description>PRIVATE</dc:description>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


def credited_in_exif():
    tags = {Tag.Artist: AUTHOR.encode(), Tag.Copyright: NOTICE.encode()}
    return encoded(BLANK, "JPEG", exif=exif_of(tags))


def credited_in_xmp():
    return encoded(BLANK, "JPEG", xmp=XMP, exif=exif_of({Tag.Artist: "    "}))


def credited_in_iptc():
    records = b"".join(
        struct.pack(">BBBH", 0x1C, 2, number, len(text)) + text
        for number, text in ((80, AUTHOR.encode()), (116, NOTICE.encode("latin-1")))
    )
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + len(records).to_bytes(4) + records
    return encoded(BLANK, "JPEG", extra=b"\xff\xed" + (len(block) + 2).to_bytes(2) + block)


def credited_in_png_text():
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", AUTHOR)
    text.add_text("Copyright", NOTICE)
    return encoded(BLANK, "PNG", pnginfo=text)


@pytest.mark.parametrize("format", ["png", "webp", "tiff", "jpeg"])
@pytest.mark.parametrize(
    "source", [credited_in_exif, credited_in_xmp, credited_in_iptc, credited_in_png_text]
)
def test_the_credit_stays(source, format):
    data = load(source()).encode(format)
    metadata = load(data).metadata
    assert (metadata.author, metadata.copyright) == (AUTHOR, NOTICE)
    assert Image.open(io.BytesIO(data)).getexif()[Tag.Artist].encode("latin-1") == AUTHOR.encode()


@pytest.mark.parametrize("format", ["png", "webp", "tiff", "jpeg"])
def test_only_the_allowlist_passes(format):
    exif = exif_of({Tag.Model: "PRIVATE", Tag.Orientation: 6})
    exif.get_ifd(IFD.GPSInfo)[18] = "PRIVATE"
    exif.get_ifd(IFD.Exif)[Tag.BodySerialNumber] = "PRIVATE"
    profile = icc_profile(b"RGB ")
    source = encoded(
        BLANK, "JPEG", exif=exif, xmp=XMP, comment="PRIVATE", dpi=(300, 150), icc_profile=profile
    )
    assert source.count(b"PRIVATE") == 5

    data = load(source + b"PRIVATE motion photo").encode(format)
    output = Image.open(io.BytesIO(data))
    assert b"PRIVATE" not in data
    assert output.size == (8, 16)
    assert output.getexif().get(Tag.Orientation, 1) == 1
    assert output.info["icc_profile"] == profile
    assert load(data).metadata.dpi == pytest.approx((150, 300), abs=0.02)


def test_a_placed_assets_author_is_not_the_pictures():
    spaces = (
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:mm="http://ns.adobe.com/xap/1.0/mm/"'
    )
    pantry = '<mm:Pantry><rdf:Bag><rdf:li dc:creator="Stock"/></rdf:Bag></mm:Pantry>'
    packet = xmp_of(spaces, pantry + "<dc:creator>Studio</dc:creator>")
    assert load(encoded(BLANK, "JPEG", xmp=packet)).metadata.author == "Studio"


def test_the_utf8_type_of_exif_3_is_read_and_kept():
    data = credited_in_exif()
    for tag in (Tag.Artist, Tag.Copyright):
        assert struct.pack(">HH", tag, 2) in data
        data = data.replace(struct.pack(">HH", tag, 2), struct.pack(">HH", tag, 129))
    for picture in load(data), load(marked(data).encode("jpeg")):
        assert (picture.metadata.author, picture.metadata.copyright) == (AUTHOR, NOTICE)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_no_resolution_is_made_up(format):
    assert load(encoded(BLANK, format, exif=exif_of({Tag.Artist: "A"}))).metadata.dpi is None


def png_with_gamma(gamma):
    return load(handmade_png(1, 1, 8, 2, bytes(4), chunk(b"gAMA", gamma.to_bytes(4))))


def test_an_unusual_gamma_stays_or_the_format_is_refused():
    linear = png_with_gamma(100_000)
    assert Image.open(io.BytesIO(linear.encode("png"))).info["gamma"] == 1
    with pytest.raises(InputError, match="gamma"):
        linear.encode("webp")
    assert png_with_gamma(45455).encode("webp").startswith(b"RIFF")


def test_a_wide_gamut_avif_without_a_profile_keeps_its_colour_space():
    srgb = encoded(BLANK, "AVIF")
    display_p3 = srgb.replace(b"nclx\0\x01", b"nclx\0\x0c")
    assert b"cICP" not in load(srgb).encode("png")
    assert chunk(b"cICP", bytes([12, 13, 0, 1])) in load(display_p3).encode("png")


def test_bmp_refuses_a_profile_and_reports_a_lost_credit():
    with pytest.raises(InputError, match="colour profile"):
        load(encoded(BLANK, "PNG", icc_profile=icc_profile(b"RGB "))).encode("bmp")
    picture = load(credited_in_exif())
    assert picture.export("bmp").notes == ("left out of the BMP file: author and copyright",)
    assert picture.export("png").notes == ()


def test_a_grey_profile_does_not_follow_the_picture_into_colour():
    grey = load(encoded(BLANK.convert("L"), "PNG", icc_profile=icc_profile(b"GRAY")))
    assert grey.with_colour(grey.colour).metadata.profile
    assert grey.with_colour(grey.rgb).metadata.profile is None
