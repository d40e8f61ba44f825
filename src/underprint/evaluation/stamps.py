"""What the stamp protocols share: stamp a saved file, put it through a channel, and read it."""

import logging
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from underprint.arrays import Pixels
from underprint.channels.edits import Edit
from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError
from underprint.evaluation.metrics import flip
from underprint.evaluation.protocols import Results, Row, Study
from underprint.evaluation.samples import samples
from underprint.pictures import load, psnr
from underprint.stamping import DEFAULT_METHOD, Stamp, StampMethod, stamp_method
from underprint.stamping.scene import Scene
from underprint.stamping.search import search
from underprint.stamping.writing import write_stamp

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setting:
    """How a picture is stamped."""

    medium: str
    message_bytes: int = 32
    half_masked: bool = False


@dataclass(frozen=True)
class Condition:
    setting: Setting
    channel: Edit


def measure(study: Study, conditions: Mapping[str, Condition]) -> Results:
    if unknown := set(study.conditions) - set(conditions):
        raise InputError(f"no condition is called {min(unknown)!r}; use {', '.join(conditions)}")
    chosen = {name: conditions[name] for name in study.conditions or conditions}
    methods = [stamp_method(name, study.weights) for name in study.methods or [DEFAULT_METHOD]]
    rows: list[Row] = []
    for count, (name, pixels) in enumerate(samples(study), 1):

        def generator(purpose: object, name: str = name) -> np.random.Generator:
            return np.random.default_rng([study.seed, zlib.crc32(ascii((name, purpose)).encode())])

        for method in methods:
            for setting in dict.fromkeys(condition.setting for condition in chosen.values()):
                channels = {key: c.channel for key, c in chosen.items() if c.setting == setting}
                trials = _trials(method, pixels, setting, channels, generator)
                rows += ({"method": method.name, "picture": name, **trial} for trial in trials)
        if count % 20 == 0:
            log.info("%d pictures measured", count)
    if not rows:
        raise InputError(f"{study.data} has no readable picture")
    return Results(rows, [_summary(rows, m.name, name) for m in methods for name in chosen])


def _trials(
    method: StampMethod,
    pixels: Pixels,
    setting: Setting,
    channels: Mapping[str, Edit],
    generator: Callable[[object], np.random.Generator],
) -> list[Row]:
    rng, key = generator(setting), stamp_key(None)
    message = rng.bytes(min(setting.message_bytes, method.seal.capacity))
    mask = _half(pixels, rng) if setting.half_masked else None
    try:
        stamped = write_stamp(method, load(pixels), Stamp(message, key, setting.medium, mask))
    except InputError:
        return [{"condition": name, "outcome": "refused"} for name in channels]
    saved = load(stamped.encode("png")).rgb
    look = {"psnr": psnr(pixels, saved), "flip": flip(pixels, saved)}
    rows = []
    for name, channel in channels.items():
        found = search(method, Scene(channel(saved, generator(name))), key).message
        outcome = "nothing" if found is None else "exact" if found == message else "wrong"
        rows.append({"condition": name, "outcome": outcome, **look})
    return rows


def _half(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """A mask that closes the left, right, top or bottom half."""
    mask = np.zeros(pixels.shape[:2], np.uint8)
    turned = np.rot90(mask, int(rng.integers(4)))
    turned[: len(turned) // 2] = 255
    return mask


def _summary(rows: list[Row], method: str, condition: str) -> Row:
    """A refusal counts as a message lost."""
    tried = [row for row in rows if (row["method"], row["condition"]) == (method, condition)]
    outcomes = [row["outcome"] for row in tried]
    stamped = [row for row in tried if "psnr" in row]
    return {
        "method": method,
        "condition": condition,
        "pictures": len(tried),
        "exact": outcomes.count("exact") / len(tried),
        "wrong": outcomes.count("wrong"),
        "refused": outcomes.count("refused"),
        **{name: fmean(row[name] for row in stamped) for name in ("psnr", "flip") if stamped},
    }
