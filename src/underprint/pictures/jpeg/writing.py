"""From quantised coefficients back to a JPEG file."""

from collections.abc import Iterator

import numpy as np

from underprint.pictures.jpeg import encoding, huffman, labels, segments
from underprint.pictures.jpeg.frame import Scan
from underprint.pictures.jpeg.reading import Jpeg
from underprint.pictures.jpeg.segments import Segment
from underprint.pictures.metadata import Metadata

_TABLE_NAMES = 0x00, 0x01, 0x10, 0x11  # in the order of the tokens' tables


def write(jpeg: Jpeg, metadata: Metadata) -> bytes:
    """The file with the coefficients that it now has, and of its metadata only this.

    Its frame, quantisation tables, scans and orientation stay. Huffman tables are fitted afresh.
    """
    return segments.join([*labels.short_list(jpeg.data, metadata), *coding(jpeg)])


def coding(jpeg: Jpeg) -> list[Segment]:
    """Every segment but the labels."""
    parts: list[Segment] = []
    scans, non_zero = iter(jpeg.scans), int(np.count_nonzero(jpeg.blocks))
    for part in jpeg.segments:
        if part.kind == segments.SCAN:
            parts += _encode(jpeg, next(scans), non_zero)
        elif part.kind in (*segments.FRAMES, segments.QUANTISATION):
            parts.append(part)
    return parts


def _encode(jpeg: Jpeg, scan: Scan, non_zero: int) -> Iterator[Segment]:
    walk = jpeg.frame.walk(scan)
    chosen = np.minimum(scan.components, 1)  # a baseline file may have only two of each
    walk = walk._replace(owners=chosen[walk.owners])
    tokens = np.empty(non_zero + encoding.SPARE_TOKENS * walk.order.size, np.uint32)
    list_tokens = encoding.refinement_tokens if scan.above else encoding.first_tokens
    size = list_tokens(jpeg.blocks, *walk, tokens)

    counts, codes = np.zeros((2, len(_TABLE_NAMES) + 1, 256), np.int64)
    encoding.tally(tokens, size, counts)
    for number, name in enumerate(_TABLE_NAMES):
        if counts[number].any():
            table = huffman.fitted(counts[number])
            codes[number] = huffman.codes(table)
            yield Segment(segments.HUFFMAN, bytes([name]) + table)

    out = np.empty(4 * size + 4, np.uint8)
    entropy = out[: encoding.spell(tokens, size, codes, out)].tobytes()
    header = [len(scan.components)]
    for index, table_number in zip(scan.components, chosen, strict=True):
        header += jpeg.frame.components[index].name, 0x11 * table_number
    header += scan.first, scan.last, scan.above << 4 | scan.shift
    yield Segment(segments.SCAN, bytes(header), entropy.replace(b"\xff", b"\xff\0"))
