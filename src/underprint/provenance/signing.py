"""Signing a stamped file, with its source as the parent. Nothing here uses the network."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, Protocol

import c2pa
import numpy as np

from underprint.errors import InputError
from underprint.pictures import Picture, Saved, load
from underprint.pictures.metadata.selection import POLICIES
from underprint.pictures.parts import Part, listed, removal_notes
from underprint.pictures.samples import equal
from underprint.provenance.binding import SoftBinding, overwritten
from underprint.provenance.history import holds_picture, unwanted_assertions

_FORMATS = ("jpeg", "png", "webp", "tiff", "avif", "heic")
_SETTINGS = {
    "core": {"allowed_network_hosts": []},
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    # The parent's thumbnail would be a copy of the picture with no stamp.
    "builder": {"thumbnail": {"enabled": False}},
}
_REASONS = {Part.PREVIEW: "c2pa.trade-secret.present"}


class Signer(Protocol):
    chain: bytes
    algorithm: str

    def signature(self, data: bytes) -> bytes: ...


@dataclass(frozen=True)
class Claim:
    """What is said of each file of one stamped picture."""

    signer: Signer
    original: Picture
    method: str
    value: bytes
    """Of the soft binding."""
    policy: str

    def signed(self, saved: Saved, format: str) -> Saved:
        """The file with its manifest, validated and decoded again."""
        check_signable(format)
        notes, result = list(saved.notes), None
        if self.policy != "none" and (history := self._history()):
            redacted = unwanted_assertions(history, POLICIES[self.policy])
            result = self._with_history(saved.data, format, redacted)
            if result:
                notes = [note for note in notes if note not in removal_notes({Part.CREDENTIALS})]
                if kinds := listed(set(redacted.values())):
                    notes.append(f"its earlier Content Credentials were kept, without {kinds}")
        try:
            data, manifest, _ = result or self.attempt(saved.data, format, None)
        except c2pa.C2paError as error:
            raise _refusal("this file could not be signed", error, "try another format") from error
        before, after = load(saved.data), load(data)
        if not equal(before.samples, after.samples) or _facts(before) != _facts(after):
            raise InputError("signing changed this file's picture; try another format")
        return replace(saved, data=data, notes=tuple(notes), manifest=manifest)

    def attempt(
        self, data: bytes, format: str, redacted: Mapping[str, Part] | None
    ) -> tuple[bytes, bytes, dict[str, Any]]:
        """The file, its manifest store and their report. Without `redacted`, it has no history."""
        binding = SoftBinding(f"underprint.{self.method}", self.value, self.signer.signature)
        source = b"" if redacted is None else self.original.source or b""
        signed, algorithm = io.BytesIO(), c2pa.C2paSigningAlg[self.signer.algorithm]
        with (
            c2pa.Context.from_dict(_SETTINGS) as context,
            c2pa.Builder(_definition(binding, redacted or {}), context=context) as builder,
            c2pa.Signer.from_callback(
                binding.sign, algorithm, self.signer.chain.decode()
            ) as signer,
        ):
            builder.set_intent(c2pa.C2paBuilderIntent.EDIT)
            parent = {"relationship": "parentOf", "format": self._source_type}
            kind = self._source_type if source else "application/octet-stream"
            builder.add_ingredient(parent, kind, io.BytesIO(source))
            draft = builder.sign(signer, f"image/{format}", io.BytesIO(data), signed)
        manifest = binding.settled(draft)
        data = overwritten(signed.getvalue(), format, draft, manifest)
        report = _report(data, f"image/{format}")
        if report["validation_state"] == "Invalid":
            faults = report["validation_results"]["activeManifest"]["failure"]
            raise c2pa.C2paError(", ".join(fault["explanation"] for fault in faults))
        return data, manifest, report

    @property
    def _source_type(self) -> str:
        format = self.original.metadata.storage.format
        return f"image/{format}" if format else "application/octet-stream"

    def _history(self) -> dict[str, Any] | None:
        """The source's own manifests, if it holds any that can be read."""
        if self.original.source and Part.CREDENTIALS in self.original.metadata.blocks.extras:
            try:
                return _report(self.original.source, self._source_type)
            except c2pa.C2paError:
                return None
        return None

    def _with_history(
        self, data: bytes, format: str, redacted: Mapping[str, Part]
    ) -> tuple[bytes, bytes, dict[str, Any]] | None:
        """None if the history is damaged, or would still give away what it must not."""
        try:
            data, manifest, report = self.attempt(data, format, redacted)
        except c2pa.C2paError:
            return None
        if unwanted_assertions(report, POLICIES[self.policy]) or holds_picture(report, manifest):
            return None
        return data, manifest, report


def check_signable(format: str) -> None:
    if format not in _FORMATS:
        raise InputError(
            f"a {format.upper()} file cannot be given Content Credentials; "
            "use JPEG, PNG, WebP, TIFF, AVIF or HEIC, or go without",
            about="format",
        )


def check_signer(signer: Signer) -> None:
    """By signing a blank picture, since the library has the last word on a certificate."""
    blank = Picture(np.zeros((1, 1, 3), np.uint8))
    try:
        Claim(signer, blank, "trial", b"trial", "none").attempt(blank.encode("png"), "png", None)
    except c2pa.C2paError as error:
        advice = "use one that an authority issued for signing documents or e-mail, with its chain"
        raise _refusal("C2PA does not take this certificate", error, advice) from error


def _definition(binding: SoftBinding, redacted: Mapping[str, Part]) -> dict[str, Any]:
    actions: list[dict[str, Any]] = [
        {
            "action": "c2pa.redacted",
            "reason": _REASONS.get(kind, "c2pa.PII.present"),
            "parameters": {"redacted": address},
        }
        for address, kind in redacted.items()
    ]
    actions.append({"action": "c2pa.watermarked.bound"})
    return {
        "claim_generator_info": [{"name": "Underprint", "version": version("underprint")}],
        "redactions": list(redacted),
        "assertions": [
            {"label": "c2pa.actions", "data": {"actions": actions}, "created": True},
            binding.assertion,
        ],
    }


def _report(data: bytes, media_type: str) -> dict[str, Any]:
    with (
        c2pa.Context.from_dict(_SETTINGS) as context,
        c2pa.Reader(media_type, io.BytesIO(data), context=context) as reader,
    ):
        return dict(json.loads(reader.detailed_json()))


def _facts(picture: Picture) -> tuple[object, ...]:
    """What the library might lose as it rewrites a file."""
    metadata = picture.metadata
    extras = metadata.blocks.extras - {Part.CREDENTIALS}
    return metadata.profile, metadata.depth, metadata.author, metadata.copyright, extras


def _refusal(fault: str, error: Exception, advice: str) -> InputError:
    cause = " ".join(str(error).split())[:200]
    return InputError(f"{fault} ({cause}); {advice}", about="credentials")
