"""Signing a portrait in its stamp, and verifying it with nothing but the public key."""

import hmac
from dataclasses import replace

import numpy as np
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from underprint.arrays import Flags, Floats, Pixels
from underprint.coding.keys import subkey
from underprint.errors import InputError
from underprint.pictures import Picture
from underprint.stamping import Reading, Stamp, StampMethod
from underprint.stamping.blas import one_blas_thread
from underprint.stamping.earlier import Earlier
from underprint.stamping.geometry import Size, between, rectangle, scaling
from underprint.stamping.modem.layers import plan_layers
from underprint.stamping.modem.networks import View
from underprint.stamping.residual import shrink
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.writing import settle_print_size, write_stamp
from underprint.verifying.faces import find_face
from underprint.verifying.fingerprint import Fingerprinter, Region
from underprint.verifying.grid import find_frame
from underprint.verifying.readings import Found, opened
from underprint.verifying.registration import covered
from underprint.verifying.signed import (
    CONTEXT,
    MOST_CHIPS,
    SIZE,
    Signed,
    fingerprint_bytes,
)
from underprint.verifying.verdicts import (
    ALTERED,
    ANOTHER,
    DOUBTFUL,
    TOO_LITTLE,
    TOO_POOR,
    shown_size,
    verdict,
)
from underprint.verifying.verification import Result, Verification

SIDE = 320  # pixels on the short side of what is fingerprinted
SMALLEST_FACE, GROWTH = 0.08, 1.15  # of the short side; and from one of its 15 sizes to the next
STURDIER = 1.2  # a card is worth more margin than a print that can be photographed again and again
# Mismatches that are forgiven, on average and in any one region. Up to `DOUBT` times as much may
# come of a poor photo.
FACE_LIMITS, REST_LIMITS, DOUBT = (0.06, 0.16), (0.09, 0.36), 1.5
UNRELATED = 0.5
GENUINE = {
    True: "Genuine: the issuer signed this face, and the rest of the picture in outline.",
    False: "Genuine: the issuer signed this picture in outline, which a small change could pass.",
}
NO_FACE = "no face was found, so the signature covers only the picture's outline, not small changes"


def write_signed(
    signer: Ed25519PrivateKey,
    method: StampMethod,
    original: Picture,
    stamp: Stamp,
    earlier: Earlier | None,
) -> Picture:
    """As `write_stamp`. The result has also been verified."""
    public, whole = signer.public_key(), Scene(appearance(original))
    unsigned = Signed(_chips(method, original, stamp, earlier), 0, stamp.message, b"")
    picture = _straightened(whole, whole.outline, unsigned.chips)
    room = fingerprint_bytes(stamp.message)
    unsigned = replace(unsigned, place=_place(picture), fingerprint=bytes(room))
    bits = fingerprinter(unsigned, public, stamp.key).take(picture)
    body = replace(unsigned, fingerprint=np.packbits(bits).tobytes()).body
    strength = stamp.strength * (STURDIER if stamp.medium == "print" else 1)
    order = replace(stamp, message=body + signer.sign(CONTEXT + body), strength=strength)
    try:
        stamped = write_stamp(method, original, order, earlier)
    except InputError as refusal:
        if refusal.about != "message":
            raise
        advice = "stamp it for print" if stamp.medium == "screen" else "a larger print in colour"
        raise InputError(
            f"this picture cannot hold a signature for {stamp.medium}; "
            f"use a larger picture, or {advice}",
            about="medium",
        ) from refusal
    reading = opened(Reading.at(whole.outline, order.message, method.name))
    if not check_signature(public, method, Scene(appearance(stamped)), reading, stamp.key):
        raise InputError("this picture is too faint or too small to sign; use a clearer one")
    return replace(stamped, notes=(*stamped.notes, *[NO_FACE] * (not unsigned.place)))


