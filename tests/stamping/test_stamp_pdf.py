"""Stamping the pictures inside a PDF. qpdf and PDFium judge the output."""

import base64
import io
import json
import zipfile
import zlib

import imagecodecs
import numpy as np
import pikepdf
import pypdfium2
import pytest
from pdf_files import Pdf
from PIL import Image, ImageCms

import underprint as up
from underprint.api import stamping_pdf
from underprint.pictures import psnr
from underprint.pictures.jpeg import segments
from underprint.stamping import visibility
from underprint.stamping.pdf import figures, placements

PLACE = "256 0 0 192 100 500"
SHAPE = "/Subtype /Image /Width 256 /Height 192"
FORM = "/Subtype /Form /BBox [0 0 600 800]"
TILING = "/PatternType 1 /PaintType 1 /TilingType 1 /BBox [0 0 600 800] /XStep 600 /YStep 800"


@pytest.fixture(scope="module")
def photo(coffee):
    return np.array(Image.fromarray(coffee).resize((256, 192), Image.Resampling.LANCZOS))


def converted(photo, mode):
    return np.asarray(Image.fromarray(photo).convert(mode))


def saved(image, format, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        file, format, **options
    )
    return file.getvalue()


def one_picture(photo, **options):
    pdf = Pdf()
    return pdf.page((pdf.image(photo, **options), PLACE)).encode()


def edited(data, change=lambda pdf: None, **options):
    file = io.BytesIO()
    with pikepdf.open(io.BytesIO(data)) as pdf:
        change(pdf)
        pdf.save(file, **options)
    return file.getvalue()


def images(data):
    """The dictionary and the bytes of every image in the file, in use or not."""
    with pikepdf.open(io.BytesIO(data)) as pdf:
        streams = [each for each in pdf.objects if isinstance(each, pikepdf.Stream)]
        return [
            ({k: str(v[0] if k == "/ColorSpace" and isinstance(v, pikepdf.Array) else v)
              for k, v in each.items() if k in ("/ColorSpace", "/Filter", "/BitsPerComponent")},
             each.read_raw_bytes())
            for each in streams if each.get("/Subtype") == "/Image"
        ]  # fmt: skip


def shown(data):
    """The part of the first page that PLACE covers."""
    with pypdfium2.PdfDocument(data) as pdf:
        return np.array(pdf[0].render().to_pil().convert("RGB"))[108:300, 100:356]


