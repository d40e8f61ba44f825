"""The embedding code's payload as a share of the rate-distortion bound's, at the same cost.

python benchmarks/embedding.py PHOTO...
"""

import math
import os
import sys
import time

import numpy as np

from underprint.coding.distortion import Costs, census, optimum
from underprint.coding.embedding import Syndromes, embed
from underprint.coding.ternary_polar import RANKINGS
from underprint.coding.trits import mod3
from underprint.hiding.costs import cost_table, even_costs, hill_levels
from underprint.pictures import load

RATES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1.0, 1.3)  # bits per sample


def efficiency(residues, costs, rate):
    count = round(rate * len(residues) / math.log2(3))
    message, key = np.random.default_rng().integers(0, 3, count, np.uint8), os.urandom(32)
    changes = embed(residues, costs, message, key)
    if changes is None:  # too many samples are clipped for this rate
        return math.nan
    reader = Syndromes(mod3(residues + changes), key)
    assert any(np.array_equal(reader.read(count, ranking), message) for ranking in RANKINGS)
    paid = costs.table[costs.classes, changes].sum()
    bound = optimum(costs.table, census(costs.classes), lambda ideal: ideal.cost >= paid)
    return count * math.log2(3) / bound.bits


def main(paths):
    results = {"even": [], "HILL": []}
    start = time.process_time()
    for path in paths:
        colour = load(path).colour
        residues, even = mod3(colour.ravel()), even_costs(colour.ravel())
        hill = Costs(even.classes | hill_levels(colour).ravel(), cost_table(temper=1))
        for name, costs in (("even", even), ("HILL", hill)):
            results[name].append([efficiency(residues, costs, rate) for rate in RATES])
    print(f"{'bits per sample':16}", *(f"{rate:6}" for rate in RATES))
    for name, rows in results.items():
        for label, summary in (("mean", np.nanmean), ("worst", np.nanmin)):
            print(
                f"{name + ', ' + label:16}", *(f"{share:6.1%}" for share in summary(rows, axis=0))
            )
    print(f"{len(paths)} pictures, {time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    main(sys.argv[1:])
