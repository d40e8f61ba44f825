"""Underprint's own stamps, and the secrets of its own that need no password to be seen."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from underprint.coding import payload
from underprint.coding.envelope import Keyring
from underprint.coding.stamp_seal import stamp_key
from underprint.detection import contents
from underprint.detection.findings import Examination, Finding
from underprint.errors import InputError, UnderprintError
from underprint.hiding.coded import lattice_body, open_samples
from underprint.hiding.jpeg.run import Run
from underprint.hiding.jpeg.spectrum import Spectrum
from underprint.hiding.packing import unpack
from underprint.hiding.picture import cells
from underprint.hiding.picture.lsb import Lsb
from underprint.hiding.registry import hiding_method
from underprint.models.model import shipped_cards
from underprint.pictures import Picture
from underprint.pictures.jpeg import Jpeg, is_jpeg
from underprint.stamping.modem import Modem
from underprint.stamping.modem.reader import Search
from underprint.stamping.modem.views import first_looks
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.search import decode

_LOOKS = 2  # one for each medium; the reader's other looks take several times as long


def examine_stamps(picture: Picture) -> Examination:
    """Of a picture as it was stamped. One that was cropped or photographed takes a full search."""
    subject, place = "Underprint's stamps, at a quick look", "the whole picture"
    modem, scene = Modem(), Scene(appearance(picture))
    sightings = Search(scene, modem.networks).through(islice(first_looks(scene), _LOOKS))
    attempt = decode(modem.seal, sightings, stamp_key(None))
    if (message := attempt.message) is not None:
        suffix = "txt" if contents.is_text(message) else "bin"
        words = "it has an Underprint stamp, which anyone can read"
        return Examination(subject, (Finding.holding("stamp", place, words, message, suffix),))
    if attempt.certain:
        words = "it has an Underprint stamp, which has a key or is too damaged to read"
        return Examination(subject, (Finding("stamp", place, words, certain=True),))
    return Examination(subject)


def examine_secrets(picture: Picture, file: Jpeg | None) -> Examination:
    finding = _picture_method(picture) or _coded(picture, file)
    return Examination("Underprint's secrets without a password", (finding,) if finding else ())


def _picture_method(picture: Picture) -> Finding | None:
    """Such a carrier starts with a header that names its model."""
    if picture.is_grey:
        return None
    in_low_bits = Lsb().read_header(picture.rgb)
    if (found := in_low_bits or cells.read_header(picture.rgb)) is None:
        return None
    readers = {card.traits.get("reader"): card.name for card in shipped_cards().values()}
    name = "lsb" if in_low_bits else readers.get(found[0].reader.hex())
    place = "the whole picture"
    words = f"it holds a hidden picture, put there by Underprint{f' with {name}' if name else ''}"
    with suppress(UnderprintError):
        if name:
            revealed = hiding_method(name).reveal(picture, None)
            return Finding.holding("underprint_secret", place, words, revealed.data, "png")
    return Finding("underprint_secret", place, words, certain=True)


def _coded(picture: Picture, file: Jpeg | None) -> Finding | None:
    keyring, body = Keyring(None), lattice_body(Spectrum(picture, file))
    place = "the JPEG's compressed data" if file or body.trits is not None else "the colour samples"
    try:
        if body.trits is not None:
            content = payload.recover(body.trits, keyring)
        elif file:
            # A carrier is written without a thumbnail, so a camera's file gets the quick try only.
            run, is_from_camera = Run(file), picture.metadata.blocks.exif.has_next
            content = run.recover(keyring, run.spans[0] if is_from_camera else None)
        else:
            content = None if is_jpeg(picture.source or b"") else open_samples(picture, keyring)
        secret = None if content is None else unpack(content)
    except InputError:
        words = "it holds an Underprint secret that this release cannot open"
        return Finding("underprint_secret", place, words, certain=True)
    if secret is None:
        words = "it holds an Underprint secret that survives JPEG, under a password"
        is_there = body.trits is not None
        return Finding("underprint_secret", place, words, certain=True) if is_there else None
    words = f"it holds a {secret.kind} that Underprint hid without a password"
    suffix = {"text": "txt", "picture": "png", "file": "bin"}[secret.kind]
    finding = Finding.holding("underprint_secret", place, words, secret.data, suffix)
    return replace(finding, name=secret.name) if secret.kind == "file" and secret.name else finding
