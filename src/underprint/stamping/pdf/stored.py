"""A stored image: its samples, and a stream of the same kind for new ones."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from pikepdf import Array, Dictionary, Name, Pdf, Stream

from underprint.errors import InputError
from underprint.pictures import Picture, load
from underprint.pictures.decoders import open_header
from underprint.pictures.fidelity import ENOUGH_KEPT, kept_share
from underprint.pictures.reading import open_file
from underprint.stamping.pdf import dct
from underprint.stamping.pdf.figures import size_of
from underprint.stamping.pdf.jpx import Jpx
from underprint.stamping.pdf.objects import entry, listed, unpack

_SLACK = 32 << 20  # bytes that a stream may hold beyond its samples, and the most in a profile
_CHANNELS = {"/DeviceGray": 1, "/CalGray": 1, "/DeviceRGB": 3, "/CalRGB": 3, "/DeviceCMYK": 4}
_PROCESS_INKS = ["/Cyan", "/Magenta", "/Yellow", "/Black"]
_PHOTOMETRIC = {1: "minisblack", 3: "rgb", 4: "separated"}


@dataclass(frozen=True)
class Version:
    """A stream's bytes and dictionary. An entry of None is absent."""

    data: bytes
    entries: dict[str, Any]

    @classmethod
    def of(cls, image: Any) -> "Version":
        return cls(image.read_raw_bytes(), dict(image.items()))

    def put(self, image: Any) -> None:
        image.write(self.data)
        for key in (set(image.keys()) | set(self.entries)) - {"/Length"}:
            if self.entries.get(key) is not None:
                image[key] = self.entries[key]
            elif key in image:
                del image[key]


@dataclass(frozen=True)
class _Space:
    channels: int
    profile: bytes | None = None
    is_ink: bool = False
    """Whether it is one ink, of which more is darker."""


