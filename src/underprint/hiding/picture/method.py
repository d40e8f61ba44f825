"""What all methods share that put a picture in a picture, pixel over pixel."""

from abc import ABC, abstractmethod

import numpy as np

from underprint.arrays import Pixels
from underprint.errors import InputError, NothingFound, Remedy
from underprint.hiding.method import Secret
from underprint.hiding.picture.cells import MIN_SIDE
from underprint.hiding.picture.damage import refuse_damage
from underprint.hiding.picture.header import Header, resembles, sketch
from underprint.hiding.picture.layout import Layout, resized, returned_size
from underprint.pictures import Guard, Picture, psnr
from underprint.pictures.srgb import in_srgb


class PictureMethod(ABC):
    """Fits the secret to the cover, reads it back, and tells a carrier from a clean picture."""

    name: str
    summary: str
    reader: bytes
    """What its carriers' headers call the weights that reveal them."""
    multiple = 1
    """What the sides of the area that carries the secret must be multiples of."""
    guarded: frozenset[str] = frozenset({"secret", "cover"})
    """The pictures that `hide` refuses to spoil."""
    encrypts = False
    exact = False

    @abstractmethod
    def embed(self, cover: Pixels, secret: Pixels, layout: Layout) -> Pixels:
        """A new H×W×3 stego, from the whole cover and a secret that fits the layout."""

    @abstractmethod
    def extract(self, carrier: Pixels, layout: Layout) -> Pixels:
        """The secret, still at the size of the layout's area."""

    @abstractmethod
    def write_header(self, stego: Pixels, header: Header) -> None:
        """Add the header, in place."""

    @abstractmethod
    def read_header(self, carrier: Pixels) -> tuple[Header, bool] | None:
        """The header and whether the carrier is as it was written, or None if there is none."""

    def other_reader(self, reader: bytes) -> "PictureMethod":
        """This method with the weights that a carrier names in place of its own."""
        raise NothingFound(
            "this picture was made by a model that is not installed; upgrade Underprint",
            remedy=Remedy.NAME_WEIGHTS,
        )

    def capacity(self, cover: Picture) -> int:
        return 0

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        given = self.checked_secret(cover, secret, password)
        original, notes = in_srgb(given, "the secret")
        pixels = cover.rgb
        height, width = size = returned_size(original.colour.shape[:2], pixels.shape[:2])
        layout = Layout.plan(pixels.shape[:2], size, self.multiple)
        fitted = layout.fit(original.rgb)
        stego = self.embed(pixels, fitted, layout)
        self.write_header(
            stego, Header(self.reader, height, width, original.is_grey, sketch(fitted))
        )

        header, _ = self._header(stego)
        extracted = self.extract(stego, layout)
        window = layout.window
        refuse_damage(self.name, self.guarded, pixels[window], stego[window], fitted, extracted)
        del fitted
        if layout.stored != original.colour.shape[:2]:
            notes.append(
                f"the secret was shrunk to {layout.stored[1]}×{layout.stored[0]} to fit; "
                f"it returns at {width}×{height}, with less detail"
            )
        if cover.is_grey:
            notes.append(f"the grey cover became RGB, which the {self.name} method needs")
        report = {
            "cover_psnr": psnr(stego, pixels),
            "secret_psnr": psnr(
                _restored(extracted, layout, header), resized(original.colour, size)
            ),
        }
        return cover.with_colour(stego, guard=Guard(lossless=True), notes=notes, report=report)

    def reveal(self, carrier: Picture, password: str | None) -> Secret:
        self._refuse_password(password)
        pixels = carrier.rgb
        header, intact = self._header(pixels)
        method = self if header.reader == self.reader else self.other_reader(header.reader)
        rows, columns = pixels.shape[:2]
        size = header.height, header.width
        if min(rows, columns) < method.multiple or size != returned_size(size, (rows, columns)):
            raise NothingFound("nothing found: this picture's header describes no possible secret")
        layout = Layout.plan((rows, columns), size, method.multiple)
        extracted = method.extract(pixels, layout)
        if not intact and not resembles(extracted, header.sketch):
            raise NothingFound(
                "this picture held a secret, which editing or compression has destroyed; "
                "ask for the original file"
            )
        notes = () if intact else ("the picture has been edited, so the secret may show damage",)
        picture = Picture(_restored(extracted, layout, header), notes=notes)
        return Secret(picture.encode("png"), kind="picture", picture=picture)

    def checked_secret(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        """The picture to hide, or a refusal before any work."""
        self._refuse_password(password)
        if secret.picture is None:
            raise InputError(
                f"the {self.name} method carries only pictures, and not exactly; "
                "use the default method for a file or text",
                about="secret",
            )
        for role, picture, about in (("cover", cover, None), ("secret", secret.picture, "secret")):
            if not picture.is_opaque:
                raise InputError(
                    f"the {role} has transparency, which the {self.name} method cannot keep; "
                    "flatten it, or use the default method",
                    about=about,
                )
        least = max(MIN_SIDE, self.multiple)
        if min(cover.colour.shape[:2]) < least:
            raise InputError(
                f"the cover is too small for the {self.name} method; "
                f"use one of at least {least}×{least} pixels"
            )
        return secret.picture

    def _header(self, pixels: Pixels) -> tuple[Header, bool]:
        if (found := self.read_header(pixels)) is None:
            raise NothingFound(
                f"nothing found: no picture was hidden here by the {self.name} method"
            )
        return found

    def _refuse_password(self, password: str | None) -> None:
        if password is not None:
            raise InputError(
                f"the {self.name} method cannot encrypt and takes no password",
                about="password",
                remedy=Remedy.DROP_PASSWORD,
            )


def _restored(extracted: Pixels, layout: Layout, header: Header) -> Pixels:
    colour = layout.restore(extracted)
    if not header.grey:
        return colour
    total = np.add(colour[..., :1], colour[..., 1:2], dtype=np.uint16) + colour[..., 2:]
    return ((total + 1) // 3).astype(np.uint8)
