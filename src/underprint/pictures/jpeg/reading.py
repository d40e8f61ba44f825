"""From a JPEG file to its quantised coefficients."""

import re
import struct
from concurrent.futures import Future
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from underprint.arrays import Indices
from underprint.errors import InputError
from underprint.pictures.decoders import check_size
from underprint.pictures.jpeg import decoding, huffman, segments
from underprint.pictures.jpeg.frame import Frame, Scan
from underprint.pictures.jpeg.segments import Segment
from underprint.pictures.picture import Picture
from underprint.threads import Pool, core_count

_MAX_SCANS = 100  # each visits every block; encoders write about ten
_RESTART = re.compile(rb"\xff([\xd0-\xd7])")
_OTHER_FRAMES = {0xC3: "lossless"} | dict.fromkeys(segments.ARITHMETIC, "arithmetic-coded")
_UNSEEN = -1
_begun: "WeakKeyDictionary[Picture, Future[Jpeg]]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Jpeg:
    data: bytes
    segments: list[Segment]
    frame: Frame
    scans: list[Scan]
    steps: Indices
    """(components, 64): each one's quantisation table, in zigzag order."""
    blocks: Indices
    """(blocks, 64) int16, in zigzag order."""

    @property
    def has_luma(self) -> bool:
        """Whether the first component is grey or luma, at full size."""
        is_rgb = self.frame.components[0].name == ord("R")
        return len(self.steps) in (1, 3) and not is_rgb and self.frame.area(0) == 1

    def plane(self, index: int) -> Indices:
        """(rows, columns, 64): a view of one component."""
        return self.frame.plane(self.blocks, index)


def of(picture: Picture) -> Jpeg | None:
    """The file that a picture came from, if that was a JPEG."""
    if begun := _begun.pop(picture, None):
        return begun.result()
    return read(picture.source) if picture.source and segments.is_jpeg(picture.source) else None


def read_ahead(picture: Picture) -> None:
    """Begin the next call of `of` on another core, while the caller works on the pixels."""
    if picture.source and segments.is_jpeg(picture.source) and core_count() > 1:
        pool = Pool(1)
        _begun[picture] = pool.submit(read, picture.source)
        pool.shutdown(wait=False)


def read(data: bytes) -> Jpeg:
    """Of a file that `load` accepts. Unlike a viewer, this refuses one that has gaps."""
    try:
        return _read(data)
    except (ValueError, IndexError, ZeroDivisionError, struct.error) as error:
        raise InputError(
            f"a damaged or unsupported JPEG file ({error}); get a fresh copy, or export it again"
        ) from error


def _read(data: bytes) -> Jpeg:
    parts = segments.split(data)
    frame = _frame(parts)
    check_size(frame.width, frame.height)
    blocks = np.zeros((frame.blocks, 64), np.int16)
    steps = np.zeros((len(frame.components), 64), np.int64)
    lowest_bits = np.full(steps.shape, _UNSEEN)
    quantisers: dict[int, Indices] = {}
    tables: dict[int, bytes] = {}
    scans, interval = [], 0
    for kind, body, entropy in parts:
        if kind == segments.QUANTISATION:
            quantisers |= _quantisers(body)
        elif kind == segments.HUFFMAN:
            tables |= _huffman_tables(body)
        elif kind == segments.RESTART_INTERVAL:
            (interval,) = struct.unpack(">H", body)
        elif kind == segments.SCAN:
            scans.append(scan := _scan(frame, body))
            for index in scan.components:
                if (lowest_bits[index] == _UNSEEN).all():
                    steps[index] = quantisers.get(frame.components[index].table, 0)
                band = lowest_bits[index, scan.first : scan.last + 1]
                if (band != (scan.above or _UNSEEN)).any():
                    raise ValueError("its scans are out of order")
                band[:] = scan.shift
            lookups = _lookups(scan, body[2:-3:2], tables)
            _decode(frame, scan, entropy, interval, lookups, blocks)
    if lowest_bits.any():
        raise ValueError("it is cut short: scans are missing")
    if not steps.all():
        raise ValueError("a quantisation table is missing or holds a 0")
    return Jpeg(data, parts, frame, scans, steps, blocks)