class Stored:
    """InputError says why an image can take no stamp."""

    def __init__(self, pdf: Pdf, image: Any) -> None:
        self._pdf, self._size = pdf, size_of(image)
        self._entries = dict(image.items()) | {"/DecodeParms": None, "/DL": None}
        self._depth = int(image.get("/BitsPerComponent", 8))
        if image.get("/ImageMask") or self._depth == 1:
            raise InputError("only two shades, which leave no room for a stamp")
        limit = 8 * self._size[0] * self._size[1] + _SLACK
        self._data, self._codec, parameters = unpack(image, limit)
        self.notes: list[str] = []

        space = image.get("/ColorSpace")
        self._palette: Any = None
        if listed(space)[:1] == [Name.Indexed]:
            if self._codec is not None:
                raise ValueError("its palette's indices are in a picture codec")
            self._palette, space = space, space[1]
            self._entries |= {"/ColorSpace": space, "/Decode": None}
            self._index_range = image.get("/Decode")
        if self._codec == "/JPXDecode":
            self._jpx = Jpx(self._data, self._size)
        elif self._codec == "/DCTDecode":
            self._data = dct.as_file(self._data, parameters)
        elif self._codec is not None:
            raise ValueError("its filter is not one for shades")
        self.space = _Space(self._jpx.channels) if space is None else _space(space)
        if self.space == _Space(4):
            self.space = _press(pdf)
        if self._palette is not None or self._depth < 8:
            self.notes.append("given more colours than it had, so that it can hold a stamp")

        ranges = self._entries.get("/Decode") or [0, 1] * self.space.channels
        self._ranges = np.array([float(end) for end in ranges]).reshape(self.space.channels, 2)
        self._flips = (self._ranges[:, 0] > self._ranges[:, 1]) ^ self.space.is_ink
        """The channels that are stored as a negative."""
        if isinstance(self._entries.get("/Mask"), Array):
            self._entries["/Mask"] = self._stencil(self._entries["/Mask"])

    @property
    def masks(self) -> dict[str, Any]:
        found = {key: self._entries.get(key) for key in ("/SMask", "/Mask")}
        return {key: mask for key, mask in found.items() if isinstance(mask, Stream)}

    @property
    def is_jpeg(self) -> bool:
        return self._codec == "/DCTDecode"

    @cached_property
    def jpeg(self) -> bytes:
        """A file that shows the picture by itself."""
        header = open_header(self._data, "JPEG")
        if (header.size, len(header.getbands())) != (self._size, self.space.channels):
            raise ValueError("it is not as its dictionary states")
        if self._flips.any() != self._flips.all():
            raise ValueError("only some of its channels are a negative")
        file = dct.negative(self._data) if self._is_negative_jpeg else self._data
        return dct.with_profile(file, self._ink_profile) if self._ink_profile else file

    @cached_property
    def samples(self) -> np.ndarray:
        """H×W×C of 8 or 16 bits: grey or RGB light, or CMYK ink."""
        if self.is_jpeg:
            return open_file(self.jpeg)[1].samples
        samples = self._values[..., : self.space.channels]
        if self._palette is not None:
            samples = self._colours()[samples[..., 0]]
        elif self._codec is None and self._depth < 8:
            samples = samples * np.uint8(255 // (2**self._depth - 1))
        return self._flipped(samples)

    def with_jpeg(self, file: bytes) -> Version:
        """For a stamped copy of its `jpeg`."""
        if self._ink_profile:
            file = dct.with_profile(file, open_header(self._data, "JPEG").info.get("icc_profile"))
        file = dct.negative(file) if self._is_negative_jpeg else file
        return Version(file, self._entries | {"/Filter": Name.DCTDecode})

    def with_samples(self, stamped: np.ndarray) -> Version:
        """For a stamped copy of its `samples`, if it is no JPEG."""
        values, channels = self._flipped(stamped), self.space.channels
        if self._codec is None:
            return _deflated(values, self._entries)
        for data in self._jpx.encodings(np.dstack([values, self._values[..., channels:]])):
            before, saved = self._values[..., :channels], Jpx.decode(data)[..., :channels]
            if kept_share(before, values, saved) >= ENOUGH_KEPT:
                break
        return Version(data, self._entries | {"/Filter": Name.JPXDecode})

    @property
    def _is_negative_jpeg(self) -> bool:
        """A CMYK file by itself has its inks inverted. In a PDF, only /Decode says so."""
        return bool(self._flips[0]) != (self.space.channels == 4)

    @property
    def _ink_profile(self) -> bytes | None:
        return self.space.profile if self.space.channels == 4 else None

    @cached_property
    def _values(self) -> np.ndarray:
        """H×W×C, as they are stored."""
        if self.is_jpeg:
            return self._flipped(self.samples)
        if self._codec is not None:
            return Jpx.decode(self._data)
        (width, height), depth = self._size, self._depth
        count = width * (self.space.channels if self._palette is None else 1)
        rows = np.frombuffer(self._data, np.uint8, height * -(-count * depth // 8))
        if depth == 16:
            rows = rows.view(">u2").astype(np.uint16)
        elif depth != 8:
            shifts = np.array({2: (6, 4, 2, 0), 4: (4, 0)}[depth], np.uint8)
            rows = (rows[:, None] >> shifts) & (2**depth - 1)
        return rows.reshape(height, -1)[:, :count].reshape(height, width, -1)

    def _flipped(self, samples: np.ndarray) -> np.ndarray:
        return samples ^ (self._flips * np.iinfo(samples.dtype).max).astype(samples.dtype)

    def _colours(self) -> np.ndarray:
        """For each value that can be stored."""
        _, _, highest, table = self._palette
        table = unpack(table, _SLACK).data if isinstance(table, Stream) else bytes(table)
        length, values = 256 * self.space.channels, 2**self._depth
        colours = np.frombuffer(table[:length].ljust(length, b"\0"), np.uint8).reshape(256, -1)
        first, last = map(float, self._index_range or (0, values - 1))
        return colours[np.linspace(first, last, values).round().clip(0, int(highest)).astype(int)]

    def _stencil(self, key: Any) -> Any:
        """A mask for the colours that were transparent, since a stamp changes which are."""
        low, high = np.array([int(end) for end in key]).reshape(-1, 2).T
        values = self._values[..., : len(low)]
        bits = np.packbits(((low <= values) & (values <= high)).all(axis=2), axis=1)
        shape = {"Width": self._size[0], "Height": self._size[1], "BitsPerComponent": 1}
        return self._pdf.make_stream(bits.tobytes(), Subtype=Name.Image, ImageMask=True, **shape)


def as_picture(samples: np.ndarray, profile: bytes | None = None) -> Picture:
    """By way of a TIFF file, so that depth and CMYK are treated as in any other picture."""
    file, channels = io.BytesIO(), samples.shape[2]
    planes = samples[..., 0] if channels == 1 else samples
    model = _PHOTOMETRIC[channels]
    tifffile.imwrite(file, planes, photometric=model, iccprofile=profile, metadata=None)
    return load(file.getvalue())


def samples_of(picture: Picture) -> np.ndarray:
    """The reverse of `as_picture`."""
    return np.atleast_3d(tifffile.imread(io.BytesIO(picture.encode("tiff"))))


def _space(space: Any) -> _Space:
    family, *details = listed(space)
    if str(family) in _CHANNELS:
        return _Space(_CHANNELS[str(family)])
    if family == Name.ICCBased:
        profile, channels = unpack(details[0], _SLACK).data, int(details[0].N)
        if profile[16:20] != b"Lab " and channels in _PHOTOMETRIC:
            return _Space(channels, profile)
    elif family in (Name.Separation, Name.DeviceN):
        inks = [str(ink) for ink in listed(details[0])]
        if len(inks) == 1 or inks == _PROCESS_INKS:
            return _Space(len(inks), is_ink=len(inks) == 1)
    raise InputError("in Lab or several spot colours; convert it to grey, RGB or CMYK")


def _press(pdf: Pdf) -> _Space:
    """Plain CMYK is for the press that the document names, if it names one."""
    for intent in listed(pdf.Root.get("/OutputIntents")):
        if entry(intent, "/DestOutputProfile", "/N") == 4:
            return _Space(4, unpack(intent.DestOutputProfile, _SLACK).data)
    return _Space(4)


def _deflated(values: np.ndarray, entries: dict[str, Any]) -> Version:
    """A PNG's pixel data is just what /FlateDecode takes, and four inks filter as RGBA does."""
    _, width, channels = values.shape
    file, parts, start = bytes(imagecodecs.png_encode(np.ascontiguousarray(values), 6)), [], 8
    while start < len(file):
        end = start + 8 + int.from_bytes(file[start : start + 4])
        if file[start + 4 : start + 8] == b"IDAT":
            parts.append(file[start + 8 : end])
        start = end + 4
    depth = 8 * values.itemsize
    predictor = Dictionary(Predictor=15, Colors=channels, BitsPerComponent=depth, Columns=width)
    coding = {"/Filter": Name.FlateDecode, "/DecodeParms": predictor, "/BitsPerComponent": depth}
    return Version(b"".join(parts), entries | coding)