def stored(kind, photo, pdf):
    """An image's entries and bytes."""
    grey, inks = converted(photo, "L"), converted(photo, "CMYK")
    cmyk = Image.frombytes("CMYK", (256, 192), inks.tobytes())
    flate, dct, jpx = (f"/BitsPerComponent 8 /Filter /{f}Decode" for f in ("Flate", "DCT", "JPX"))
    match kind:
        case "JPEG":
            return f"/DeviceRGB {dct}", saved(photo, "JPEG", quality=92)
        case "JPEG in ASCII85, with a turn that viewers ignore":
            (exif := Image.Exif())[0x112] = 6
            data = base64.a85encode(saved(photo, "JPEG", quality=92, exif=exif)) + b"~>"
            return "/DeviceRGB /BitsPerComponent 8 /Filter [/ASCII85Decode /DCTDecode]", data
        case "JPEG of one ink":
            tint = pdf.add("/FunctionType 2 /Domain [0 1] /C0 [1] /C1 [0] /N 1")
            space = f"[/Separation /Black /DeviceGray {tint} 0 R]"
            return f"{space} {dct}", saved(~grey, "JPEG", quality=92)
        case "CMYK JPEG, inverted":
            return f"/DeviceCMYK /Decode [1 0 1 0 1 0 1 0] {dct}", saved(cmyk, "JPEG", quality=92)
        case "JPEG without a colour transform":
            parts = segments.split(saved(photo, "JPEG", quality=92, keep_rgb=True))
            data = segments.join(part for part in parts if not part.is_label)
            for number, name in enumerate(b"RGB", 1):  # by which a decoder could also tell
                data = data.replace(bytes([name, 0x11, 0]), bytes([number, 0x11, 0]), 1)
            data = data.replace(b"\3R\0G\0B\0", b"\3\1\0\2\0\3\0")
            return f"/DeviceRGB {dct} /DecodeParms << /ColorTransform 0 >>", data
        case "CMYK JPEG":
            return f"/DeviceCMYK {dct}", saved(cmyk.point(lambda v: 255 - v), "JPEG", quality=92)
        case "CMYK":
            return f"/DeviceCMYK {flate}", zlib.compress(inks.tobytes())
        case "16 bits":
            deep = photo.astype(np.uint16) * 256 + np.roll(photo, 99, 1)
            entries = "/DeviceRGB /BitsPerComponent 16 /Filter /FlateDecode"
            return entries, zlib.compress(deep.astype(">u2").tobytes())
        case "ICC":
            profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
            space = f"[/ICCBased {pdf.add('/N 3', profile)} 0 R]"
            return f"{space} {flate}", zlib.compress(photo.tobytes())
        case "negative":
            return f"/DeviceGray /Decode [1 0] {flate}", zlib.compress((~grey).tobytes())
        case "JPEG 2000":
            options = {"irreversible": True, "quality_layers": [6], "mct": 1}
            return f"/DeviceRGB {jpx}", saved(photo, "JPEG2000", **options)
        case "lossless JPEG 2000":
            return f"/DeviceGray {jpx}", imagecodecs.jpeg2k_encode(grey, reversible=True)


@pytest.mark.parametrize(
    "kind",
    [
        *("JPEG", "JPEG in ASCII85, with a turn that viewers ignore", "JPEG of one ink"),
        *("CMYK JPEG, inverted", "CMYK JPEG", "CMYK", "16 bits", "ICC", "negative"),
        *("JPEG 2000", "lossless JPEG 2000", "JPEG without a colour transform"),
    ],
)
def test_a_picture_keeps_its_look_and_its_kind(photo, kind):
    pdf = Pdf()
    entries, data = stored(kind, photo, pdf)
    before = pdf.page((pdf.add(f"{SHAPE} /ColorSpace {entries}", data), PLACE)).encode()
    result = up.stamp_pdf(before, "id 7")
    assert (result.skipped, result.notes) == ((), ())
    assert up.read(shown(result.data)).text == "id 7"
    assert psnr(shown(before), shown(result.data)) == pytest.approx(result.stamped[0].psnr, abs=1)
    assert result.stamped[0].psnr > 33
    ((old, _),), ((new, new_data),) = images(before), images(result.data)
    assert new == old | ({"/Filter": "/DCTDecode"} if "ASCII85" in kind else {})
    assert len(new_data) < 1.5 * len(data)


def test_a_palette_becomes_its_base_colours_and_its_transparent_one_stays_so(photo):
    indexed, pdf = Image.fromarray(photo).quantize(15), Pdf()
    indices = np.array(indexed)
    indices[:40, :40] = 15
    space = f"[/Indexed /DeviceRGB 15 <{bytes(indexed.getpalette()[:45]).hex()}000000>]"
    entries = f"{SHAPE} /ColorSpace {space} /BitsPerComponent 4 /Mask [15 15]"
    image = pdf.add(entries, (indices[:, ::2] << 4 | indices[:, 1::2]).tobytes())
    before = pdf.page((image, PLACE)).encode()
    result = up.stamp_pdf(before, "id 7")
    assert result.notes == (
        "stamped (256×192 on page 1): given more colours than it had, so that it can hold a stamp",
    )
    assert shown(result.data)[:39, :39].min() == 255
    assert psnr(shown(before), shown(result.data)) > 33
    assert up.read(result.data).text == "id 7"


