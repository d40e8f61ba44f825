"""hide, reveal and capacity."""

import dataclasses
import os
from pathlib import Path

from underprint.api.arguments import as_bytes, check_credential
from underprint.errors import InputError, Remedy
from underprint.hiding import DEFAULT_METHOD, HidingMethod, Secret, hiding_method
from underprint.hiding.coded import Coded, lattice_body
from underprint.hiding.detectability import detectability
from underprint.hiding.jpeg.in_place import InPlace
from underprint.hiding.jpeg.resavable import Resavable
from underprint.hiding.jpeg.spectrum import Spectrum
from underprint.hiding.presence import check_no_secret
from underprint.hiding.resizing import shrunk, size_within
from underprint.pictures import (
    Metadata,
    Picture,
    PictureLike,
    check_format,
    jpeg,
    load,
    means_jpeg,
    remade,
)
from underprint.styling import Style
from underprint.threads import Pool


def hide(
    cover: PictureLike,
    *,
    image: PictureLike | None = None,
    data: bytes | str | None = None,
    name: str | None = None,
    password: str | None,
    method: str = DEFAULT_METHOD,
    style: PictureLike | None = None,
    strength: float = 1.0,
    format: str = "png",
    survive_jpeg: int | None = None,
    max_size: int | None = None,
    replace: bool = False,
    weights: str | os.PathLike[str] | None = None,
) -> Picture:
    """Hide a picture (`image`), or else a file's bytes or a text (`data`), in `cover`.

    `data` comes back exact, under `name`; `image` is re-encoded if it must be. `password=None`
    goes without. `format` is the one you will save in: if it cannot hold the result, the refusal
    comes now, before the work. `weights` is a folder that `underprint train` made.

    With `format="jpeg"` the secret is in the JPEG file's coefficients, and not in the pixels alone.
    With `survive_jpeg`, it is in both, and outlasts a JPEG re-save at that quality or above.
    `max_size` first shrinks the cover to that many pixels on its longer side, so that a messenger
    need not.

    A cover is refused if it holds a secret that shows without a password, or under this one.
    `replace=True` overwrites that secret.

    With a painting as `style`, the result is the cover as `stylize` paints it at this `strength`,
    and the default method hides in its grain.

    The result's `report` has the PSNR, rate and detectability; its `notes` say what was converted.
    """
    if style is None and strength != 1:
        raise InputError(
            "a strength is that of a style; name a painting, or leave it out", about="strength"
        )
    styled = None if style is None else Style(load(style), strength)
    original = load(cover)
    hider = hider_for(original, format, survive_jpeg, max_size, method, weights, styled)
    _check_password(hider, password)
    secret = _secret(image, data, name)
    if secret.picture is None and not hider.exact:
        raise InputError(
            f"the {hider.name} method hides only pictures; use the default for a file or text",
            about="secret",
        )
    # Looking for an old secret takes about as long as hiding the new one.
    with Pool(1) as pool:
        if not replace:
            looked = pool.submit(check_no_secret, original, password, remedy=Remedy.REPLACE_SECRET)
        picture = shrunk(original, max_size)
        carrier = hider.hide(picture, secret, password)
    if replace:
        _check_replaced(hider, carrier)
    else:
        looked.result()
    words = detectability(hider, picture, carrier, has_password=password is not None)
    report = {**carrier.report, "detectability": words}
    carrier = remade(picture, dataclasses.replace(carrier, report=report))
    if secret.picture is None:
        return carrier
    losses = remade(secret.picture, secret.picture.with_colour(secret.picture.colour)).notes
    conversions = (f"hidden picture: {note}" for note in losses)
    return dataclasses.replace(carrier, notes=(*carrier.notes, *conversions))


def reveal(
    picture: PictureLike,
    *,
    password: str | None,
    method: str | None = None,
    weights: str | os.PathLike[str] | None = None,
) -> Secret:
    """Return what is hidden in `picture`, or raise NothingFound, as a wrong password also does.

    Only the learned methods need naming. The secret's `name` was chosen by whoever hid it, so do
    not use it as a path unchecked.
    """
    hider = _method(method or DEFAULT_METHOD, weights)
    _check_password(hider, password)
    return hider.reveal(load(picture), password)


def capacity(
    cover: PictureLike,
    *,
    format: str = "png",
    survive_jpeg: int | None = None,
    max_size: int | None = None,
    style: PictureLike | None = None,
) -> int:
    """The size in bytes of the largest file that `hide` is sure to fit, with these options."""
    picture, styled = load(cover), None if style is None else Style(load(style))
    hider = hider_for(picture, format, survive_jpeg, max_size, DEFAULT_METHOD, None, styled)
    return hider.capacity(shrunk(picture, max_size))


def hider_for(
    cover: Picture,
    format: str,
    survive_jpeg: int | None,
    max_size: int | None,
    method: str,
    weights: str | os.PathLike[str] | None,
    style: Style | None,
) -> HidingMethod:
    """The method that makes this kind of carrier, or a quick refusal."""
    hider = _method(method, weights, style)
    is_plain = method == DEFAULT_METHOD and style is None
    width, height = size_within(cover, max_size)
    outline = dataclasses.replace(cover, colour=cover.colour[:height, :width])
    if survive_jpeg is not None:
        if not is_plain:
            raise InputError(
                "only the default method, with no repainting, can survive JPEG; use that",
                about="survive_jpeg",
            )
        hider = Resavable(survive_jpeg)
        outline = dataclasses.replace(outline, metadata=Metadata())  # it will be in sRGB
    elif is_plain and means_jpeg(format):
        hider = InPlace()
    lossless = not (is_plain and means_jpeg(format))
    check_format(outline if style is None else style.outline(outline), format, lossless=lossless)
    return hider


def _check_replaced(hider: HidingMethod, carrier: Picture) -> None:
    """A lattice outlasts gentle changes, and its secret would be revealed, not the new one."""
    if not isinstance(hider, Coded) or isinstance(hider, Resavable):
        return
    if lattice_body(Spectrum(carrier, jpeg.of(carrier))).trits is not None:
        raise InputError(
            "this cover already holds a secret that survives JPEG, and only another of that kind "
            "can replace it; hide in the original picture"
        )


def _method(
    name: str, weights: str | os.PathLike[str] | None, style: Style | None = None
) -> HidingMethod:
    return hiding_method(name, None if weights is None else Path(weights), style)


def _check_password(hider: HidingMethod, password: str | None) -> None:
    check_credential(password, "password")
    if password is not None and not hider.encrypts:
        raise InputError(
            f"the {hider.name} method cannot encrypt",
            about="password",
            remedy=Remedy.DROP_PASSWORD,
        )


def _secret(image: PictureLike | None, data: bytes | str | None, name: str | None) -> Secret:
    if (image is None) == (data is None):
        raise InputError("give exactly one of image= and data=", about="secret")
    if name is not None:
        if not isinstance(name, str):
            raise InputError(
                f"the name is of type {type(name).__name__}; pass str or None", about="secret"
            )
        as_bytes(name, "the file's name")
    if image is not None:
        return Secret(name=name, kind="picture", picture=load(image))
    kind_is_text = isinstance(data, str) and name is None
    return Secret(as_bytes(data, "the secret"), name, "text" if kind_is_text else "file")