@one_blas_thread()
def check_signature(
    public: Ed25519PublicKey, method: StampMethod, scene: Scene, reading: Reading, key: bytes
) -> Verification | None:
    """None unless the stamp is this signer's."""
    if not isinstance(reading, Found) or not (signed := Signed.parse(reading.signed)):
        return None
    try:
        public.verify(signed.signature, CONTEXT + signed.body)
    except InvalidSignature:
        return None
    near = np.array(reading.corners)
    frame = find_frame(method, scene, near, reading.signed, key, signed.chips)
    if frame is None:
        return Verification("unclear", TOO_POOR, reading)
    size = shown_size(signed.chips, SIDE)
    to_scene = frame @ scaling(*np.divide(signed.chips, size))
    bits = np.unpackbits(np.frombuffer(signed.fingerprint, np.uint8))
    regions = fingerprinter(signed, public, key).check(scene.render(to_scene, size), bits)
    is_seen = covered(scene, to_scene, size)
    seen = [region for region in regions if is_seen[_area(region, size)].all()]
    outcome, changed = judge(seen)
    if outcome[0] in ("genuine", "unclear") and len(seen) < len(regions):
        outcome = "unclear", TOO_LITTLE.format(is_seen.mean())
    is_changed = np.zeros_like(is_seen)
    for region in changed:
        is_changed |= _area(region, size)
    return verdict(outcome, reading, scene, to_scene, is_seen, is_changed)


def judge(regions: list[Region]) -> tuple[tuple[Result, str], list[Region]]:
    """The verdict, and the regions to blame."""
    face, rest = ([r for r in regions if r.is_face == is_face] for is_face in (True, False))
    excess, changed = [], []
    for group, (on_average, in_one) in ((face, FACE_LIMITS), (rest, REST_LIMITS)):
        mismatches = np.array([region.mismatch for region in group] or [0])
        excess.append(max(mismatches.mean() / on_average, mismatches.max() / in_one))
        changed += [r for r in group if excess[-1] > 1 and r.mismatch > 1.5 * on_average]
    if face and rest and np.median([region.mismatch for region in rest]) > UNRELATED:
        return ("another", ANOTHER), changed
    if max(excess) > DOUBT:
        return ("altered", ALTERED.format("the face" if excess[0] > DOUBT else "a part")), changed
    if max(excess) > 1:
        return ("unclear", DOUBTFUL), changed
    return ("genuine", GENUINE[bool(face)]), changed


def fingerprinter(signed: Signed, public: Ed25519PublicKey, key: bytes) -> Fingerprinter:
    """Whoever lacks the public key, or the stamp's, cannot tell what it measures."""
    secret = hmac.digest(subkey(key, "fingerprint"), public.public_bytes_raw(), "sha256")
    features = None
    if size := signed.place & 15:
        centre = (np.array([signed.place >> 10, signed.place >> 4 & 63]) + 0.5) / 64
        side = SMALLEST_FACE * GROWTH ** (size - 1) * np.divide(min(signed.chips), signed.chips)
        features = centre + side * (rectangle(1, 1) - 0.5)
    return Fingerprinter(features, 8 * len(signed.fingerprint), secret)


def _place(picture: Pixels) -> int:
    if (face := find_face(picture)) is None:
        return 0
    first, _, last, _ = face.features
    x, y = (32 * (first + last) * min(picture.shape[:2]) / picture.shape[1::-1]).astype(int)
    size = np.clip(np.rint(np.log((last - first)[0] / SMALLEST_FACE) / np.log(GROWTH)), 0, 14)
    return int(x << 10 | y << 4 | int(size) + 1)


def _chips(method: StampMethod, original: Picture, stamp: Stamp, earlier: Earlier | None) -> Size:
    """The grid that the writer will choose. So long a message has only one layer."""
    stamp = replace(stamp, message=bytes(SIZE), taken=earlier.bands if earlier else ())
    stamp = replace(stamp, print_size=settle_print_size(method, stamp))
    layer = plan_layers(stamp, original.colour.shape[:2])[-1]
    height, width = shrink(original, None, layer.shown)[0].colour.shape[:2]
    chips = View.over(rectangle(width, height), layer.chips).size
    if max(chips) > MOST_CHIPS:
        raise InputError("this picture is too long to sign; crop it to the portrait")
    return chips


def _straightened(scene: Scene, corners: Floats, chips: Size) -> Pixels:
    size = shown_size(chips, SIDE)
    return scene.render(between(rectangle(*size), corners), size)


def _area(region: Region, size: Size) -> Flags:
    (left, top), _, (right, bottom), _ = np.rint(region.corners.clip(0, 1) * size).astype(int)
    area = np.zeros(size[::-1], bool)
    area[top:bottom, left:right] = True
    return area
