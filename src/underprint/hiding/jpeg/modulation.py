"""Writing a payload on a lattice, with its changes kept out of calm blocks where they can be."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from underprint.arrays import Flags, Floats, Indices, Trits
from underprint.coding.distortion import Costs
from underprint.coding.payload import Payload
from underprint.coding.trits import mod3
from underprint.hiding.jpeg.lattice import Lattice
from underprint.hiding.jpeg.lattice_costs import clipping_weights, lattice_costs
from underprint.hiding.jpeg.settling import settle
from underprint.hiding.jpeg.spectrum import Spectrum
from underprint.hiding.jpeg.uerd import calmness
from underprint.pictures import Picture, jpeg
from underprint.pictures.jpeg.segments import QUANTISATION
from underprint.pictures.writing import encode_jpeg
from underprint.threads import map_on_cores

_EVEN_FILL = 0.6  # the share of the capacity from which changes no longer seek out texture
_CALM_LEVELS = 10, 26  # of `calmness`: from rich texture to a clear sky
_CALM = 22  # from here a lone change shows
_PILOT_TRITS = 96  # that are written however calm their blocks
_STRIP_BLOCKS = 2048


class Effort(NamedTuple):
    """What the cover gives up for the secret's sake, beyond the lattice itself."""

    spared_parity: float
    """The share of the parity that calm blocks may leave out."""
    headroom: int
    """The levels by which blocks keep away from black and white."""


def modulate(
    cover: Picture, lattice: Lattice, sealed: Payload, fill: float, effort: Effort
) -> tuple[bytes, Trits]:
    """The carrier's file, and its body. `fill` is the content's share of the capacity."""
    file = finest_jpeg(cover)
    spectrum, numbers = Spectrum(cover, file), lattice.numbers()
    calm = _whole(file, calmness(file.plane(0), file.steps[0]))[numbers]
    exposure = max(0, 1 - fill / _EVEN_FILL) * (calm.clip(*_CALM_LEVELS) - _CALM_LEVELS[0]) / 4
    weights = 2 ** (exposure - exposure.min()) * clipping_weights(spectrum, numbers)

    values = spectrum.values(lattice.bands, numbers).T.copy()
    costs = lattice_costs(values, weights, lattice)
    cells = np.rint(values / lattice.place_steps()).astype(np.int16)
    sealed.conceal(cells.ravel()[lattice.data], Costs(costs.classes[lattice.data], costs.table))
    trits = _trits(cells, calm, lattice, effort.spared_parity)
    file = with_trits(file, trits, lattice, effort.headroom)
    return jpeg.write(file, cover.metadata), trits.ravel()[lattice.data]


def finest_jpeg(picture: Picture) -> jpeg.Jpeg:
    """Its coefficients, with steps of 1 and no subsampling."""
    return jpeg.read(encode_jpeg(Picture(picture.colour), 100, "4:4:4"))


def with_trits(file: jpeg.Jpeg, trits: Trits, lattice: Lattice, headroom: int = 0) -> jpeg.Jpeg:
    """Use up a `finest_jpeg` for a file whose blocks spell these (bands, rows) trits."""
    everywhere, numbers = np.arange(len(file.blocks)), lattice.numbers()
    steps, table = lattice.place_steps(), np.ones(64, np.float32)
    table[lattice.bands] = lattice.file_steps
    planes = (file.frame.plane(everywhere, index) for index in range(len(file.steps)))
    blocks = np.column_stack([_whole(file, plane)[numbers] for plane in planes])

    def write_strip(start: int) -> None:
        rows = slice(start, start + _STRIP_BLOCKS)
        wanted = trits[:, rows].T, steps[:, rows].T, lattice.bands, lattice.file_steps
        file.blocks[blocks[rows]] = settle(file.blocks[blocks[rows]], *wanted, headroom)

    map_on_cores(write_strip, range(0, len(blocks), _STRIP_BLOCKS))
    return _quantised(file, table) if table.max() > 1 else file


def _quantised(file: jpeg.Jpeg, table: Floats) -> jpeg.Jpeg:
    for row in file.plane(0):
        row[:] = np.rint(row / table)
    steps, parts = file.steps.copy(), file.segments.copy()
    steps[0] = table
    first = [part.kind for part in parts].index(QUANTISATION)
    body = parts[first].body  # the luma's table comes first, after a byte that names it
    parts[first] = parts[first]._replace(body=body[:1] + bytes(steps[0].tolist()) + body[65:])
    return replace(file, steps=steps, segments=parts)


def _whole(file: jpeg.Jpeg, by_block: Indices) -> Indices:
    return by_block[: file.frame.height // 8, : file.frame.width // 8].ravel()


def _trits(cells: Indices, calm: Indices, lattice: Lattice, spared_parity: float) -> Trits:
    """(bands, rows): those of the cells, with the pilot and the parity in their places."""
    trits = mod3(cells)
    run, pilot = trits.ravel(), lattice.pilot_trits()
    is_calm = calm >= _CALM
    spared = _calmest(calm[lattice.pilot], is_calm[lattice.pilot], len(pilot) - _PILOT_TRITS)
    run[lattice.pilot] = np.where(spared, 0, pilot)
    # The reader ignores the parity of a block that is all in cell 0, whose data need little help.
    is_blank = is_calm & ~cells.any(axis=0)
    is_blank[lattice.pilot] = False
    run[lattice.parity] = lattice.code.parity_of(run[lattice.data])
    trits[:, _calmest(calm, is_blank, int(spared_parity * len(calm)))] = 0
    return trits


def _calmest(calm: Indices, among: Flags, most: int) -> Flags:
    candidates, chosen = np.flatnonzero(among), np.zeros_like(among)
    chosen[candidates[np.argsort(calm[candidates], kind="stable")[::-1][:most]]] = True
    return chosen
