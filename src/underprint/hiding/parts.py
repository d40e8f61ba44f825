"""Opening the small files that a secret picture travels as. Whoever hid it wrote them."""

from underprint.pictures import Picture, load
from underprint.pictures.decoders import SIGNATURE_BYTES, identify


def open_part(data: bytes, *formats: str) -> Picture:
    """Raises ValueError for a file in another format, and InputError as `load` does."""
    if identify(data[:SIGNATURE_BYTES]) not in formats:
        raise ValueError(f"a part of the picture is not {' or '.join(formats)}")
    return load(data)
