"""verify and keygen."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from underprint.api.master import Folder
from underprint.api.stamping import modem_of, original_scene, readings_in
from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError, NothingFound
from underprint.files import check_writable, write_whole
from underprint.ledger import Ledger
from underprint.pictures import PictureLike, load
from underprint.stamping import Reading
from underprint.stamping.blas import one_blas_thread
from underprint.stamping.scene import Scene, appearance
from underprint.verifying import signing_keys
from underprint.verifying.by_reference import check_against
from underprint.verifying.by_signature import check_signature
from underprint.verifying.signing_keys import KeyLike
from underprint.verifying.verification import Verification

_WORST_FIRST = ("another", "altered", "unclear", "genuine")


def verify(
    picture: PictureLike,
    *,
    key: str | None = None,
    ledger: Ledger | str | os.PathLike[str] | None = None,
    original: PictureLike | None = None,
    public_key: KeyLike | None = None,
    weights: Folder | None = None,
) -> Verification:
    """Tell whether a picture, or a photo of its print, is the one that was stamped.

    Give one thing to check it against: the `ledger` that recorded it, its unstamped `original`, or
    the `public_key` of its signer, as a path or bytes. `key` is the stamp's. A picture with no
    stamp is not genuine, and raises nothing. Of several stamped pictures in one, the worst counts.
    """
    verifier = Verifier(key, ledger, original, public_key, weights)
    return verifier.verify(picture)


class Verifier:
    """What pictures are checked against. A fault in that is refused here, once."""

    def __init__(
        self,
        key: str | None,
        ledger: Ledger | str | os.PathLike[str] | None,
        original: PictureLike | None,
        public_key: KeyLike | None,
        weights: Folder | None,
    ) -> None:
        if sum(each is not None for each in (ledger, original, public_key)) != 1:
            raise InputError("give exactly one of a ledger, an original and a public key")
        self._key, self._weights = key, weights
        self._original = None if original is None else original_scene(original)
        self._check: Callable[[Scene, Reading], Verification | None]
        if public_key is not None:
            self._check = partial(self._by_signature, signing_keys.public_key(public_key))
            self._foreign = "it has a stamp, but not one that this issuer signed"
        elif ledger is not None:
            ledger = ledger if isinstance(ledger, Ledger) else Ledger(ledger)
            ledger.check()
            self._check = partial(_by_ledger, ledger)
            self._foreign = "it has a stamp, but not one of this ledger"
        elif self._original is not None:
            self._check = partial(check_against, self._original)

    @one_blas_thread()
    def verify(self, picture: PictureLike) -> Verification:
        scene = Scene(appearance(load(picture)))
        try:
            readings = readings_in(scene, self._key, None, self._weights, self._original)
        except NothingFound as miss:
            return Verification("unknown", f"Not verified: {miss.cause}.")
        checks = (self._check(scene, reading) for reading in readings)
        verdicts = [each for each in checks if each is not None]
        if not verdicts:
            return Verification("unknown", f"Not verified: {self._foreign}.", readings[0])
        return min(verdicts, key=lambda each: _WORST_FIRST.index(each.result))

    def _by_signature(
        self, public: Ed25519PublicKey, scene: Scene, reading: Reading
    ) -> Verification | None:
        modem = modem_of(self._weights)
        return check_signature(public, modem, scene, reading, stamp_key(self._key))


def _by_ledger(ledger: Ledger, scene: Scene, reading: Reading) -> Verification | None:
    if (record := ledger.find(reading)) is None:
        return None
    original, is_print = Scene(record.reference().rgb), record.medium == "print"
    return replace(check_against(original, scene, reading, is_print=is_print), record=record)


def keygen(name: str | os.PathLike[str], *, overwrite: bool = False) -> tuple[Path, Path]:
    """Write an issuer's new keys: NAME.key signs, and only you can read it; NAME.pub verifies."""
    paths = Path(f"{os.fspath(name)}.key"), Path(f"{os.fspath(name)}.pub")
    if not os.path.basename(name):  # noqa: PTH119
        raise InputError("the keys have no name; give one, such as issuer")
    for path in paths:
        check_writable(path, force=overwrite)
    private, public = signing_keys.new_key_pair()
    write_whole(paths[0], private, force=overwrite, private=True)
    write_whole(paths[1], public, force=overwrite)
    return paths
