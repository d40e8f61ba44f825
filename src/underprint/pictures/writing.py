"""Encoding a Picture, and proving that the file still holds what was put in it."""

from dataclasses import replace

import numpy as np

from underprint.errors import InputError
from underprint.pictures.drafts import Draft, drafts, jpeg_file
from underprint.pictures.fidelity import ENOUGH_KEPT, kept_share, visible_psnr
from underprint.pictures.formats import FORMATS, canonical, check_format, check_quality
from underprint.pictures.jpeg import labels, segments
from underprint.pictures.metadata import Storage
from underprint.pictures.output import Output, plan
from underprint.pictures.picture import Picture, Saved
from underprint.pictures.reading import load, open_file
from underprint.pictures.samples import bands, equal

_AS_GOOD = 0.05  # of a retouch, for which no larger file is worth it


def export(picture: Picture, format: str, quality: int | None) -> Saved:
    """Encode, decode again, and hold the result to the picture's guard."""
    format, guard = canonical(format), picture.guard
    check_quality(format, quality)
    if guard and (guard.jpeg or guard.lossless) and quality is not None:
        raise InputError(
            "a picture with a secret has no quality to set; leave it out", about="quality"
        )
    if guard is not None and guard.jpeg is not None:
        if format == "jpeg":
            check_format(picture, format, lossless=False)
            return Saved(guard.jpeg, picture.notes, picture.report)
        if not guard.lossless:
            raise InputError(
                f"the secret is in the JPEG's compressed data, which {FORMATS[format].name} would "
                "lose; save it as .jpg"
            )
    check_format(picture, format, lossless=guard is not None and guard.lossless)
    output = plan(picture, format)
    decoded = _first_that_holds(picture, output, quality)

    notes, report = (*picture.notes, *output.notes), picture.report
    if original := picture.original:
        before = original.colour if decoded.is_grey else original.rgb
        report = {**report, "psnr": visible_psnr(before, decoded.colour, original.alpha)}
    assert decoded.source is not None
    return Saved(decoded.source, notes, report)


def encode_jpeg(picture: Picture, quality: int, subsampling: str) -> bytes:
    """A JPEG file with libjpeg's standard tables and the short list, whatever the guard says."""
    metadata = replace(picture.metadata, storage=Storage(subsampling=subsampling))
    output = plan(Picture(picture.colour, None, metadata), "jpeg")
    parts = segments.split(jpeg_file(picture.colour, output.metadata, quality))
    return labels.labelled(parts, output.metadata, output.blocks)


def _first_that_holds(picture: Picture, output: Output, quality: int | None) -> Picture:
    """The first draft, decoded, that keeps enough of a retouch and passes the guard."""
    refusals: list[InputError] = []

    def passes(decoded: Picture) -> bool:
        try:
            if picture.guard and picture.guard.check:
                picture.guard.check(decoded)
        except InputError as refusal:
            refusals.append(refusal)
            return False
        return True

    faint: list[tuple[float, bytes]] = []
    for draft in drafts(picture, output, quality):
        decoded, kept = _read_back(draft, picture, output), 1.0
        if picture.original and draft.samples is None and quality is None:
            kept = kept_share(picture.original.colour, picture.colour, decoded.colour)
        if kept < ENOUGH_KEPT:
            faint.append((kept, draft.data))
        elif passes(decoded):
            return decoded
    # Some of a retouch may be lost at any quality, as its finest colour is to subsampling.
    for kept, data in faint:
        if kept >= max(faint)[0] - _AS_GOOD and passes(decoded := load(data)):
            return decoded
    if quality is not None:
        raise InputError(
            f"the stamp did not read back at quality {quality}; raise it, or leave it out",
            about="quality",
        ) from refusals[-1]
    raise refusals[-1]


def _read_back(draft: Draft, picture: Picture, output: Output) -> Picture:
    decoded, raster = open_file(draft.data)
    if draft.samples is not None:
        intact = _same_samples(draft.samples, raster.samples, raster.depth, output)
    elif picture.alpha is None or decoded.alpha is None:
        intact = picture.is_opaque and decoded.is_opaque
    else:
        intact = equal(picture.alpha, decoded.alpha)
    if not intact or decoded.colour.shape[:2] != picture.colour.shape[:2]:
        name = FORMATS[output.format].name
        raise InputError(f"the {name} file read back wrongly; try another format")
    return decoded


def _same_samples(written: np.ndarray, found: np.ndarray, depth: int, output: Output) -> bool:
    """WebP and AVIF leave out an alpha that is opaque throughout, and WebP has no grey."""
    if written.shape == found.shape or output.format not in ("webp", "avif"):
        return equal(written, found)

    def rgba(samples: np.ndarray) -> np.ndarray:
        full = np.full((*samples.shape[:2], 4), (1 << depth) - 1, samples.dtype)
        has_alpha = samples.shape[2] % 2 == 0
        full[..., :3] = samples[..., :-1] if has_alpha else samples
        full[..., 3:] = samples[..., -1:] if has_alpha else full[..., 3:]
        return full

    return all(equal(rgba(written[band]), rgba(found[band])) for band in bands(written))
