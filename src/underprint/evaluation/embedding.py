"""The `embedding` protocol: the ±1 code's payload against the rate-distortion bound."""

import math
from statistics import fmean

import numpy as np
from numpy.random import Generator

from underprint.arrays import Trits
from underprint.coding.distortion import Costs, census, optimum
from underprint.coding.embedding import Syndromes, embed
from underprint.coding.ternary_polar import RANKINGS
from underprint.coding.trits import mod3
from underprint.evaluation.results import Plot, Results, Row
from underprint.evaluation.samples import central_square, generator, samples
from underprint.evaluation.study import Study
from underprint.hiding.costs import cost_table, even_costs, hill_levels

SIZE = 512
RATES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1.0, 1.3)  # bits per sample
NOTE = (
    "Random trits are embedded in each picture's central square, at {0}×{0}, and read back. The "
    "share is of what an ideal code would carry at the same total cost, without salt or envelope. "
    "The rate is in bits per sample; a picture too clipped for it is left out."
)


def run(study: Study) -> Results:
    study.allow("size")
    size = study.size or SIZE
    rows: list[Row] = []
    for name, pixels in samples(study):
        colour = central_square(pixels, size)
        residues, even = mod3(colour.ravel()), even_costs(colour.ravel())
        hill = Costs(even.classes | hill_levels(colour).ravel(), cost_table(temper=1))
        for kind, costs in (("even", even), ("HILL", hill)):
            for rate in RATES:
                if share := _efficiency(residues, costs, rate, generator(study, name, rate)):
                    rows.append({"costs": kind, "rate": rate, "picture": name, "share": share})
    summary = []
    series: dict[str, list[tuple[float, float]]] = {}
    for kind, rate in dict.fromkeys((row["costs"], row["rate"]) for row in rows):
        shares = [row["share"] for row in rows if (row["costs"], row["rate"]) == (kind, rate)]
        figures = {"pictures": len(shares), "share": fmean(shares), "worst_share": min(shares)}
        summary.append({"costs": kind, "rate": rate, **figures})
        series.setdefault(kind, []).append((rate, 100 * fmean(shares)))
    lines = {kind: sorted(points) for kind, points in series.items()}
    plot = Plot("Against the bound", "Bits per sample", "Payload, %", lines)
    return Results(rows, summary, [plot], notes=[NOTE.format(size)])


def _efficiency(residues: Trits, costs: Costs, rate: float, rng: Generator) -> float | None:
    count = round(rate * len(residues) / math.log2(3))
    message, key = rng.integers(0, 3, count, np.uint8), rng.bytes(32)
    changes = embed(residues, costs, message, key)
    if changes is None:
        return None
    reader = Syndromes(mod3(residues + changes), key)
    assert any(np.array_equal(reader.read(count, ranking), message) for ranking in RANKINGS)
    paid = costs.table[costs.classes, changes].sum()
    bound = optimum(costs.table, census(costs.classes), lambda ideal: ideal.cost >= paid)
    return float(count * math.log2(3) / bound.bits)
