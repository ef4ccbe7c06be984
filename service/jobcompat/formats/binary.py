"""The scalars that Avro and Protobuf share, as JSON values."""

import struct
from typing import Final

from jobcompat.formats.solver import terms as t

BYTES: Final = t.all_of(t.STRING, t.Matches("pattern", r"^[\x00-\xff]*$"))
FLOAT: Final = t.all_of(t.NUMBER, t.between(-(10**38), 10**38))


def integers(bits: int, signed: bool = True) -> t.Term:
    low = -(2 ** (bits - 1)) if signed else 0
    return t.all_of(t.INTEGER, t.between(low, low + 2**bits - 1))


def as_written(single: float) -> float:
    """The shortest decimal for a 32-bit float: 0.1, and not 0.10000000149."""
    decimals = (float(f"{single:.{digits}g}") for digits in range(1, 10))
    alike = (d for d in decimals if abs(d) < 3.4e38 and struct.pack("f", d) == struct.pack("f", single))
    return next(alike, single)
