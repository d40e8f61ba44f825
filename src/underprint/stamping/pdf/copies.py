"""What a PDF holds beside its pages that stamping would break, or that gives a picture away."""

import io
import re
import zipfile
from contextlib import suppress
from typing import Any

import pikepdf
from pikepdf import Array, Name, Stream

from underprint.errors import InputError
from underprint.names import safe_name
from underprint.pictures.decoders import MAX_FILE_BYTES, SIGNATURE_BYTES, identify
from underprint.pictures.metadata.selection import POLICIES
from underprint.pictures.metadata.xmp import Packet
from underprint.pictures.parts import Part
from underprint.stamping.pdf.objects import entry, is_image, listed, reachable, unpack

EDITING_DATA = "the editing data of the program that made it"
CREDENTIALS = "the Content Credentials"
IRREPLACEABLE = (EDITING_DATA, CREDENTIALS)

_MOST_XMP = 256 << 20
_GIVEAWAYS = {
    "/Thumb": Part.PREVIEW.value,
    "/Alternates": "alternate versions of pictures",
    "/OPI": "links to the pictures' originals",
    "/PieceInfo": EDITING_DATA,  # Illustrator and Photoshop keep their whole document in it
}
# An image in a PDF, and one in an XFA form or an SVG.
_HOLDS_PICTURE = re.compile(rb"/Subtype\s*/Image\b|(contentType=.|data:)image/(?!svg)")


def refuse_signed(pdf: pikepdf.Pdf) -> None:
    if any("/ByteRange" in node and "/Contents" in node for node in reachable(pdf)):
        raise InputError(
            "the PDF is signed, and a stamp would break the signature; stamp it before signing"
        )


def remove_copies(pdf: pikepdf.Pdf, policy: str) -> list[str]:
    """Those, and the metadata that the policy drops. Returns the kinds that it removed.

    An attachment is the user's to remove, so one that holds a picture is refused.
    """
    removed = {CREDENTIALS} if _remove_manifests(pdf) else set()
    for stream in listed(pdf.trailer.get("/AdditionalStreams")):  # LibreOffice's hybrid PDF
        _check_attachment(stream, "its editable document")
    for stream in listed(entry(pdf.Root, "/AcroForm", "/XFA")):
        _check_attachment(stream, "its XFA form")
    for node in reachable(pdf):
        for key, kind in _GIVEAWAYS.items():
            # Where the keys are names of the document's choosing, these mean nothing.
            if key in node and (key == "/PieceInfo" or is_image(node) or _is_canvas(node)):
                del node[key]
                removed.add(kind)
        if isinstance(node.get("/Metadata"), Stream):
            removed |= {part.value for part in _prune_xmp(node, policy)}
        if isinstance(files := node.get("/EF"), pikepdf.Dictionary):
            name = safe_name(str(node.get("/UF", node.get("/F", ""))), "with no name")
            for stream in files.values():
                _check_attachment(stream, f"its attachment {name}")
    return sorted(removed)


def _is_canvas(node: Any) -> bool:
    return node.get("/Type") in (Name.Page, Name.Template) or node.get("/Subtype") == Name.Form


def _remove_manifests(pdf: pikepdf.Pdf) -> bool:
    """A C2PA manifest signs the old bytes, and may hold thumbnails."""

    def is_manifest(file: Any) -> bool:
        return entry(file, "/AFRelationship") == Name.C2PA_Manifest

    manifests = [file for file in listed(pdf.Root.get("/AF")) if is_manifest(file)]
    if not manifests:
        return False
    pdf.Root.AF = Array([file for file in listed(pdf.Root.AF) if not is_manifest(file)])
    for name in [name for name, file in pdf.attachments.items() if is_manifest(file.obj)]:
        del pdf.attachments[name]
    for page in pdf.pages:
        notes = listed(page.obj.get("/Annots"))
        if any(is_manifest(entry(note, "/FS")) for note in notes):
            page.obj.Annots = Array(note for note in notes if not is_manifest(entry(note, "/FS")))
    return True


def _prune_xmp(node: Any, policy: str) -> set[Part]:
    """The document's own always keeps its title, dates and claims, such as that to PDF/A."""
    data = unpack(node.Metadata, _MOST_XMP).data
    packet = Packet([data])
    if not packet.is_whole and b"/g/img/" in data:  # the namespace of thumbnails
        del node["/Metadata"]
        return {Part.PREVIEW, Part.OTHER_TAGS}
    unwanted = POLICIES[policy] if is_image(node) else POLICIES[policy] & POLICIES["keep"]
    if removed := packet.remove(unwanted, stale=False):
        node.Metadata.write(packet.serialise())
    return removed


def _check_attachment(stream: Any, what: str) -> None:
    if isinstance(stream, Stream) and _holds_picture(unpack(stream, MAX_FILE_BYTES).data):
        raise InputError(
            f"{what} holds a picture, which would stay unstamped; export the PDF without it"
        )


def _holds_picture(data: bytes) -> bool:
    """Itself, or as an office document or another ZIP file does."""
    heads = [data[:SIGNATURE_BYTES]]
    # A member that is damaged, encrypted or packed in a rare way cannot be judged.
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
        heads += (archive.open(member).read(SIGNATURE_BYTES) for member in archive.infolist())
    for head in heads:
        with suppress(InputError):
            # A bitmap's header has zeros here, and a text that starts with "BM" has none.
            if identify(head) != "BMP" or head[6:10] == bytes(4):
                return True
    return _HOLDS_PICTURE.search(data) is not None
