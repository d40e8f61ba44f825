"""The checks around every method's stamp: none there before, and this one there after."""

from dataclasses import replace

import numpy as np

from underprint.errors import InputError
from underprint.pictures import Guard, Picture, psnr
from underprint.stamping.masks import subject_areas
from underprint.stamping.method import Stamp, StampMethod
from underprint.stamping.registry import stamp_method, stamp_method_names
from underprint.stamping.scene import Scene, appearance
from underprint.stamping.search import glance, search


def write_stamp(method: StampMethod, original: Picture, stamp: Stamp) -> Picture:
    """The stamped picture, read back, with a guard that reads back any lossy file of it."""

    def reads_back(picture: Picture) -> bool:
        return search(method, Scene(appearance(picture)), stamp.key).message == stamp.message

    # Two messages under one key would compete, and an edit could bring the older one back.
    scene = Scene(appearance(original))
    others = (stamp_method(name) for name in stamp_method_names() if name != method.name)
    if any(glance(each, scene, stamp.key).message for each in (method, *others)):
        raise InputError("this picture already has a stamp under this key; stamp the original")
    stamped = method.stamp(original, stamp)
    if not reads_back(stamped):
        raise InputError(
            "the stamp did not read back from this picture; "
            "use a shorter message, a larger mask or more strength",
            about="message",
        )

    def check(saved: Picture) -> None:
        if not np.array_equal(saved.colour, stamped.colour) and not reads_back(saved):
            raise InputError(
                "the stamp did not read back from this format; save it as .png", about="format"
            )

    report = {
        **stamped.report,
        "method": method.name,
        "psnr": psnr(original.colour, stamped.colour, original.alpha),
    }
    return replace(stamped, guard=Guard(lossless=False, check=check), report=report)


def write_on_subject(method: StampMethod, original: Picture, stamp: Stamp) -> Picture:
    """The same, inside the narrowest of the subject's masks that holds the message."""
    refusal = None
    for area in subject_areas(original):
        try:
            stamped = write_stamp(method, original, replace(stamp, mask=area))
        except InputError as error:
            refusal = error
            continue
        if refusal is None:
            return stamped
        note = "the subject cannot hold this message alone, so more of its surroundings are marked"
        return replace(stamped, notes=(*stamped.notes, note))
    assert refusal is not None
    raise refusal