def test_a_cut_out_is_stamped_where_it_shows_and_its_mask_is_not(photo):
    pdf, alpha = Pdf(), np.zeros((384, 512), np.uint8)
    alpha[:, 160:] = 255
    before = pdf.page((pdf.image(photo, f"/SMask {pdf.image(alpha)} 0 R"), PLACE)).encode()
    result = up.stamp_pdf(before, "id 7")
    assert (result.summary, result.notes) == ("1 of 1 picture", ())
    assert up.read(shown(result.data)).text == "id 7"
    assert images(before)[0] in images(result.data)
    with pikepdf.open(io.BytesIO(result.data)) as after:
        (image,) = after.pages[0].Resources.XObject.values()
        samples = np.frombuffer(image.read_bytes(), np.uint8).reshape(photo.shape)
    assert (samples[:, :78] == photo[:, :78]).all()


def test_a_faint_overlay_is_stamped_for_whoever_takes_it_out(photo):
    pdf = Pdf()
    veil = pdf.image(np.full((2, 2), 1, np.uint8))
    result = up.stamp_pdf(pdf.page((pdf.image(photo, f"/SMask {veil} 0 R"), PLACE)).encode(), "id")
    assert "reads only from the PDF itself" in result.notes[0]
    assert up.read(result.data).text == "id"


@pytest.mark.parametrize(("rows", "columns", "jpeg"), [(96, 1, False), (3, 2, True)])
def test_strips_and_tiles_are_stamped_as_one_picture(photo, rows, columns, jpeg):
    pdf, width, height = Pdf(), 256 // columns, 192 // rows
    pieces = [
        (pdf.image(tile, jpeg=jpeg), f"{width} 0 0 {height} {100 + x * width} {692 - y * height}")
        for y, strip in enumerate(np.vsplit(photo, rows), 1)
        for x, tile in enumerate(np.hsplit(strip, columns))
    ]
    before = pdf.page(*pieces[::-1]).page(*pieces).encode()
    result = up.stamp_pdf(before, "id 7")
    assert [str(picture) for picture in result.stamped] == ["256×192 on pages 1, 2"]
    assert up.read(shown(result.data)).text == "id 7"
    assert psnr(shown(before), shown(result.data)) > 33


def test_pictures_that_touch_are_stamped_and_read_one_by_one(photo):
    pdf = Pdf()
    pdf.page((pdf.image(photo), PLACE), (pdf.image(photo[::-1]), "256 0 0 192 100 308"))
    result = up.stamp_pdf(pdf.encode(), "id 7")
    assert result.summary == "2 of 2 pictures"
    assert {reading.text for reading in up.read_all(result.data)} == {"id 7"}


def placed_sides(pdf):
    with pikepdf.open(io.BytesIO(pdf.encode())) as opened:
        return [figure.placed for figure in figures.find_figures(opened, {})]


def test_a_picture_is_measured_wherever_it_is_drawn(photo):
    pdf = Pdf()
    image = pdf.image(photo)
    inner = pdf.drawing(f"{FORM} /Matrix [.8 .6 -.6 .8 0 0]", (image, "-200 0 0 72 0 0"))
    pdf.page((pdf.drawing(FORM, (inner, "2 0 0 2 0 0")), "0 1 1 0 0 0"))
    look = pdf.drawing("/Subtype /Form /BBox [0 0 9 6]", (image, "9 0 0 6 0 0"))
    field = pdf.add(f"/Subtype /Widget /Rect [0 0 300 216] /AP << /N << /On {look} 0 R >> >>")
    pdf.page(entries=f"/Annots [{field} 0 R]")
    pattern = pdf.drawing(f"{TILING} /Matrix [.5 0 0 .5 0 0]", (image, "200 0 0 144 0 0"))
    fill = b"9 0 0 9 0 0 cm /Pattern cs /P scn 0 0 9 9 re f"
    pdf.page(content=fill, resources=f"/Pattern << /P {pattern} 0 R >>")
    assert placed_sides(pdf) == [[(1, 5.08), (2, 7.62), (3, 2.54)]]


