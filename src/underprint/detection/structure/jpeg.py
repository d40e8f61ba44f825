"""The segments of a JPEG file, and the pictures that its index says will follow it."""

from collections.abc import Iterator

from underprint.detection.structure.stretch import Role, Stretch
from underprint.pictures.jpeg import companions, segments
from underprint.pictures.jpeg.segments import APP0, APP2, COMMENT, bodies
from underprint.pictures.metadata import ifd

# How the application segments of the standards, of cameras and of editors begin.
_KNOWN = (
    *(b"JFIF", b"JFXX", b"Exif", b"http://ns.adobe.com/", b"XMP", b"ICC_PROFILE", b"MPF\0"),
    *(b"urn:", b"Photoshop", b"Adobe", b"AROT", b"AMPF", b"Ducky", b"FPXR", b"AVI1", b"Ocad"),
    *(b"II", b"MM", b"Meta\0", b"META\0", b"Stim", b"_JPSJPS_", b"SCALADO", b"RMETA", b"EPPIM"),
    *(b"NITF", b"HPQ-", b"TDHD", b"GoPro", b"DJI", b"FLIR", b"PENTAX", b"HUAWEI", b"SPIFF"),
    *(b"Qualcomm", b"QVCI", b"QUALCOMM", b"SEAL", b"Media Jukebox", b"UNICODE", b"HDR_RI", b"Q "),
    *(b"ssuniqueid", b"SAMSUNG", b"PARROT", b"IJPEG", b"[picture info]", b"OLYMPUS", b"Agfa"),
    *(b"PROTUNE", b"MOTO", b"MMIMETA", b"MTK", b"XIAOMI", b"[Camera"),
)
_BOXES = b"JP"  # JUMBF, as Content Credentials are; they may hold any file
_OPENING = b"\xff\xd8\xff"
_COUNT, _MOST_PICTURES = 0xB001, 64
_HEAD = 1 << 16


def stretches(data: bytes) -> Iterator[Stretch]:
    parts, end = segments.picture_at(data, 0)
    at = 2
    for kind, body, entropy in parts:
        start = data.find(bytes([0xFF, kind]), at)
        yield Stretch(Role.SPARE, "a gap between segments", at, data[at:start])
        if kind == COMMENT:
            yield Stretch(Role.COMMENT, "a comment", start, body)
        elif kind >= APP0 and not (kind == segments.APP11 and body.startswith(_BOXES)):
            role = Role.METADATA if body.startswith(_KNOWN) else Role.SPARE
            yield Stretch(role, f"the segment APP{kind - APP0}", start, body)
        at = start + 4 + len(body) + len(entropy)

    # Editors leave the index's offsets stale, so its pictures are sought in order.
    listed = int(ifd.parse(next(bodies(parts, APP2, companions.MPF), b"")).number(_COUNT) or 1)
    for number in range(1, _MOST_PICTURES):
        if (start := data.find(_OPENING, end)) < 0:
            break
        if number >= listed and not (start == end and _is_auxiliary(data[start : start + _HEAD])):
            break
        yield Stretch(Role.SPARE, "a gap between pictures", end, data[end:start])
        end = segments.picture_at(data, start)[1]
    yield Stretch(Role.TRAILER, "", end, data[end:])


def _is_auxiliary(head: bytes) -> bool:
    """Whether a picture calls itself a gain map or a depth map."""
    signs = companions.ISO_GAIN_MAP, b"hdr-gain-map", b"hdrgainmap", b"AuxiliaryImageType"
    return any(sign in head for sign in signs)
