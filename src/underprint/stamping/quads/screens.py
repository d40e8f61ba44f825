"""Large, roughly upright quadrilaterals of straight edges: a screen or a poster in a room.

There is no paper around them to tell them by, so these come from a Hough transform.
"""

import cv2
import numpy as np

from underprint.arrays import Floats, Indices, Pixels
from underprint.stamping.quads.geometry import overlap
from underprint.stamping.quads.polish import polish
from underprint.stamping.quads.surround import without_surround

SIDE = 420  # pixels along the frame, as it is searched
LINES = 18  # of each direction
LEAN = np.radians(27)
FAINTEST = 14  # a Sobel response: a step of about four levels
SMALLEST = 0.22  # a side, as a share of the frame's shorter one
SHORTEST = 14  # pixels of unbroken edge
SURE = 0.65  # a score
OFF_CENTRE = 0.85  # a factor on the score


def find_screens(rgb: Pixels, limit: int) -> list[Floats]:
    """The likeliest first, clockwise from the top left, with pixel centres on whole numbers."""
    zoom = SIDE / max(rgb.shape[:2])
    if zoom > 1 or min(rgb.shape[:2]) * zoom < SIDE / 4:
        return []
    small = np.asarray(cv2.resize(rgb, None, None, zoom, zoom, cv2.INTER_AREA), np.uint8)
    level, upright = Lines(small), Lines(cv2.transpose(small))
    if min(len(level.slopes), len(upright.slopes)) < 2:
        return []
    x, y = _crossings(level.slopes, level.offsets, upright.slopes, upright.offsets)
    # Every choice of a top, a bottom, a left and a right, as indices that broadcast.
    top, bottom = (i[:, None] for i in np.triu_indices(len(level.slopes), 1))
    left, right = (i[None] for i in np.triu_indices(len(upright.slopes), 1))
    least = SMALLEST * min(small.shape[:2])
    sides = np.array(
        [level.support(line, x[line, left], x[line, right], least) for line in (top, bottom)]
        + [upright.support(line, y[top, line], y[bottom, line], least) for line in (left, right)]
    )
    area = abs((x[top, right] - x[top, left]) * (y[bottom, left] - y[top, left]))
    scores = (0.7 * sides.mean(0) + 0.3 * sides.min(0)) * (area / small[..., 0].size / 0.3) ** 0.1
    # Whoever photographs a screen aims at it.
    middle_y, middle_x = np.divide(small.shape[:2], 2)
    below = level.slopes * middle_x + level.offsets > middle_y
    beyond = upright.slopes * middle_y + upright.offsets > middle_x
    scores *= np.where(~below[top] & below[bottom] & ~beyond[left] & beyond[right], 1, OFF_CENTRE)

    found: list[Floats] = []
    for best in np.argsort(-scores, axis=None)[: 20 * limit]:
        row, column = np.unravel_index(best, scores.shape)
        if scores[row, column] < SURE or len(found) == limit:
            break
        rows, columns = [top[row, 0], bottom[row, 0]], [left[0, column], right[0, column]]
        across = [level.fitted(line, *x[line, columns]) for line in rows]
        down = [upright.fitted(line, *y[rows, line]) for line in columns]
        corners = np.dstack(_crossings(*np.transpose(across), *np.transpose(down))).reshape(4, 2)
        quad = corners[[0, 1, 3, 2]].astype(np.float32)
        if all(overlap(quad, other) < 0.9 for other in found):
            found.append(quad)
    inner = without_surround(small, found[0]) if found else None
    found = [(quad + 0.5) / zoom - 0.5 for quad in found]
    if inner is not None:
        inner = polish(rgb, (inner + 0.5) / zoom - 0.5)
        found = [found[0], inner, *(quad for quad in found[1:] if overlap(quad, inner) < 0.97)]
    return found[:limit]


