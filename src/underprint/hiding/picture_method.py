"""What all methods share that put a picture in a picture, pixel over pixel."""

from abc import ABC, abstractmethod

import numpy as np

from underprint.arrays import Pixels
from underprint.errors import InputError, NothingFound
from underprint.hiding.learned_header import MIN_SIDE, Header, resembles, sketch
from underprint.hiding.learned_layout import Layout
from underprint.hiding.method import Secret
from underprint.pictures import Guard, Picture, psnr
from underprint.pictures.decoders import MAX_PIXELS
from underprint.pictures.srgb import in_srgb


class PictureMethod(ABC):
    """Fits the secret to the cover, reads it back, and tells a carrier from a clean picture."""

    name: str
    summary: str
    multiple = 1
    """What the sides of the area that carries the secret must be multiples of."""
    must_resemble = True
    """Whether `hide` refuses a secret that reads back unlike its sketch."""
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

    def capacity(self, cover: Picture) -> int:
        return 0

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        self._refuse_password(password)
        if secret.picture is None:
            raise InputError(
                f"the {self.name} method carries only pictures, and not exactly; "
                "use the coded method for a file or text"
            )
        self._check_pair(cover, secret.picture)
        original, notes = in_srgb(secret.picture, "the secret")
        height, width = original.colour.shape[:2]
        layout = self._layout(cover, height, width)
        fitted = layout.fit(original.rgb)
        stego = self.embed(cover.rgb, fitted, layout)
        self.write_header(stego, Header(height, width, original.is_grey, sketch(fitted)))

        header, _ = self._header(stego)
        extracted = self.extract(stego, layout)
        if self.must_resemble and not resembles(extracted, header.sketch):
            raise InputError(
                "the secret does not read back from this cover; "
                "choose a photo with softer colours, or use the coded method"
            )
        if layout.stored != layout.secret:
            notes.append(
                f"the secret was shrunk to {layout.stored[1]}×{layout.stored[0]} to fit; "
                f"it returns at {width}×{height}, with less detail"
            )
        if cover.is_grey:
            notes.append(f"the grey cover became RGB, which the {self.name} method needs")
        report = {
            "cover_psnr": psnr(stego, cover.rgb),
            "secret_psnr": psnr(_restored(extracted, layout, header), original.colour),
        }
        return cover.with_colour(stego, guard=Guard(lossless=True), notes=notes, report=report)

    def reveal(self, carrier: Picture, password: str | None) -> Secret:
        self._refuse_password(password)
        pixels = carrier.rgb
        header, intact = self._header(pixels)
        layout = self._layout(carrier, header.height, header.width)
        extracted = self.extract(pixels, layout)
        if not intact and not resembles(extracted, header.sketch):
            raise NothingFound(
                "this picture held a secret, which editing or compression has destroyed; "
                "ask for the original file"
            )
        notes = () if intact else ("the carrier has been edited, so the secret may show damage",)
        picture = Picture(_restored(extracted, layout, header), notes=notes)
        return Secret(picture.encode("png"), kind="picture", picture=picture)

    def _header(self, pixels: Pixels) -> tuple[Header, bool]:
        found = self.read_header(pixels)
        if (
            found is None
            or not 0 < found[0].height * found[0].width <= MAX_PIXELS
            or min(pixels.shape[:2]) < self.multiple
        ):
            raise NothingFound(
                f"nothing found: no picture was hidden here by this {self.name} method"
            )
        return found

    def _layout(self, cover: Picture, height: int, width: int) -> Layout:
        rows, columns = cover.colour.shape[:2]
        return Layout.plan((rows, columns), (height, width), self.multiple)

    def _check_pair(self, cover: Picture, secret: Picture) -> None:
        for role, picture in (("cover", cover), ("secret", secret)):
            if not picture.is_opaque:
                raise InputError(
                    f"the {role} has transparency, which the {self.name} method cannot keep; "
                    "flatten it, or use the coded method"
                )
        least = max(MIN_SIDE, self.multiple)
        if min(cover.colour.shape[:2]) < least:
            raise InputError(
                f"the cover is too small for the {self.name} method; "
                f"use one of at least {least}×{least} pixels"
            )
        if max(secret.colour.shape[:2]) >= 1 << 24:
            raise InputError("the secret has a side of over 16 million pixels; crop it")

    def _refuse_password(self, password: str | None) -> None:
        if password is not None:
            raise InputError(
                f"the {self.name} method cannot encrypt and takes no password; "
                "go without one, or use the coded method"
            )


def _restored(extracted: Pixels, layout: Layout, header: Header) -> Pixels:
    colour = layout.restore(extracted)
    if not header.grey:
        return colour
    return ((colour.sum(2, np.uint16, keepdims=True) + 1) // 3).astype(np.uint8)