def test_a_mask_is_no_picture_though_the_page_lists_it(photo):
    pdf = Pdf()
    mask, shadow = pdf.image(photo[..., 0]), pdf.image(photo[..., 1])
    image = pdf.image(photo, f"/SMask {mask} 0 R")
    state = f"/SMask << /S /Luminosity /G {pdf.drawing(FORM, (shadow, PLACE))} 0 R >>"
    form = pdf.add(f"{FORM} /Resources << /XObject << /A {mask} 0 R /B {shadow} 0 R >> >>", b"")
    pdf.page((image, PLACE), (form, PLACE), resources=f"/ExtGState << /S << {state} >> >>")
    assert placed_sides(pdf) == [[(1, 6.77)]]


def test_a_print_stamp_is_made_for_the_smallest_place_that_holds_its_message(photo, monkeypatch):
    sizes = []

    def master(picture, options, clearance, real=stamping_pdf.Master):
        sizes.append(options.print_size)
        return real(picture, options, clearance)

    monkeypatch.setattr(stamping_pdf, "Master", master)
    pdf = Pdf()
    image = pdf.image(photo)
    pdf.page((image, PLACE)).page((image, "48 0 0 36 0 0"), (image, "68 0 0 51 99 0"))
    pdf.page((image, "48 0 0 36 0 0"), entries="/UserUnit 3")
    result = up.stamp_pdf(pdf.encode(), "a longer message", medium="print", key="k")
    assert [size for size in sizes if size] == [1.27, 3.81]
    assert result.stamped[0].print_size == 3.81
    assert result.notes[0].endswith("3.81 cm or more, so too small to read from paper on page 2")
    assert {reading.page for reading in up.read_all(result.data, key="k")} == {1, 2, 3}
    (short,) = up.stamp_pdf(pdf.encode(), "id 7", medium="print").stamped
    assert (short.print_size, short.look) == (1.8, visibility.in_words(short.visibility))


def test_a_picture_with_no_place_large_enough_is_made_for_the_size_that_it_needs(photo):
    pdf, alpha = Pdf(), np.zeros((192, 256), np.uint8)
    alpha[:, 128:] = 255
    image = pdf.image(photo, f"/SMask {pdf.image(alpha)} 0 R")
    (picture,) = up.stamp_pdf(
        pdf.page((image, "48 0 0 36 0 0")).encode(), "id", medium="print"
    ).stamped
    assert (picture.area, picture.print_size) == (0.5, 2.8)
    assert picture.notes == ("made for 2.8 cm or more, so too small to read from paper on page 1",)