def _frame(parts: list[Segment]) -> Frame:
    kinds = [part.kind for part in parts]
    for kind, name in _OTHER_FRAMES.items():
        if kind in kinds:
            raise ValueError(f"it is {name}")
    if kinds.count(segments.SCAN) > _MAX_SCANS:
        raise ValueError(f"it has over {_MAX_SCANS} scans")
    headers = [part for part in parts if part.kind in segments.FRAMES]
    if len(headers) != 1:
        raise ValueError(f"it has {len(headers)} frames")
    return Frame(headers[0])


def _quantisers(body: bytes) -> dict[int, Indices]:
    found, at = {}, 0
    while at < len(body):
        table = np.frombuffer(body, ">u2" if body[at] >> 4 else "u1", 64, at + 1)
        found[body[at] & 15] = table
        at += 1 + table.nbytes
    return found


def _huffman_tables(body: bytes) -> dict[int, bytes]:
    found, at = {}, 0
    while at + huffman.LONGEST < len(body):
        symbols = at + 1 + huffman.LONGEST
        end = symbols + sum(body[at + 1 : symbols])
        found[body[at]] = body[at + 1 : end]
        at = end
    return found


def _scan(frame: Frame, body: bytes) -> Scan:
    names: list[int | None] = [component.name for component in frame.components]
    components = []
    for name in body[1:-3:2]:
        components.append(names.index(name))
        names[components[-1]] = None  # some cameras give every component the same name
    # Some also leave the band of a sequential scan blank.
    first, last, bits = body[-3:] if frame.progressive else (0, 63, 0)
    scan = Scan(tuple(components), first, last, bits >> 4, bits & 15)
    valid_band = first <= last <= 63 and len(components) == 1 if first else last == 0
    valid_bits = scan.shift <= 10 and scan.above in (0, scan.shift + 1)
    if not 1 <= len(components) <= 4 or (frame.progressive and not (valid_band and valid_bits)):
        raise ValueError("a scan's header is wrong")
    return scan


def _lookups(scan: Scan, choices: bytes, tables: dict[int, bytes]) -> Indices:
    lookups = np.zeros((len(scan.components), 2, 1 << huffman.LONGEST), np.uint16)
    needs = scan.first == 0 and not scan.above, scan.last > 0
    for owner, choice in enumerate(choices):
        for is_ac, name in enumerate((choice >> 4, 16 | choice & 15)):
            if needs[is_ac]:
                if name not in tables:
                    raise ValueError("it has no Huffman tables, like a frame from a video")
                lookups[owner, is_ac] = huffman.lookup(tables[name])
    return lookups


def _decode(
    frame: Frame, scan: Scan, entropy: bytes, interval: int, lookups: Indices, blocks: Indices
) -> None:
    walk = frame.walk(scan)
    interval = interval or walk.units
    count = -(-walk.units // interval)
    parts = _RESTART.split(entropy, maxsplit=count)[: 2 * count - 1]
    pieces, markers = [piece.replace(b"\xff\0", b"\xff") for piece in parts[::2]], parts[1::2]
    is_whole = b"".join(markers) == bytes(0xD0 + number % 8 for number in range(count - 1))
    bounds = 8 * np.cumsum([0, *map(len, pieces)])
    padded = b"".join([*pieces, bytes(4 * decoding.SPARE_WORDS)])
    words = np.frombuffer(padded, ">u4", len(padded) // 4).astype(np.uint32)
    read_scan = decoding.read_refinement if scan.above else decoding.read_first
    if not (is_whole and read_scan(words, bounds, interval, lookups, *walk, blocks)):
        raise ValueError("its data is cut short or corrupt")
