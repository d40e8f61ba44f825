"""The default method in a JPEG's own quantised coefficients, with no recompression."""

from dataclasses import replace

import numpy as np

from underprint.coding import envelope, payload
from underprint.coding.envelope import Keyring
from underprint.hiding.coded import Coded, check_read_back
from underprint.hiding.jpeg.run import Run
from underprint.hiding.jpeg.uerd import TABLE, limited, most_bits, uerd_costs
from underprint.hiding.method import Secret
from underprint.hiding.packing import check_room, file_capacity, pack
from underprint.pictures import Guard, Picture, jpeg, load, psnr
from underprint.threads import Pool

_SAMPLES_PER_BIT = 6  # a longer span finds few cheaper changes, and takes longer
_USUAL_PICTURE_SHARE = 0.6  # of the room


class InPlace(Coded):
    def capacity(self, cover: Picture) -> int:
        return file_capacity(_room(Run(_coefficients(cover))))

    def hide(self, cover: Picture, secret: Secret, password: str | None) -> Picture:
        file = _coefficients(cover)
        run, keyring = Run(file), Keyring(password)
        check_room(room := _room(run), "too heavily compressed to hold a secret as a JPEG")
        packed = pack(secret, room, (int(_USUAL_PICTURE_SHARE * room), room))
        sealed = payload.Payload(packed.content, keyring)
        span = next((n for n in run.spans if n >= _SAMPLES_PER_BIT * sealed.bits), run.size)
        values = run.values(span)
        non_zero = sum(int(np.count_nonzero(plane[..., 1:])) for plane in run.planes)
        sealed.conceal(values, uerd_costs(run, values, sealed.bits), run.spans[0])
        run.store(values)

        data = jpeg.write(file, cover.metadata)
        with Pool(1) as pool:
            found = pool.submit(lambda: Run(jpeg.read(data)).recover(keyring, span))
            carrier = load(data)
            quality = psnr(cover.colour, carrier.colour)
        check_read_back(found.result(), packed.content)
        report = {
            "cover_psnr": quality,
            **packed.report,
            "rate": sealed.bits / cover.colour[..., 0].size,
            "bits_per_coefficient": sealed.bits / max(1, non_zero),
            "coefficients": non_zero,
        }
        # CMYK stays as it is.
        kept = (note for note in cover.notes if file.data != cover.source or "CMYK" not in note)
        notes = (*kept, *packed.notes)
        return replace(carrier, notes=notes, report=report, guard=Guard(lossless=False, jpeg=data))


def _coefficients(cover: Picture) -> jpeg.Jpeg:
    return jpeg.of(cover) or jpeg.read(replace(cover, guard=None).encode("jpeg"))


def _room(run: Run) -> int:
    by_error = most_bits(run) // 8 - envelope.OVERHEAD
    return max(0, min(by_error, payload.room(TABLE, limited(run))))