def test_the_rest_stays_and_what_is_skipped_is_named(photo):
    pdf = Pdf()
    font = pdf.add("/Type /Font /Subtype /Type1 /BaseFont /Helvetica")
    scan = pdf.add(f"{SHAPE} /ColorSpace /DeviceGray /BitsPerComponent 1", b"\x55" * 32 * 192)
    lab = f"{SHAPE} /BitsPerComponent 8 /ColorSpace [/Lab << /WhitePoint [1 1 1] >>]"
    cut = pdf.add(f"{SHAPE} /BitsPerComponent 8 /ColorSpace /DeviceRGB", b"short")
    others = [pdf.image(photo[:64, :90]), scan, pdf.add(lab, photo.tobytes()), cut]
    others.append(pdf.image(np.zeros((192, 256), np.uint8)))
    drawn = b"BT /F 12 Tf 9 9 Td (Caption) Tj ET 0 0 m 99 99 l S"
    pdf.page((pdf.image(photo), PLACE), content=drawn, resources=f"/Font << /F {font} 0 R >>")
    pdf.page(*((image, f"90 0 0 64 {100 * n} 0") for n, image in enumerate(others)))

    def furnish(opened):
        opened.attachments["invoice.xml"] = b"BMW invoice"
        opened.docinfo["/Title"] = "Brochure"
        with opened.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Second", 1))

    lock = pikepdf.Encryption(owner="owner", allow=pikepdf.Permissions(extract=False))
    before = edited(pdf.encode(), furnish, encryption=lock, linearize=True)
    result = up.stamp_pdf(before, "id 7")
    assert result.summary == "1 of 6 pictures"
    assert result.notes[0] == (
        "not stamped (90×64 on page 2): too small, at under 128 pixels on a side"
    )
    causes = ("two shades", "Lab", "damaged", "flat colour")
    assert all(cause in note for cause, note in zip(causes, result.notes[1:], strict=True))
    assert sum(image in images(result.data) for image in images(before)) == 5
    with pikepdf.open(io.BytesIO(result.data), password="owner") as after:
        assert after.is_linearized and after.owner_password_matched and not after.allow.extract
        assert after.pages[0].Contents.read_bytes().endswith(drawn)
        assert after.attachments["invoice.xml"].get_file().read_bytes() == b"BMW invoice"
        assert after.docinfo.Title == "Brochure"
        assert after.Root.Outlines.First.Dest[0] == after.pages[1].obj


def inline(photo):
    head = b"q %b cm BI /W 256 /H 192 /CS /RGB /BPC 8 /F /Fl ID " % PLACE.encode()
    return head + zlib.compress(photo.tobytes()) + b"\nEI Q"


def test_no_unstamped_copy_is_left(photo, tmp_path):
    pdf, jpeg = Pdf(), saved(photo, "JPEG")
    thumbnail = base64.b64encode(jpeg).decode()
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
        'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:g="http://ns.adobe.com/xap/1.0/g/img/">'
        '<xmp:Label>Kept</xmp:Label><xmp:Thumbnails><rdf:Alt><rdf:li rdf:parseType="Resource">'
        f"<g:image>{thumbnail}</g:image></rdf:li></rdf:Alt></xmp:Thumbnails>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    )
    packet, private = pdf.add("/Type /Metadata", xmp.encode()), pdf.add("", jpeg)
    pdf.image(photo)  # as an earlier revision leaves it
    image = pdf.image(photo, f"/Alternates [<< /Image {pdf.image(photo)} 0 R >>]")
    unused = pdf.add(f"{TILING} /Resources << >>", inline(photo))
    pdf.page(
        (image, PLACE),
        resources=f"/Pattern << /Unused {unused} 0 R >>",
        entries=f"/Thumb {pdf.image(photo[::4, ::4])} 0 R /Metadata {packet} 0 R "
        f"/PieceInfo << /Illustrator << /Private {private} 0 R >> >>",
    )

    def certify(opened):
        manifest = pikepdf.AttachedFileSpec(opened, jpeg, relationship=pikepdf.Name.C2PA_Manifest)
        opened.attachments["manifest"] = manifest
        opened.Root.AF = [manifest.obj]

    original = tmp_path / "a.pdf"
    original.write_bytes(edited(pdf.page(content=inline(photo)).encode(), certify))
    result = up.stamp_pdf(original, "id 7")
    assert [picture.pages for picture in result.stamped] == [(1,), (2,), ()]
    assert result.notes == (
        "removed: alternate versions of pictures, previews, the Content Credentials, "
        "the editing data of the program that made it",
    )
    with pikepdf.open(io.BytesIO(result.data)) as after:
        held = [each.read_bytes() for each in after.objects if isinstance(each, pikepdf.Stream)]
    pictures = [data for data in held if len(data) > 2000]
    assert [len(data) for data in pictures] == [photo.size] * 3
    assert photo.tobytes() not in pictures
    assert any(b">Kept<" in data for data in held)
    assert [reading.page for reading in up.read_all(result.data)] == [1, 2]
    with pytest.raises(up.InputError, match=r"is the original, and would lose .*editing data"):
        result.save(original)


