"""The adapter that makes a hiding method of any trained pair of picture networks."""

from pathlib import Path

import numpy as np

from underprint.arrays import Pixels
from underprint.errors import InputError, NothingFound
from underprint.hiding.learned_header import (
    MIN_SIDE,
    Header,
    read_header,
    resembles,
    sketch,
    write_header,
)
from underprint.hiding.learned_layout import Layout
from underprint.hiding.learned_tiles import run_tiled
from underprint.hiding.method import Secret
from underprint.models import Card, load_model
from underprint.pictures import Guard, Picture, psnr
from underprint.pictures.decoders import MAX_PIXELS
from underprint.pictures.srgb import in_srgb


class LearnedMethod:
    """A picture in a picture, through a model's `hide` and `reveal` networks.

    A method with more steps overrides `embed` and `extract`.
    """

    encrypts = False
    exact = False

    def __init__(self, name: str, summary: str, weights: Path | None = None) -> None:
        self.name, self.summary = name, summary
        self.model = load_model(name, weights)
        self._is_shipped = weights is None
        # With the weights' hashes in it, another model finds nothing where it would draw noise.
        self._label = " ".join([name, *sorted(self.card.files.values())])

    @property
    def card(self) -> Card:
        return self.model.card

    def capacity(self, cover: Picture) -> int:
        return 0

    def embed(self, cover: Pixels, secret: Pixels, layout: Layout) -> Pixels:
        """A new H×W×3 stego, from the whole cover and a secret that fits the layout."""
        stego = cover.copy()
        stego[layout.window] = run_tiled(
            self.model, "hide", cover=cover[layout.window], secret=secret
        )
        return stego

    def extract(self, carrier: Pixels, layout: Layout) -> Pixels:
        """The secret, still at the size of the layout's area."""
        return run_tiled(self.model, "reveal", stego=carrier[layout.window])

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
        write_header(stego, Header(height, width, original.is_grey, sketch(fitted)), self._label)

        header, _ = self._header(stego)
        extracted = self.extract(stego, layout)
        # A half-trained model of one's own is let through, so that it can be measured.
        if self._is_shipped and not resembles(extracted, header.sketch):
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
        found = read_header(pixels, self._label)
        if (
            found is None
            or not 0 < found[0].height * found[0].width <= MAX_PIXELS
            or min(pixels.shape[:2]) < self.card.traits["multiple"]
        ):
            raise NothingFound(f"nothing found: this {self.name} model hid no picture here")
        return found

    def _layout(self, cover: Picture, height: int, width: int) -> Layout:
        rows, columns = cover.colour.shape[:2]
        return Layout.plan((rows, columns), (height, width), self.card.traits["multiple"])

    def _check_pair(self, cover: Picture, secret: Picture) -> None:
        for role, picture in (("cover", cover), ("secret", secret)):
            if not picture.is_opaque:
                raise InputError(
                    f"the {role} has transparency, which the {self.name} method cannot keep; "
                    "flatten it, or use the coded method"
                )
        least = max(MIN_SIDE, self.card.traits["multiple"])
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