class Lines:
    """The strongest roughly level lines, y = slope · x + offset, from the top down."""

    def __init__(self, rgb: np.ndarray) -> None:
        self._edges = _level_edges(rgb)
        height, width = self._edges.shape
        votes = cv2.HoughLinesWithAccumulator(
            self._edges, 1, np.pi / 400, 40, min_theta=np.pi / 2 - LEAN, max_theta=np.pi / 2 + LEAN
        )
        distance, angle, _ = np.zeros((3, 0)) if votes is None else votes.reshape(-1, 3)[:300].T
        slopes, offsets = -1 / np.tan(angle), distance / np.sin(angle)
        rows = np.rint(np.outer(slopes, np.arange(width, dtype="f4")) + offsets[:, None]).astype(
            "i4"
        )
        # An unbroken edge counts double, since texture is full of short ones.
        near = cv2.dilate(self._edges, np.ones((3, 1), np.uint8))
        clear = cv2.erode(near, np.ones((1, 5), np.uint8)) + near
        clear[[0, -1]] = 0
        hits = np.float32(0.5) * clear.take(rows.clip(0, height - 1) * width + np.arange(width))
        chosen = _distinct(rows, hits)
        chosen = chosen[np.argsort(rows[chosen, width // 2])]
        self.slopes, self.offsets = slopes[chosen], offsets[chosen]
        self._sums = np.pad(hits[chosen].cumsum(1), [(0, 0), (1, 0)])

    def support(self, line: Indices, start: Floats, end: Floats, least: float) -> Floats:
        """The share of a stretch that is an edge, less a little if the edge runs on past it."""

        def between(first: Floats, last: Floats) -> Floats:
            ends = (np.rint(x).astype(int).clip(0, self._sums.shape[1] - 1) for x in (last, first))
            return np.subtract(*(self._sums[line, x] for x in ends))

        beyond = (between(start - 14, start - 2) + between(end + 2, end + 14)) / 24
        share = between(start, end) / np.maximum(end - start, 1)
        return np.where(end - start > least, share - 0.2 * beyond, -1)

    def fitted(self, line: int, start: float, end: float) -> Floats:
        """The slope and offset that fit the edge's own pixels along a stretch."""
        height, width = self._edges.shape
        fit = np.array([self.slopes[line], self.offsets[line]])
        x = np.arange(max(int(start), 0), min(int(end), width))
        for reach in (2, 1):
            y = np.rint(np.polyval(fit, x)).astype(int) + np.arange(-reach, reach + 1)[:, None]
            rows, columns = np.nonzero(self._edges[y.clip(0, height - 1), x])
            if len(columns) > 20:
                fit = np.polyfit(x[columns], y[rows, columns], 1)
        return fit


def _level_edges(rgb: np.ndarray) -> Pixels:
    """1 on thin edges that run more across than down."""
    smooth = cv2.blur(rgb, (3, 1))
    down, across = (
        np.maximum.reduce(cv2.split(abs(cv2.Sobel(smooth, cv2.CV_16S, *order))))
        for order in ((0, 1), (1, 0))
    )
    crest = down >= cv2.dilate(down, np.ones((5, 1), np.uint8))
    return np.asarray(crest & (down > FAINTEST) & (down > across), np.uint8)


def _distinct(rows: Indices, hits: Floats) -> Indices:
    """The best lines, less those whose edge is mostly a better one's."""
    # The best stretch, so that a line gains nothing by crossing texture far from its edge.
    gains = (hits - np.float32(0.35)).cumsum(1)
    merits = (gains - np.minimum.accumulate(gains, 1)).max(1, initial=0)
    rows, hits = rows[:, ::8], hits[:, ::8]
    totals = hits.sum(1)
    chosen: list[int] = []
    while len(chosen) < LINES and merits.max(initial=0) > SHORTEST:
        chosen.append(best := int(merits.argmax()))
        merits[((abs(rows - rows[best]) <= 2) * hits).sum(1) > 0.45 * totals] = 0
        merits[best] = 0
    return np.array(chosen, int)


def _crossings(
    slopes: Floats, offsets: Floats, leans: Floats, starts: Floats
) -> tuple[Floats, Floats]:
    """x and y where each level line meets each upright one, x = lean · y + start."""
    x = (leans * offsets[:, None] + starts) / (1 - slopes[:, None] * leans)
    return x, slopes[:, None] * x + offsets[:, None]