@pytest.mark.parametrize(("metadata", "position"), [("keep", False), ("all", True)])
def test_a_jpeg_and_its_xmp_follow_the_choice_of_metadata(photo, metadata, position):
    pdf, exif = Pdf(), Image.Exif()
    exif[0x13B], exif.get_ifd(0x8825)[0x1C] = "The Author", b"Secret Cove"
    xmp = (
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
        'xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="51,30N"/></rdf:RDF>'
    )
    entries = f"/ColorSpace /DeviceRGB /Filter /DCTDecode /Metadata {pdf.add('', xmp.encode())} 0 R"
    image = pdf.add(f"{SHAPE} /BitsPerComponent 8 {entries}", saved(photo, "JPEG", exif=exif))
    result = up.stamp_pdf(pdf.page((image, PLACE)).encode(), "id 7", metadata=metadata)
    with pikepdf.open(io.BytesIO(result.data)) as after:
        (stamped,) = after.pages[0].Resources.XObject.values()
        assert (b"51,30N" in stamped.Metadata.read_bytes()) == position
    assert b"The Author" in result.data
    assert (b"Secret Cove" in result.data) == position
    assert sum("removed: GPS position" in note for note in result.notes) == (0 if position else 2)


def test_an_earlier_revision_goes(photo):
    first = one_picture(photo, jpeg=True)
    ((_, old),) = images(first)
    head = f"3 0 obj\n<< {SHAPE} /ColorSpace /DeviceRGB /BitsPerComponent 8 /Length {photo.size} >>"
    update = head.encode() + b"\nstream\n" + photo.tobytes() + b"\nendstream\nendobj\n"
    previous = int(first.rsplit(b"startxref", 1)[1].split()[0])
    table = (
        f"xref\n3 1\n{len(first):010} 00000 n \ntrailer\n<< /Root 1 0 R /Size 6 /Prev {previous} >>"
        f"\nstartxref\n{len(first) + len(update)}\n%%EOF\n"
    )
    result = up.stamp_pdf(first + update + table.encode(), "id 7")
    assert old[700:800] not in result.data
    assert len(images(result.data)) == 1


def test_a_picture_whose_stamp_is_lost_in_the_file_is_put_back(photo, monkeypatch):
    answers = iter([up.NothingFound(), None])

    def read(*arguments, **options):
        if error := next(answers):
            raise error
        return up.read(*arguments, **options)

    monkeypatch.setattr(stamping_pdf, "read", read)
    pdf = Pdf()
    before = pdf.page((pdf.image(photo), PLACE)).page((pdf.image(photo), PLACE)).encode()
    result = up.stamp_pdf(before, "id 7")
    assert "did not read back" in result.skipped[0].reason
    assert [image in images(before) for image in images(result.data)].count(True) == 1


def signed(pdf):
    value = pikepdf.Dictionary(ByteRange=[0, 1, 2, 3], Contents=b"\0")
    pdf.Root.AcroForm = pikepdf.Dictionary(Fields=[pikepdf.Dictionary(V=value)])


def attaching(make):
    return lambda pdf: pdf.attachments.update({"source\x1b": make()})


def office_document():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("media/1", saved(np.zeros((9, 9), np.uint8), "PNG"))
    return file.getvalue()


def swelling(pdf):
    data = zlib.compress(zlib.compress(bytes(placements.MOST_CONTENT + 1), 1))
    pdf.pages[0].Contents = pdf.make_stream(data, Filter=[pikepdf.Name.FlateDecode] * 2)


