"""A guide table (Chen and Asau, 1974), which finds a number's interval in two look-ups instead of a search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..kernels.coding import encode_by_guide
from ..kernels.jit import read_only
from ..kernels.tiles import TILE

_FEWEST_CUTS, _MOST_BUCKETS = 8, 1 << 16  # fewer cuts are scanned as quickly


@dataclass(frozen=True)
class Guide:
    """Numbers fall in buckets so narrow that none holds two cuts.

    A bucket is the high bits of the distance from an origin just below the cuts. So buckets widen as a long tail does.
    """

    origin: float
    first_bits: int  # of the first cut's distance, where the first bucket starts
    shift: int  # how many low bits do not count
    cuts_below: np.ndarray  # by bucket
    cuts: np.ndarray  # and then NaN, which no number reaches

    @classmethod
    def of(cls, cuts: np.ndarray) -> Self | None:
        """None if the cuts are too few to need a guide, or too crowded to have one."""
        if len(cuts) < _FEWEST_CUTS:
            return None
        with np.errstate(over="ignore", invalid="ignore"):
            origin = cuts[0] - (cuts[1] - cuts[0])
            bits = (cuts - origin).view(np.int64)
        shift = int(np.diff(bits).min()).bit_length() - 1
        if shift < 0 or (buckets := (bits - bits[0]) >> shift)[-1] >= _MOST_BUCKETS:
            return None
        cuts_below = np.repeat(np.arange(len(cuts), dtype=np.uint16), np.diff(buckets, prepend=-1))
        return cls(float(origin), int(bits[0]), shift, cuts_below, np.append(cuts, np.nan))

    def encode(self, values: np.ndarray, missing: int, out: np.ndarray) -> None:
        encode_by_guide(
            values=read_only(values.astype(np.float64, copy=False)),
            origin=self.origin,
            first_bits=self.first_bits,
            shift=self.shift,
            cuts_below=self.cuts_below,
            cuts=self.cuts,
            missing=missing,
            buckets=np.empty(TILE, np.uint32),
            out=out,
        )
