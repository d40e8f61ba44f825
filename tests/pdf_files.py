"""PDFs written object by object, so that a test decides just how a picture is stored and placed."""

import io
import zlib

import numpy as np
from PIL import Image

SPACES = {1: "DeviceGray", 3: "DeviceRGB", 4: "DeviceCMYK"}


class Pdf:
    """Every page is 600×800 points, and can draw any earlier object by the name that it got."""

    def __init__(self):
        self._objects = [b"<< /Type /Catalog /Pages 2 0 R >>", b""]
        self._pages = []

    def add(self, entries, stream=None):
        if stream is None:
            self._objects.append(f"<< {entries} >>".encode())
        else:
            head = f"<< {entries} /Length {len(stream)} >>\nstream\n"
            self._objects.append(head.encode() + stream + b"\nendstream")
        return len(self._objects)

    def image(self, pixels, entries="", *, jpeg=False, size=None):
        height, width, channels = np.atleast_3d(pixels).shape
        if jpeg:
            file = io.BytesIO()
            mode = {3: "RGB", 4: "CMYK"}[channels]
            Image.frombytes(mode, (width, height), pixels.tobytes()).save(file, "JPEG", quality=90)
        data = file.getvalue() if jpeg else zlib.compress(pixels.tobytes(), 1)
        width, height = size or (width, height)
        return self.add(
            f"/Subtype /Image /Width {width} /Height {height} /ColorSpace /{SPACES[channels]} "
            f"/BitsPerComponent 8 /Filter /{'DCT' if jpeg else 'Flate'}Decode {entries}",
            data,
        )

    def drawing(self, entries, *placed):
        """A form or a pattern that draws (object, matrix) pairs."""
        return self.add(f"{entries} {_resources(placed)}", _content(placed))

    def page(self, *placed, entries="", content=b"", resources=""):
        contents = self.add("", _content(placed) + content)
        self._pages.append(
            self.add(
                f"/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {contents} 0 R "
                f"{_resources(placed, resources)} {entries}"
            )
        )
        return self

    def encode(self, trailer=""):
        kids = " ".join(f"{page} 0 R" for page in self._pages)
        self._objects[1] = f"<< /Type /Pages /Count {len(self._pages)} /Kids [{kids}] >>".encode()
        file, table = bytearray(b"%PDF-1.7\n"), "0000000000 65535 f \n"
        for number, body in enumerate(self._objects, 1):
            table += f"{len(file):010} 00000 n \n"
            file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
        size = len(self._objects) + 1
        end = f"trailer\n<< /Root 1 0 R /Size {size} {trailer} >>\nstartxref\n{len(file)}\n%%EOF\n"
        return bytes(file) + f"xref\n0 {size}\n{table}{end}".encode()


def _resources(placed, more=""):
    names = " ".join(f"/X{number} {number} 0 R" for number in {number for number, _ in placed})
    return f"/Resources << /XObject << {names} >> {more} >>"


def _content(placed):
    return "".join(f"q {matrix} cm /X{number} Do Q\n" for number, matrix in placed).encode()
