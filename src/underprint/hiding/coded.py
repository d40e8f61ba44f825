"""The default method: compress, encrypt, and embed by ±1 changes where they show least."""

from typing import NamedTuple

import numpy as np

from underprint.arrays import Flags, Floats, Pixels, Trits
from underprint.coding import envelope, payload
from underprint.coding.distortion import census, optimum
from underprint.coding.envelope import Keyring
from underprint.errors import NothingFound, Remedy, UnderprintError
from underprint.hiding.costs import even_costs, hill_levels, tempered_costs
from underprint.hiding.jpeg.demodulation import Received
from underprint.hiding.jpeg.lattice import find_lattice
from underprint.hiding.jpeg.lattice_1 import find_lattice_1
from underprint.hiding.jpeg.run import Run
from underprint.hiding.jpeg.spectrum import Spectrum
from underprint.hiding.method import Secret
from underprint.hiding.packing import check_room, file_capacity, pack, unpack
from underprint.pictures import Guard, Picture, jpeg, psnr
from underprint.styling.grain import read_grain

# The share of samples that a secret picture changes, and the most that it may: 54.1 and 52.1 dB.
_PICTURE_SHARES = 0.255, 0.4
_CODE_EFFICIENCY = 0.99  # at these rates


class Coded:
    name = "coded"
    summary = (
        "encrypted files, text or pictures, hidden by the slightest changes, where they show least"
    )
    encrypts = True
    exact = True

    def capacity(self, cover: Picture) -> int:
        costs = even_costs(visible(cover, cover.colour))
        return file_capacity(payload.room(costs.table, census(costs.classes)))

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        samples, keyring = visible(cover, cover.colour).copy(), Keyring(password)
        costs = even_costs(samples)
        counts = census(costs.classes)
        check_room(room := payload.room(costs.table, counts))
        packed = pack(secret, room, _picture_sizes(costs.table, counts))
        sealed = payload.Payload(packed.content, keyring)
        costs = tempered_costs(costs, visible(cover, hill_levels(cover.colour)), sealed.bits)
        sealed.conceal(samples, costs)
        del costs

        colour = _with_visible(cover, samples)
        report = {
            "cover_psnr": psnr(cover.colour, colour),
            **packed.report,
            "rate": sealed.bits * colour.shape[2] / len(samples),
            "bits_per_sample": sealed.bits / len(samples),
        }
        carrier = cover.with_colour(
            colour, guard=Guard(lossless=True), notes=packed.notes, report=report
        )
        check_read_back(open_samples(carrier, keyring), packed.content)
        return carrier

    def reveal(self, carrier: Picture, password: str | None) -> Secret:
        content = open_carrier(carrier, Keyring(password))
        if content is not None:
            return unpack(content)
        if carrier.metadata.jpeg_quality and not (carrier.source or carrier.guard):
            raise NothingFound(
                "nothing found in these pixels; for a secret in a JPEG, pass its path or bytes"
            )
        fault = "it needs a password" if password is None else "the password is wrong"
        raise NothingFound(
            f"nothing found: {fault}, nothing is hidden, or the picture was altered",
            remedy=Remedy.NAME_METHOD,
        )


class LatticeBody(NamedTuple):
    quality: int | None
    """That the picture was made to survive, or None if it has no pilot."""
    trits: Trits | None
    """Corrected, or None if there are none or the damage is too great."""


def open_carrier(carrier: Picture, keyring: Keyring) -> bytes | None:
    """An envelope's content. Only the kinds of carrier that this can be are tried."""
    file = jpeg.of(carrier)
    body = lattice_body(Spectrum(carrier, file))
    if body.trits is not None:
        return payload.recover(body.trits, keyring)
    # Any other carrier may spell a pilot by chance.
    if file:
        content = Run(file).recover(keyring)
    else:
        content = open_samples(carrier, keyring) or open_grain(carrier, keyring)
    if content is None and body.quality:
        raise NothingFound(
            "nothing found: this picture held a secret made to survive saving at JPEG quality "
            f"{body.quality}, but it was edited, or saved at a lower quality or too many times; "
            "ask for the original"
        )
    return content


def lattice_body(spectrum: Spectrum) -> LatticeBody:
    """Of the present format, or else of the first."""
    new = find_lattice(spectrum)
    if new and (trits := Received(new, spectrum).body()) is not None:
        return LatticeBody(new.quality, trits)
    if old := find_lattice_1(spectrum):
        return LatticeBody(old.quality, old.read_body(spectrum))
    return LatticeBody(new.quality if new else None, None)


def check_read_back(found: bytes | None, hidden: bytes) -> None:
    if found != hidden:
        raise UnderprintError("the secret did not read back; please report this fault")


def open_samples(carrier: Picture, keyring: Keyring) -> bytes | None:
    return payload.recover(visible(carrier, carrier.colour), keyring)


def open_grain(carrier: Picture, keyring: Keyring) -> bytes | None:
    if carrier.is_grey or not keyring.has_password:  # no grain is written without one
        return None
    return envelope.unseal_padded(read_grain(carrier), keyring)


def visible(picture: Picture, values: Pixels) -> Pixels:
    """H×W×C -> a flat run, without the fully transparent pixels, whose colour editors discard."""
    shown = _shown_samples(picture)
    return values.ravel() if shown is None else values.ravel()[shown]


def _with_visible(picture: Picture, samples: Pixels) -> Pixels:
    if (shown := _shown_samples(picture)) is None:
        return samples.reshape(picture.colour.shape)
    colour = picture.colour.copy()
    colour.ravel()[shown] = samples
    return colour


def _shown_samples(picture: Picture) -> Flags | None:
    """None if that is all of them."""
    if picture.alpha is None or picture.alpha.min() > 0:
        return None
    return np.dstack([picture.alpha > 0] * picture.colour.shape[2]).ravel()


def _picture_sizes(table: Floats, counts: Floats) -> tuple[int, int]:
    def size(share: float) -> int:
        ideal = optimum(table, counts, lambda ideal: ideal.changes >= share * counts.sum())
        return int(_CODE_EFFICIENCY * ideal.bits / 8) - envelope.OVERHEAD

    usual, most = map(size, _PICTURE_SHARES)
    return usual, most
