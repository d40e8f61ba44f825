"""Choosing a stamp's strength by trial: no stronger than this picture needs."""

from collections.abc import Callable

from underprint.arrays import Bits, Floats

GROWTH = 1.5  # the signal-to-noise ratio grows about as this power of the level
THRIFT = 0.4  # a picture that needs a higher level settles for less margin, by this power
CORRECTIONS, NEAR = 2, 0.15

Levels = tuple[float, float, float]  # the faintest, usual and strongest


def codeword_snr(evidence: Floats, codeword: Bits) -> float:
    """The signal-to-noise ratio of the evidence for a known codeword, summed over its bits."""
    agreement = evidence * (1 - 2.0 * codeword)
    return float(len(codeword) * max(agreement.mean(), 0) ** 2 / (agreement.var() + 1e-9))


def choose_level(
    snr_at: Callable[[float], float], wanted: float, levels: Levels
) -> tuple[float, float]:
    """The level at which a trial leaves about the `wanted` ratio, and the ratio that it leaves."""
    faintest, usual, strongest = levels
    level, snr = usual, snr_at(usual)
    for _ in range(CORRECTIONS):
        enough = wanted * (usual / level) ** THRIFT
        better = level * (enough / max(snr, 1)) ** (1 / (GROWTH + THRIFT))
        better = min(max(better, faintest), strongest)
        if abs(better / level - 1) < NEAR:  # too small a step to be worth another trial
            return better, snr * (better / level) ** GROWTH
        level, snr = better, snr_at(better)
    return level, snr