@pytest.mark.parametrize(
    ("change", "saving", "cause"),
    [
        (signed, {}, "is signed"),
        (lambda pdf: None, {"encryption": pikepdf.Encryption(user="u")}, "is encrypted"),
        (attaching(lambda: saved(np.zeros((9, 9), np.uint8), "JPEG")), {}, "source_ holds a pic"),
        (attaching(office_document), {}, "holds a picture"),
        (attaching(lambda: one_picture(np.zeros((9, 9), np.uint8))), {}, "holds a picture"),
        (lambda pdf: pdf.pages[0].Resources.XObject.__delitem__("/X3"), {}, "holds no pictures"),
        (lambda pdf: pdf.pages[0].Resources.XObject.X3.__delitem__("/Width"), {}, "is damaged"),
        (lambda pdf: setattr(pdf.pages[0].Resources.XObject.X3, "Height", 9), {}, "too small"),
        (swelling, {"compress_streams": False}, "page 1: .* unpacks to over 64 MiB"),
    ],
)
def test_a_pdf_is_refused_by_its_cause(photo, tmp_path, change, saving, cause):
    (tmp_path / "a.pdf").write_bytes(edited(one_picture(photo), change, **saving))
    with pytest.raises(up.InputError, match=rf"a\.pdf: .*{cause}"):
        up.stamp_pdf(tmp_path / "a.pdf", "id 7")


def test_forms_that_multiply_or_draw_themselves_end(photo, monkeypatch):
    monkeypatch.setattr(placements, "MOST_PLACEMENTS", 5000)
    pdf = Pdf()
    form = pdf.drawing(FORM, (pdf.image(photo), PLACE), (4, "1 0 0 1 0 0"))
    assert form == 4
    assert placed_sides(pdf.page((form, "1 0 0 1 0 0"))) == [[(1, 6.77)]]
    for _ in range(12):
        form = pdf.drawing(FORM, *[(form, "1 0 0 1 0 0")] * 10)
    with pytest.raises(up.InputError, match=r"page 2: .* over 5,000 times"):
        placed_sides(pdf.page((form, "1 0 0 1 0 0")))


@pytest.mark.parametrize(
    "options",
    [{"message": "x" * 999}, {"strength": 99}, {"print_size": 5}, {"mask": np.zeros((9, 9), "u1")}],
    ids=lambda options: next(iter(options)),
)
def test_a_wrong_option_is_refused_and_not_blamed_on_a_picture(photo, options):
    with pytest.raises(up.InputError) as refusal:
        up.stamp_pdf(one_picture(photo), **{"message": "id", **options})
    assert refusal.value.about == next(iter(options))


def test_a_stamped_pdf_is_not_stamped_again(photo):
    with pytest.raises(up.InputError, match=r"no picture in the PDF can be .* already has a stamp"):
        up.stamp_pdf(up.stamp_pdf(one_picture(photo), "first").data, "second")


def test_the_command_stamps_pdfs_beside_pictures(command, photo, tmp_path):
    pdf = Pdf()
    pdf.page((pdf.image(photo), PLACE), (pdf.image(photo[:9, :9]), "9 0 0 9 0 0"))
    (tmp_path / "a.pdf").write_bytes(pdf.encode())
    (tmp_path / "b.png").write_bytes(saved(photo, "PNG"))
    run = command("stamp", "a.pdf", "--text", "id 7", "-o", "one.pdf")
    assert (run.status, run.out) == (0, "one.pdf: 1 of 2 pictures stamped\n")
    assert "not stamped (9×9 on page 1): too small" in run.err
    run = command("stamp", "a.pdf", "b.png", "--text", "id 7", "-o", "out", "--json")
    report = json.loads(run.out.splitlines()[0])
    assert (run.status, report["stamped"][0]["pages"], report["skipped"][0]["width"]) == (0, [1], 9)
    assert [up.read(tmp_path / "out" / name).text for name in ("a.pdf", "b.png")] == ["id 7"] * 2
    for output, cause in (("a.pdf", "is the original"), ("a.png", "with .pdf")):
        run = command("stamp", "a.pdf", "--text", "id 7", "-o", output)
        assert run.status == 2 and cause in run.err
