"""The figures of `verify` and of reading with the original.

    python -m benchmarks.verifying portraits FACES --backgrounds DESKS
    python -m benchmarks.verifying forger FACES --sheet forgeries.jpg
    python -m benchmarks.verifying photos LARGE_PHOTOS
    python -m benchmarks.verifying originals LARGE_PHOTOS

Each case prints a count of its results, and its median CPU time.
"""

import argparse
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import underprint as up
from benchmarks import forgeries
from underprint.channels import edits
from underprint.channels.camera import photograph_print
from underprint.channels.layout import scale_to
from underprint.coding.stamp_seal import stamp_key
from underprint.pictures import load, psnr
from underprint.stamping import Stamp, stamp_method
from underprint.verifying import signing_keys
from underprint.verifying.by_signature import STURDIER, fingerprinter, judge
from underprint.verifying.signed import Signed

CM = 3.5
# All but words written over the picture, which are an alteration.
EVERYDAY = {name: edit for name, edit in edits.EDITS.items() if name != "caption-over"}
EVERYDAY |= {
    "post-4x5": lambda pixels, rng: edits.portrait_post(pixels),
    "thumbnail-400px": lambda pixels, rng: edits.jpeg(edits.shrink_to(pixels, 400), 75),
}


class Tally:
    def __init__(self):
        self.results, self.seconds = defaultdict(Counter), defaultdict(list)

    def verify(self, case, name, expected, pixels, **against):
        start = time.process_time()
        found = up.verify(pixels, **against)
        self.add(case, found.result, time.process_time() - start)
        if (found.result == "genuine") != (expected == "genuine"):
            print(f"  {case}, {name}: {found.summary}", flush=True)
        return found

    def add(self, case, result, seconds=0):
        self.results[case][result] += 1
        self.seconds[case].append(seconds)

    def show(self):
        for case, results in sorted(self.results.items()):
            median = statistics.median(self.seconds[case])
            print(f"{case}: {results.total()}: {dict(results)}; {median:.1f} s")


def portraits_in(paths):
    """35×45, and every second one on white. Each with the others, moved to look like it."""
    cropped = [edits.centre_crop(load(path).rgb, 35 / 45) for path in paths]
    faces = [(rgb, forgeries.face_square(rgb)) for rgb in cropped]
    for number, (path, rgb) in enumerate(zip(paths, cropped, strict=True)):
        others = forgeries.look_alikes(rgb, faces[:number] + faces[number + 1 :])
        yield path.name, forgeries.on_white(rgb) if number % 2 else rgb, others


