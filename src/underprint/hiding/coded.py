"""The default method: compress, encrypt, and embed by ±1 changes where they show least."""

import numpy as np

from underprint.arrays import Flags, Pixels, Trits
from underprint.coding import envelope, payload
from underprint.coding.distortion import Costs, census, optimum
from underprint.coding.envelope import Keyring
from underprint.coding.trits import mod3
from underprint.errors import InputError, NothingFound, UnderprintError
from underprint.hiding.costs import even_costs, hill_levels, tempered_costs
from underprint.hiding.jpeg.run import Run
from underprint.hiding.jpeg.sheet import Spectrum
from underprint.hiding.method import Secret
from underprint.hiding.packing import file_capacity, pack, unpack
from underprint.pictures import Guard, Picture, jpeg, psnr
from underprint.styling.grain import read_grain

# The share of samples that a secret picture changes, and the most that it may: 54.1 and 52.1 dB.
_PICTURE_SHARES = 0.255, 0.4
_CODE_EFFICIENCY = 0.99  # at these rates


class Coded:
    name = "coded"
    summary = "encrypted files, text or pictures, embedded by ±1 changes where they show least"
    encrypts = True
    exact = True

    def capacity(self, cover: Picture) -> int:
        return file_capacity(payload.room(even_costs(_visible(cover, cover.colour))))

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        check_unused(Spectrum(cover))
        samples = _visible(cover, cover.colour)
        costs = even_costs(samples)
        packed = pack(
            secret, payload.room(costs), _picture_sizes(costs) if secret.picture else None
        )
        bits = 8 * (len(packed.content) + envelope.OVERHEAD)
        costs = tempered_costs(costs, _visible(cover, hill_levels(cover.colour)), bits)

        keyring = Keyring(password)
        changes = payload.conceal(mod3(samples), costs, packed.content, keyring)
        # In uint8, a change of 2 less 3 is −1.
        colour = _with_visible(cover, samples + changes - 3 * (changes >> 1))
        report = {
            "cover_psnr": psnr(cover.colour, colour),
            **packed.report,
            "rate": bits * colour.shape[2] / len(samples),
            "bits_per_sample": bits / len(samples),
        }
        carrier = cover.with_colour(
            colour, guard=Guard(lossless=True), notes=packed.notes, report=report
        )
        check_read_back(_read_samples(carrier, keyring), packed.content)
        return carrier

    def reveal(self, carrier: Picture, password: str | None) -> Secret:
        content = open_carrier(carrier, Keyring(password))
        if content is not None:
            return unpack(content)
        if carrier.metadata.jpeg_quality and not (carrier.source or carrier.guard):
            raise NothingFound(
                "nothing found in these pixels; for a secret in a JPEG, pass its path or bytes"
            )
        raise NothingFound(
            "nothing found: the password is wrong, nothing is hidden, or the picture was altered"
        )


def open_carrier(carrier: Picture, keyring: Keyring) -> bytes | None:
    """An envelope's content. Only the kinds of carrier that this can be are tried."""
    file = jpeg.of(carrier)
    spectrum = Spectrum(carrier, file)
    if lattice := spectrum.lattice():
        if (body := spectrum.body(lattice)) is None:
            raise NothingFound(
                f"nothing found: it was made to survive a JPEG file of quality {lattice.quality}, "
                "but was edited, converted or saved again; use the file as it arrived"
            )
        return payload.recover(body, keyring)
    if file:
        return Run(file).recover(keyring)
    return _read_samples(carrier, keyring) or _read_grain(carrier, keyring)


def check_unused(cover: Spectrum) -> None:
    """Refuse a cover whose old secret would outlast gentle changes, and be revealed instead."""
    if cover.lattice():
        raise InputError(
            "this cover already holds a secret that survives JPEG; hide in the original picture"
        )


def check_read_back(found: bytes | Trits | None, hidden: bytes | Trits | None) -> None:
    if found is None or hidden is None or bytes(found) != bytes(hidden):
        raise UnderprintError("the carrier did not read back; please report this fault")


def _read_samples(carrier: Picture, keyring: Keyring) -> bytes | None:
    return payload.recover(mod3(_visible(carrier, carrier.colour)), keyring)


def _read_grain(carrier: Picture, keyring: Keyring) -> bytes | None:
    return None if carrier.is_grey else envelope.unseal_padded(read_grain(carrier), keyring)


def _visible(picture: Picture, values: Pixels) -> Pixels:
    """H×W×C -> a flat run, without the fully transparent pixels, whose colour editors discard."""
    if picture.alpha is None:
        return values.ravel()
    return values.ravel()[_is_visible(picture.alpha, values)]


def _with_visible(picture: Picture, samples: Pixels) -> Pixels:
    if picture.alpha is None:
        return samples.reshape(picture.colour.shape)
    colour = picture.colour.copy()
    colour.ravel()[_is_visible(picture.alpha, colour)] = samples
    return colour


def _is_visible(alpha: Pixels, values: Pixels) -> Flags:
    return np.repeat(alpha > 0, values.shape[2])


def _picture_sizes(even: Costs) -> tuple[int, int]:
    counts = census(even.classes)

    def size(share: float) -> int:
        ideal = optimum(even.table, counts, lambda ideal: ideal.changes >= share * counts.sum())
        return int(_CODE_EFFICIENCY * ideal.bits / 8) - envelope.OVERHEAD

    usual, most = map(size, _PICTURE_SHARES)
    return usual, most
