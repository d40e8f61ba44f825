"""What the stamp protocols share: stamp a saved file, put it through a channel, and read it."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

import numpy as np

from underprint.arrays import Pixels
from underprint.channels.edits import Edit, centre_crop
from underprint.coding.stamp_seal import stamp_key
from underprint.errors import InputError
from underprint.evaluation.contenders import Contender
from underprint.evaluation.gauge import Gauge, Original
from underprint.evaluation.hiding_views import residual
from underprint.evaluation.results import Panel, Results, Row, Sheet
from underprint.evaluation.samples import central_square, generator, samples
from underprint.evaluation.stamp_plots import Place, accuracy_bars, accuracy_curves
from underprint.evaluation.study import Study
from underprint.pictures import load
from underprint.stamping import SMALLEST_PRINT, Stamp, StampMethod, stamp_method
from underprint.stamping.masks import usable_area
from underprint.stamping.scene import Scene
from underprint.stamping.search import search
from underprint.stamping.writing import settle_print_size, write_on_subject, write_stamp

LOOK = ("psnr", "ssim", "flip", "colorhisto", "butteraugli", "ssimulacra2")
WEB_SIDE = 1600  # pixels: a larger picture's look is also judged at this size
PRINT_PIXELS_PER_CM = 80  # a screen shows about what the eye resolves of a print in the hand
MOST_SHOWN = 5  # conditions in a row of the sheet
NOTES = (
    "Each picture gets a seeded random message, as long as the condition says or the method holds. "
    "It is saved as a PNG file, put through the channel, and read with no help.",
    "String accuracy is the share of messages that come back exact. A refusal to stamp counts as "
    "a message lost, and is left out of the other figures.",
    "Bit accuracy is the share of code bits that are right before error correction, in the view "
    "that gave the message or else the surest one. Bits that the view lacks are left out, and "
    "with no view it is a half.",
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setting:
    """How a picture is stamped. With no bytes it is left as it is, to count false reads."""

    medium: str
    message_bytes: int = 32
    mask: Literal["half", "subject"] | None = None
    paper: tuple[float, float] | None = field(default=None, repr=False)  # the repr is a seed
    """A print's width and height in cm, to which the picture is cropped. The writer is told it."""

    @property
    def print_size(self) -> float:
        return min(self.paper) if self.paper else SMALLEST_PRINT

    def cropped(self, original: Original) -> Original:
        if self.paper is None:
            return original
        return Original(centre_crop(original.pixels, self.paper[0] / self.paper[1]))

    def zooms(self, pixels: Pixels) -> dict[str, float]:
        """The sizes, besides its own, at which such a stamp is seen."""
        short, long = sorted(pixels.shape[:2])
        if self.medium == "print":
            return {"printed": PRINT_PIXELS_PER_CM * self.print_size / short}
        return {f"{WEB_SIDE}px": WEB_SIDE / long} if long > WEB_SIDE else {}


@dataclass(frozen=True)
class Condition:
    setting: Setting
    channel: Edit
    place: Place | None = None


def measure(
    study: Study,
    contenders: Sequence[Contender],
    conditions: Mapping[str, Condition],
    *,
    read_back: bool = True,
) -> Results:
    """Without `read_back`, a stamp that cannot be read is measured, where `stamp` would refuse."""
    methods = {each.label: stamp_method(each.method, each.weights) for each in contenders}
    bench = _Bench(study, Gauge(study, LOOK), read_back)
    settings = dict.fromkeys(condition.setting for condition in conditions.values())
    rows: list[Row] = []
    for index, (name, pixels) in enumerate(samples(study)):
        original = Original(central_square(pixels, study.size) if study.size else pixels)
        for label, method in methods.items():
            for setting in settings:
                channels = {key: c.channel for key, c in conditions.items() if c.setting == setting}
                job = _Job(label, method, setting, name, index, setting.cropped(original))
                rows += bench.trials(job, channels)
        if index % 10 == 9:
            log.info("%d pictures measured", index + 1)
    summary = [
        _summary(rows, label, name, bench.gauge, condition.setting)
        for label in methods
        for name, condition in conditions.items()
    ]
    places = {name: condition.place for name, condition in conditions.items() if condition.place}
    plots = [*accuracy_curves(summary, places), *accuracy_bars(summary, "method")]
    sizes = f"central squares at {study.size}×{study.size}" if study.size else "at their own sizes"
    notes = [f"The pictures were {sizes}.", *NOTES, *bench.gauge.notes()]
    return Results(
        rows,
        summary,
        plots,
        [Sheet("The first picture", bench.shown)] if bench.shown else [],
        notes,
    )


