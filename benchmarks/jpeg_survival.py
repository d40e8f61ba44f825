"""What `survive_jpeg` keeps through re-saves by real programs.

    python benchmarks/jpeg_survival.py FOLDER

Each picture hides a sentence, a tenth of its capacity, all of it, and then the next picture. Each
program re-saves each carrier, and a second one re-saves the first two. The qualities take turns.
"""

import argparse
import os
import statistics
import sys
from collections import defaultdict
from functools import cache
from itertools import cycle
from pathlib import Path

import underprint as up
from underprint.coding import envelope
from underprint.pictures import load, psnr

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.resavers import resavers

PASSWORD = "benchmark"


def revealed(file):
    try:
        return up.reveal(file, password=PASSWORD).data
    except up.NothingFound:
        return None


def secrets_for(capacity, picture):
    """Each one's name, its argument to `hide`, and how many re-saves it goes through."""
    yield "40 bytes", {"data": os.urandom(40)}, 2
    yield "a tenth", {"data": os.urandom(capacity // 10)}, 2
    yield "all", {"data": os.urandom(capacity)}, 1
    yield "a picture", {"image": picture}, 1


def measure(pictures, qualities, programs):
    """Lists of figures by label, and of (from the file, from the pixels) by secret and program."""
    figures, outcomes = defaultdict(list), defaultdict(list)
    names, turns = list(programs), cycle(qualities)
    for number, cover in enumerate(pictures):
        capacity = up.capacity(cover, survive_jpeg=min(qualities))
        figures["capacity, bytes"].append(capacity)
        for label, secret, times in secrets_for(capacity, pictures[(number + 1) % len(pictures)]):
            carrier = up.hide(cover, **secret, password=PASSWORD, survive_jpeg=min(qualities))
            file = carrier.encode("jpeg")
            expected = secret.get("data") or revealed(file)
            figures[f"cover with {label}, dB"].append(carrier.report["cover_psnr"])
            if "image" in secret:
                figures["secret picture, dB"].append(carrier.report["secret_psnr"])
            assert psnr(carrier.rgb, load(file).rgb) == float("inf")
            for at, name in enumerate(names):
                copy = file
                for each in [names[(at + number) % len(names)], name][-times:]:
                    copy = programs[each](copy, next(turns))
                copies = copy, programs[name](copy, None)
                outcomes[name, label].append([revealed(each) == expected for each in copies])
    return figures, outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="of photos")
    parser.add_argument("--resaves", type=int, nargs="+", default=[75, 78, 80, 85, 95])
    parser.add_argument("--limit", type=int, help="use only the first so many")
    options = parser.parse_args()
    pictures = [load(path) for path in sorted(options.folder.iterdir())[: options.limit]]
    envelope.stretch = cache(envelope.stretch)  # every copy of a carrier has the same key
    with resavers() as programs:
        figures, outcomes = measure(pictures, options.resaves, programs)

    print(f"Revealed of {len(pictures)}, from the file and from its pixels:")
    for (name, label), pairs in sorted(outcomes.items()):
        print(f"{name:28}{label:12}", *map(sum, zip(*pairs, strict=True)))
    print(f"{'':28}{'least':>10}{'mean':>10}{'most':>10}")
    for label, values in figures.items():
        print(f"{label:28}{min(values):10.1f}{statistics.mean(values):10.1f}{max(values):10.1f}")


if __name__ == "__main__":
    main()
