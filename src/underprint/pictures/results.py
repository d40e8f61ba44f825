"""What a job's result keeps of the file that it came from, with notes that name the rest."""

from dataclasses import replace

from underprint.errors import InputError
from underprint.pictures.metadata import Blocks, Storage, credit_blocks, exif
from underprint.pictures.metadata.selection import POLICIES, select
from underprint.pictures.parts import Part, removal_notes
from underprint.pictures.picture import Picture


def check_policy(policy: str) -> None:
    if not isinstance(policy, str) or policy not in POLICIES:
        raise InputError(
            f"the choice of metadata is {policy!r}; use keep, all or none", about="metadata"
        )


def retouched(before: Picture, after: Picture, policy: str) -> Picture:
    """`after`, a slight change of `before`, to be saved as that was, under a metadata policy."""
    metadata, original = before.metadata, before.original or before
    blocks, removed = select(metadata.blocks, policy)
    removed |= metadata.blocks.extras - {Part.GAIN_MAP}
    if Part.GAIN_MAP in metadata.blocks.extras:
        exif.keep_headroom(metadata.blocks.exif, blocks.exif)
        blocks = replace(blocks, extras=frozenset({Part.GAIN_MAP}))
    metadata, unasked = replace(metadata, blocks=blocks), removed
    if policy == "none":
        removed |= {Part.RESOLUTION} if metadata.dpi else set()
        unasked = removed - {Part.CREDENTIALS}
        storage = replace(metadata.storage, implied_profile=False)
        metadata = replace(metadata, author=None, copyright=None, dpi=None, storage=storage)

    # Whether the depth and inks stay is told when the format is known.
    pending = metadata.storage.conversions.values() if original.source else ()
    notes = [note for note in after.notes if note not in pending]
    if before is original and (metadata.depth < 8 or metadata.storage.mode in ("1", "P", "PA")):
        notes.append("its few shades or its palette became 8-bit samples, so the file is larger")
    return replace(
        after,
        metadata=metadata,
        notes=(*notes, *removal_notes(removed)),
        original=original,
        dropped=before.dropped | unasked,
    )


def remade(before: Picture, after: Picture) -> Picture:
    """`after`, a new 8-bit picture from `before`, with no metadata but the short list."""
    blocks, storage = before.metadata.blocks, before.metadata.storage
    removed = (select(blocks, "none")[1] | blocks.extras) - {Part.CREDIT}
    converted = dict(storage.conversions)
    if after.source and after.metadata.storage.mode == storage.mode:  # a JPEG's own inks
        converted.pop(Part.COLOUR_MODEL, None)
    untold = (note for note in converted.values() if note not in after.notes)

    metadata = after.metadata
    if after.source:
        metadata = replace(metadata, storage=replace(metadata.storage, path=storage.path))
    else:
        plain = Storage(
            path=storage.path,
            subsampling=storage.subsampling,
            compression=storage.compression,
            predictor=storage.predictor,
        )
        metadata = replace(metadata, blocks=Blocks(credit_blocks(metadata, "").exif), storage=plain)
    return replace(
        after,
        metadata=metadata,
        notes=(*after.notes, *untold, *removal_notes(removed)),
        dropped=before.dropped.union(removed, converted),
    )
