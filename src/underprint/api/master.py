"""A stamp's options, and a picture made ready for any number of messages."""

import hmac
import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from underprint.api.arguments import as_bytes, check_credential
from underprint.coding.keys import subkey
from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError, Remedy
from underprint.pictures import (
    Picture,
    PictureLike,
    check_format,
    check_policy,
    check_quality,
    load,
    retouched,
)
from underprint.stamping import DEFAULT_METHOD, MEDIA, Stamp, StampMethod, stamp_method
from underprint.stamping.earlier import Earlier, find_earlier
from underprint.stamping.masks import usable_area
from underprint.stamping.method import STRENGTHS, Groundwork
from underprint.stamping.registry import Readers, choose_method
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.writing import settle_print_size, write_on_subject, write_stamp
from underprint.threads import Pool
from underprint.verifying.signed import MOST_MESSAGE, Signed

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    from underprint.provenance import Credentials

Folder = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True, repr=False)
class StampOptions:
    """Those of `stamp`. A fault in one is refused here, before any picture is opened."""

    medium: str | None = None
    key: str | None = None
    mask: PictureLike | None = None
    strength: float = 1.0
    method: str | None = None
    print_size: float | None = None
    weights: Folder | None = None
    metadata: str = "keep"
    destroy_secret: bool = False
    sign: str | os.PathLike[str] | bytes | None = None
    credentials: "Credentials | None" = None

    def __post_init__(self) -> None:
        self.stamper()
        check_credential(self.key, "key")
        self.settled_medium()
        check_policy(self.metadata)
        if self.signer is not None and self.stamper().name != DEFAULT_METHOD:
            raise InputError("only the default method has room for a signature", about="method")
        if self.signer is not None and self.on_subject:
            raise InputError(
                "a signature needs more room than the subject; stamp the whole picture",
                about="mask",
            )
        if self.credentials is not None and not hasattr(self.credentials, "signature"):
            raise InputError(
                f"the credentials are of type {type(self.credentials).__name__}; "
                "make them with Credentials(certificate, key)",
                about="credentials",
            )

    @property
    def folder(self) -> Path | None:
        return None if self.weights is None else Path(self.weights)

    @property
    def on_subject(self) -> bool:
        return isinstance(self.mask, str) and self.mask == "subject"

    @cached_property
    def signer(self) -> "Ed25519PrivateKey | None":
        if self.sign is None:
            return None
        from underprint.verifying.signing_keys import private_key

        return private_key(self.sign)

    def stamper(self) -> StampMethod:
        return stamp_method(choose_method(self.method, self.folder), self.folder)

    def check_output(self, picture: Picture, format: str, quality: int | None) -> None:
        """Refuse a file that could not be written, before the work is done."""
        check_quality(format, quality)
        check_format(picture, format, lossless=False)
        if self.credentials is not None:
            from underprint.provenance.signing import check_signable

            check_signable(format)

    def checked_message(self, message: str | bytes) -> bytes:
        text, capacity = as_bytes(message, "the message"), self.stamper().seal.capacity
        kind, capacity = ("this", capacity) if self.sign is None else ("a signed", MOST_MESSAGE)
        if not 0 < len(text) <= capacity:
            raise InputError(
                f"the message is {len(text)} bytes, and {kind} stamp holds 1 to "
                f"{capacity}; stamp a short identifier or link",
                about="message",
            )
        if Signed.parse(text):
            raise InputError(
                "these bytes would be read as a signed stamp; change the first", about="message"
            )
        return text

    def settled_medium(self) -> str:
        medium, strength, print_size = self.medium, self.strength, self.print_size
        if medium is None:
            medium = "screen" if print_size is None and self.sign is None else "print"
        if medium not in MEDIA:
            raise InputError(
                f"no medium is called {medium!r}; use {' or '.join(MEDIA)}", about="medium"
            )
        if not isinstance(strength, int | float) or not STRENGTHS[0] <= strength <= STRENGTHS[1]:
            raise InputError(
                "the strength is {!r}; use {} to {}".format(strength, *STRENGTHS), about="strength"
            )
        if print_size is None:
            return medium
        if medium != "print":
            raise InputError(
                "a print size is given for a screen stamp; stamp for print, or drop it",
                about="print_size",
            )
        if not isinstance(print_size, int | float) or not 0 < print_size < math.inf:
            raise InputError(
                f"the print size is {print_size!r}; give its short side in centimetres",
                about="print_size",
            )
        return medium


@dataclass
class Clearance:
    """What the searches of a picture for an earlier stamp or a secret have found."""

    is_given: bool = False
    earlier: Earlier | None = None
    refusal: InputError | None = None


class Master:
    """An unstamped picture. The work that does not depend on the message is done only once."""

    def __init__(
        self, picture: PictureLike, options: StampOptions, clearance: Clearance | None = None
    ) -> None:
        self.original, self._options = load(picture), options
        self._stamper, self._clearance = options.stamper(), clearance or Clearance()
        mask = None if options.mask is None or options.on_subject else load(options.mask)
        self._order = Stamp(
            b"",
            stamp_key(options.key),
            options.settled_medium(),
            usable_area(self.original, mask),
            options.strength,
            options.print_size or 0,
            is_masked=options.mask is not None,
            is_grey=self.original.is_grey,
            groundwork=Groundwork(),
        )

    def stamp(self, message: bytes, *, is_id: bool = False) -> Picture:
        """Read back, as any file saved from it will be. A message that `is_id` is no secret."""
        order, options = replace(self._order, message=message), self._options
        if not options.on_subject:
            settle_print_size(self._stamper, order)  # a quick refusal, before the searches
        if self._clearance.refusal:
            raise self._clearance.refusal
        if self._clearance.is_given:
            stamped = self._write(order, self._clearance.earlier)
        else:
            stamped = self._search_and_write(order)
        stamped = retouched(self.original, stamped, options.metadata)
        if options.credentials is None:
            return stamped
        from underprint.provenance.signing import Claim

        value = message
        if options.key is not None and not is_id:  # anyone can read a manifest
            value = hmac.digest(subkey(order.key, "binding"), message, "sha256")[:16]
        claim = Claim(
            options.credentials, self.original, self._stamper.name, value, options.metadata
        )
        return replace(stamped, finishes=(claim.signed,))

    def _write(self, order: Stamp, earlier: Earlier | None) -> Picture:
        if (signer := self._options.signer) is not None:
            from underprint.verifying.by_signature import write_signed

            return write_signed(signer, self._stamper, self.original, order, earlier)
        write = write_on_subject if self._options.on_subject else write_stamp
        return write(self._stamper, self.original, order, earlier)

    def _search_and_write(self, order: Stamp) -> Picture:
        options, original, clearance = self._options, self.original, self._clearance
        # Few pictures have a stamp or a secret, so the writing need not wait for those searches.
        with Pool(2) as pool:
            written = pool.submit(self._write, order, None)
            if not options.destroy_secret:
                looked = pool.submit(_check_no_secret, original)
            readers = Readers(None, options.folder)
            try:
                clearance.earlier = find_earlier(Scene(appearance(original)), order.key, readers)
                if not options.destroy_secret:
                    looked.result()
            except InputError as refusal:
                clearance.refusal = refusal
                raise
            clearance.is_given = True
            return self._write(order, clearance.earlier) if clearance.earlier else written.result()


def _check_no_secret(picture: Picture) -> None:
    from underprint.hiding.presence import check_no_secret  # which `read` need not wait for

    check_no_secret(picture, remedy=Remedy.DESTROY_SECRET)