@dataclass(frozen=True)
class _Job:
    """One picture to stamp in one way."""

    label: str
    method: StampMethod
    setting: Setting
    name: str
    index: int
    original: Original


@dataclass
class _Bench:
    study: Study
    gauge: Gauge
    read_back: bool
    shown: dict[str, list[Panel]] = field(default_factory=dict)

    def trials(self, job: _Job, channels: Mapping[str, Edit]) -> list[Row]:
        rng, key = generator(self.study, job.name, job.setting), stamp_key(None)
        message = rng.bytes(min(job.setting.message_bytes, job.method.seal.capacity))
        about = {"method": job.label, "picture": job.name, "bytes": len(message)}
        saved, look = job.original.pixels, {}
        if message:
            try:
                mask = _half(saved, rng) if job.setting.mask == "half" else None
                told = job.setting.print_size if job.setting.paper else 0
                order = Stamp(message, key, job.setting.medium, mask, print_size=told)
                saved = self._stamp(job, order)
            except InputError as error:
                refusal = {"outcome": "refused", "reason": str(error)}
                return [{**about, "condition": name, **refusal} for name in channels]
            group, zooms = (job.label, job.setting), job.setting.zooms(saved)
            look = self.gauge.compare(job.original, saved, job.index, group, zooms)
        panels = self._start_row(job, len(message), saved, look)
        signs = 1 - 2.0 * job.method.seal.encode(message, key) if message else None
        rows = []
        for count, (name, channel) in enumerate(channels.items()):
            received = channel(saved, generator(self.study, job.name, name))
            attempt = search(job.method, Scene(received), key)
            outcome = {None: "nothing", message: "exact"}.get(attempt.message, "wrong")
            row: Row = {**about, "condition": name, "outcome": outcome}
            if signs is not None:
                votes = np.sign(attempt.evidence * signs)
                row["bit_accuracy"] = float(1 + votes.sum() / max(np.count_nonzero(votes), 1)) / 2
            rows.append(row | look)
            if count % math.ceil(len(channels) / MOST_SHOWN) == 0:
                panels.append((f"{name}: {outcome}", received))
        return rows

    def _stamp(self, job: _Job, stamp: Stamp) -> Pixels:
        picture = load(job.original.pixels)
        usable_area(picture, None)  # refuses the sizes that `stamp` does
        write = write_on_subject if job.setting.mask == "subject" else write_stamp
        stamped = (
            write(job.method, picture, stamp, None)
            if self.read_back
            else job.method.stamp(
                picture, replace(stamp, print_size=settle_print_size(job.method, stamp))
            )
        )
        return load(stamped.encode("png")).rgb

    def _start_row(self, job: _Job, length: int, stamped: Pixels, look: Row) -> list[Panel]:
        """The sheet's row for this kind of stamp, or a list that nobody keeps if it has one."""
        setting, original = job.setting, job.original.pixels
        mask = f", {setting.mask} mask" if setting.mask else ""
        paper = " at {:g}×{:g} cm".format(*setting.paper) if setting.paper else ""
        heading = f"{job.label}: {length} bytes for {setting.medium}{paper}{mask}"
        if not look or heading in self.shown:
            return []
        self.shown[heading] = [
            (job.name, original),
            (f"Stamped, {look['psnr']:.1f} dB", stamped),
            ("Residual ×10", residual(original, stamped, 10)),
        ]
        return self.shown[heading]


def _half(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """A mask that closes the left, right, top or bottom half."""
    mask = np.zeros(pixels.shape[:2], np.uint8)
    turned = np.rot90(mask, int(rng.integers(4)))
    turned[: len(turned) // 2] = 255
    return mask


def _summary(rows: list[Row], label: str, condition: str, gauge: Gauge, setting: Setting) -> Row:
    tried = [row for row in rows if (row["method"], row["condition"]) == (label, condition)]
    outcomes = [row["outcome"] for row in tried]
    bits = [row["bit_accuracy"] for row in tried if "bit_accuracy" in row]
    return {
        "method": label,
        "condition": condition,
        "bytes": tried[0]["bytes"],
        "pictures": len(tried),
        **({"string_accuracy": outcomes.count("exact") / len(tried)} if tried[0]["bytes"] else {}),
        **({"bit_accuracy": fmean(bits)} if bits else {}),
        **{outcome: outcomes.count(outcome) for outcome in ("exact", "wrong", "refused")},
        **gauge.means(tried, (label, setting)),
    }
