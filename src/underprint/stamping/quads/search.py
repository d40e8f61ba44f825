"""Propose, rank and refine quadrilaterals."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, takewhile

import cv2
import numpy as np

from underprint.arrays import Floats, Pixels
from underprint.stamping.quads.blobs import Blob, enclosing_rectangle, find_blobs
from underprint.stamping.quads.geometry import is_plausible, overlap
from underprint.stamping.quads.ink import ink_maps
from underprint.stamping.quads.polish import polish
from underprint.stamping.quads.ranking import Proposal, completions, in_order, propose, squared
from underprint.stamping.quads.snap import snap

_LEAST_FRAME = 32
_SURE, _WORTH_REFINING = 0.8, 0.15  # scores
_PICTURE = 0.3  # the score of what is worth a look although it is not among the likeliest
_RIVAL = 0.6  # a share of the best score
_MOST_TRIES, _MOST_PLACES = 400, 128
# A page has this share of bare ground, and a rectangle with this score.
_PAGES = ((0.05, 0.95), (0.3, 0.5), (0.75, 0))
_CLEAR, _FEW, _FEW_TRIES = 0.55, 4, 10  # elsewhere: a score, and counts


def _shrunk(rgb: Pixels) -> tuple[Pixels, int]:
    """The frame shrunk by a whole factor: 2 at 1 megapixel, 3 at 12, 6 at 48."""
    height, width = rgb.shape[:2]
    megapixels = height * width / 1e6
    factor = max(1 + (megapixels > 0.7), round(0.85 * megapixels**0.5))
    factor = min(factor, height // _LEAST_FRAME, width // _LEAST_FRAME)
    whole = rgb[: height - height % factor, : width - width % factor]
    small = cv2.resize(whole, (width // factor, height // factor), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8), factor


def _settle(blobs: list[Blob]) -> Iterator[list[Proposal]]:
    """Snap distinct blobs to edges, one at a time and the most promising first."""
    tried: list[Floats] = []
    sure: list[Floats] = []
    boxes = np.zeros((0, 4))
    for blob in blobs:
        if blob.promise < (0.15 if sure else 0.04) * blobs[0].promise:
            break
        x, y, w, h = cv2.boundingRect(blob.outline)
        box = np.array([x, y, x + w, y + h])
        if (np.abs(boxes - box).max(axis=1) < 0.02 * (w + h)).any():
            continue
        boxes = np.vstack([boxes, box])
        quad = enclosing_rectangle(blob.outline)
        if not is_plausible(quad) or any(overlap(quad, other) > 0.9 for other in tried + sure):
            continue
        tried.append(quad)
        found: list[Proposal] = []
        for _ in range(2):
            proposals = [propose(fit, blob.ink) for fit in snap(blob.ink, quad)]
            found += proposals
            sure += [p.corners for p in proposals if p.score > _SURE]
            if not proposals or proposals[0].score < _WORTH_REFINING:
                break
            if overlap(proposals[0].corners, quad) > 0.85:
                break
            quad = proposals[0].corners
        yield found


class Survey:
    """Where rectangular pictures may lie in H×W×3 pixels.

    Each is 4×2 float32 (x, y), clockwise from any corner, with pixel centres on whole numbers: the
    whole frame would start at (-0.5, -0.5). A guessed corner may lie outside the frame.
    """

    def __init__(self, rgb: Pixels) -> None:
        self._rgb = rgb
        self._settled: list[list[Proposal]] = []
        self._unsettled: Iterator[list[Proposal]] = iter(())
        self._factor, self._tries = 1, 0
        self._bare_share = 0.0
        if min(rgb.shape[:2]) >= _LEAST_FRAME:
            small, self._factor = _shrunk(rgb)
            inks = ink_maps(small)
            self._bare_share = max(ink.bare_share for ink in inks)
            self._unsettled = _settle(find_blobs(inks))
            self._tries = small.size // 60_000

    @cached_property
    def is_page(self) -> bool:
        """Whether a rectangle lies on much bare ground. If not, only clear ones are offered."""
        tries = _FEW_TRIES * (2 if self._bare_share > _PAGES[1][0] else 1)
        best = max((proposal.score for proposal in self._proposals(tries)), default=0)
        return any(self._bare_share > bare and best > score for bare, score in _PAGES)

    def likeliest(self, limit: int) -> list[Floats]:
        """Guesses at one picture, the likeliest first."""
        return [self._corners(best) for best in self._ranked(limit)]

    def count_rivals(self, limit: int) -> int:
        """How many of the likeliest, from the first on, are nearly as likely as the first."""
        scores = [proposal.score for proposal in self._ranked(limit)]
        return len(list(takewhile(lambda score: score >= _RIVAL * scores[0], scores)))

    def _ranked(self, limit: int) -> Iterator[Proposal]:
        if not self.is_page:
            clear = [p for p in self._proposals(_FEW_TRIES) if p.score > _CLEAR]
            return islice(in_order(clear), min(limit, _FEW))
        found = self._proposals(max(2 * limit, 3 * _FEW_TRIES, self._tries))
        leaders = islice(in_order(found), 5)
        guesses = [guess for leader in leaders for guess in completions(leader)]
        likely = [proposal for proposal in found + guesses if proposal.score > _WORTH_REFINING]
        return islice(in_order(likely), limit)

    def every_picture(self) -> Iterator[Floats]:
        """Whatever looks much like a picture, however many there are."""
        tries, least = (_MOST_TRIES, _PICTURE) if self.is_page else (_FEW_TRIES, _CLEAR)
        found = [p for p in self._proposals(tries) if p.score > least]
        return map(self._corners, islice(in_order(found), _MOST_PLACES))

    def _proposals(self, tries: int) -> list[Proposal]:
        self._settled += islice(self._unsettled, max(0, tries - len(self._settled)))
        found = list(chain.from_iterable(self._settled[:tries]))
        return [*found, *filter(None, (squared(p) for p in found if p.score > _WORTH_REFINING))]

    def _corners(self, proposal: Proposal) -> Floats:
        quad = (proposal.corners + 0.5) * self._factor - 0.5
        return polish(self._rgb, quad) if proposal.score > _WORTH_REFINING else quad


def find_quads(rgb: Pixels, limit: int = 8) -> list[Floats]:
    """The likeliest places of a `Survey`."""
    return Survey(rgb).likeliest(limit)