def portraits(paths, arguments, tally, folder):
    (private, public), ledger = up.keygen(folder / "issuer"), up.Ledger(folder / "cards.db")
    desks = [load(path).rgb for path in sorted(arguments.backgrounds.iterdir())[:12]]
    for number, (name, rgb, others) in enumerate(portraits_in(paths)):
        rng, (first, second) = np.random.default_rng(number), (next(others), next(others))
        issued = {
            "public key": up.stamp(rgb, f"{number:016}", print_size=CM, sign=private),
            "ledger": ledger.stamp(rgb, name, print_size=CM),
        }
        for way, stamped in issued.items():
            against = {"ledger": ledger} if way == "ledger" else {"public_key": public}
            # A forger can stamp the same bytes again, so each forgery gets the whole mark.
            mark = stamped.rgb.astype(np.float32) - rgb
            forged = {
                "face": forgeries.rounded(forgeries.with_face_of(rgb, first) + mark),
                "features": forgeries.rounded(forgeries.with_face_of(rgb, second, 0.75) + mark),
                "copied stamp": forgeries.rounded(first + mark),
            }
            for kind, pixels in forged.items():
                tally.verify(f"{way}, {kind}, file", name, "forged", pixels, **against)
            kind, printers = list(forged)[number % 3], np.roll(["laser", "inkjet"], number // 2)
            prints = [("genuine", stamped.rgb, printers[0])]
            if way == "public key":  # its stamp is the harder to read
                prints.append(("genuine", stamped.rgb, printers[1]))
            if number % 8 < 4:
                prints.append((kind, forged[kind], printers[0]))
            for case, pixels, printer in prints:
                photo = photograph_print(pixels, CM, printer, rng, backgrounds=desks).pixels
                tally.verify(f"{way}, {case}, printed", name, case, photo, **against)


def forger(paths, arguments, tally, folder):
    """One who has a card and this code. With the public key too, they can fit a face to it."""
    private, public = up.keygen(folder / "issuer")
    key, modem, figures, rows = stamp_key(None), stamp_method("modem"), defaultdict(list), []
    for number, (name, rgb, others) in enumerate(portraits_in(paths)):
        if number % 4:
            continue
        card = up.stamp(rgb, f"{number:016}", print_size=CM, sign=private)
        stamped = up.read(card).signed
        signed, to_face, own = Signed.parse(stamped), forgeries.face_square(rgb), next(others)
        measure = fingerprinter(signed, signing_keys.public_key(public), key)
        bits = np.unpackbits(np.frombuffer(signed.fingerprint, np.uint8))
        swapped = forgeries.with_face_of(rgb, own)
        # Without the key they can fade towards the holder. Here they learn when it is enough.
        for share in np.arange(0, 1.01, 0.05):
            blended = forgeries.rounded(swapped + share * (rgb.astype(np.float32) - swapped))
            if judge(measure.check(blended, bits))[0][0] == "genuine":
                break
        figures["blended: share of the holder"].append(share)
        attempts = {
            "fitted face": (swapped, forgeries.fitted(swapped, measure, bits)),
            "fitted portrait": (own, forgeries.fitted(own, measure, bits)),
            "blended": (swapped, blended),
        }
        figures["before: likeness of the two"].append(forgeries.likeness(swapped, rgb, to_face))
        for case, (before, after) in attempts.items():
            order = Stamp(stamped, key, "print", strength=STURDIER, print_size=CM)
            forged = modem.stamp(load(after), order).rgb
            tally.verify(f"{case}, file", name, "genuine", forged, public_key=public)
            tally.verify(f"{case}, against the original", name, "forged", forged, original=rgb)
            if case == "fitted face":
                photo = photograph_print(forged, CM, "laser", np.random.default_rng(number)).pixels
                tally.verify(f"{case}, printed", name, "genuine", photo, public_key=public)
            figures[f"{case}: like the forger"].append(forgeries.likeness(after, before, to_face))
            figures[f"{case}: like the holder"].append(forgeries.likeness(after, rgb, to_face))
            figures[f"{case}: dB"].append(psnr(before, after))
        shown = (rgb, own, swapped, *(after for _, after in attempts.values()))
        rows.append(np.hstack([scale_to(each, 210, 270) for each in shown]))
    for name, values in figures.items():
        print(f"{name}: median {np.median(values):.2f}, {min(values):.2f} to {max(values):.2f}")
    if arguments.sheet:
        Image.fromarray(np.vstack(rows)).save(arguments.sheet)


def photos(paths, arguments, tally, folder):
    ledger, names = up.Ledger(folder / "sales.db"), list(EVERYDAY)
    for number, path in enumerate(paths):
        rng, stamped = np.random.default_rng(number), ledger.stamp(path, "Ana").rgb
        web = edits.shrink_to(stamped, 1600)
        for step in range(arguments.edits):
            name = names[(number * arguments.edits + step) % len(names)]
            copy = EVERYDAY[name](web, rng)
            tally.verify("everyday edit", f"{path.name}, {name}", "genuine", copy, ledger=ledger)
        other = edits.shrink_to(load(paths[number - 1]).rgb, 800)
        for kind in ("added", "removed") * 2:
            mask = forgeries.disc(web.shape, 0.02, rng)
            if kind == "added":
                copy = forgeries.with_object(web, mask, other)
            else:
                copy = forgeries.without_object(web, mask)
            copy = edits.jpeg(copy, 85)
            found = tally.verify(f"object {kind}", path.name, "altered", copy, ledger=ledger)
            if found.result == "altered":
                is_red = found.map.rgb[..., 0].astype(int) - found.map.rgb[..., 1] > 60
                y, x = np.mean(np.nonzero(is_red), 1) * len(mask) / len(is_red)
                tally.add("the map's red is centred on it", bool(mask[int(y), int(x)]))


def originals(paths, arguments, tally, folder):
    for number, path in enumerate(paths):
        rng, original = np.random.default_rng(number), load(path)
        stamped = up.stamp(original, message := rng.bytes(8)).rgb
        small = Image.fromarray(stamped)
        small.thumbnail((200, 200), Image.Resampling.LANCZOS, reducing_gap=None)
        copies = [
            *(("a hundredth", edits.zoom_in(stamped, 0.01, rng)) for _ in range(2)),
            ("a hundredth, JPEG 75", edits.jpeg(edits.zoom_in(stamped, 0.01, rng), 75)),
            ("200 px", edits.shrink_to(stamped, 200)),
            ("200 px, JPEG 90", edits.jpeg(np.asarray(small), 90)),
            ("200 px, JPEG 75", edits.jpeg(edits.shrink_to(stamped, 200), 75)),
        ]
        for case, copy in copies:
            start = time.process_time()
            try:
                reading = up.read(copy, original=original)
                result = "helped" if hasattr(reading, "needs_original") else "read alone"
                result = result if reading.message == message else "WRONG"
            except up.NothingFound:
                result = "lost"
                print(f"  {case}, {path.name}: lost", flush=True)
            tally.add(case, result, time.process_time() - start)


def main():
    trials = {trial.__name__: trial for trial in (portraits, forger, photos, originals)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trial", choices=trials)
    parser.add_argument("pictures", type=Path)
    parser.add_argument("--backgrounds", type=Path, help="for portraits: photos of desks and walls")
    parser.add_argument("--edits", type=int, default=7, help="for each photo")
    parser.add_argument("--every", type=int, default=1, help="take only every so many pictures")
    parser.add_argument("--sheet", type=Path, help="save the forger's pictures here")
    arguments, tally = parser.parse_args(), Tally()
    paths = sorted(arguments.pictures.iterdir())[:: arguments.every]
    with tempfile.TemporaryDirectory() as folder:
        trials[arguments.trial](paths, arguments, tally, Path(folder))
    tally.show()


if __name__ == "__main__":
    main()
