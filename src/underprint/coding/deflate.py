"""Raw DEFLATE, within limits."""

import zlib

MAX_INFLATED_BYTES = 1 << 28

_CHUNK = 1 << 20
_RAW = -15


def deflate(data: bytes) -> bytes:
    return zlib.compress(data, wbits=_RAW)


def deflate_within(data: bytes, limit: int) -> bytes | None:
    """None as soon as it is clear that the result would be over `limit` bytes."""
    if len(data) > MAX_INFLATED_BYTES:
        return None
    packer, result = zlib.compressobj(wbits=_RAW), bytearray()
    for start in range(0, len(data), _CHUNK):
        result += packer.compress(data[start : start + _CHUNK])
        if len(result) > limit:
            return None
    result += packer.flush()
    return bytes(result) if len(result) <= limit else None


def inflate(data: bytes) -> bytes:
    """Raises ValueError if it is malformed, or would be over MAX_INFLATED_BYTES."""
    unpacker = zlib.decompressobj(_RAW)
    try:
        result = unpacker.decompress(data, MAX_INFLATED_BYTES + 1)
    except zlib.error as error:
        raise ValueError("the compressed data is corrupt") from error
    if len(result) > MAX_INFLATED_BYTES or not unpacker.eof:
        raise ValueError("the compressed data is cut short or too large")
    return result
