"""Fit the polynomials behind the special functions and print them as Rust.

python coefficients.py | rustfmt > ../src/coefficients.rs
"""

import struct
from collections.abc import Callable
from typing import Any

import mpmath as mp

mp.mp.dps = 60
Function = Callable[[Any], Any]


def exp_slope(r: Any) -> Any:
    return mp.expm1(r) / r if r else mp.mpf(1)


def ln_series(square: Any) -> Any:
    s = mp.sqrt(square)
    return 2 * (mp.atanh(s) - s) / s**3


def atan_series(square: Any) -> Any:
    s = mp.sqrt(square)
    return (mp.atan(s) - s) / s**3


def scaled_tail(centred: Any) -> Any:
    t = centred + mp.mpf(1) / 2
    x = 4 / t - 4
    return mp.ncdf(-x) * mp.exp(x * x / 2) / t


def shortest(value: Any, kind: str) -> str:
    """The fewest digits that give back the nearest float of this kind."""
    code = "f" if kind == "f32" else "d"
    bits = struct.pack(code, float(value))
    (rounded,) = struct.unpack(code, bits)
    spellings = (f"{rounded:.{digits}e}" for digits in range(18))
    return next(text for text in spellings if struct.pack(code, float(text)) == bits)


def emit(name: str, kind: str, function: Function, span: tuple[float, float], terms: int) -> None:
    coefficients = mp.chebyfit(function, span, terms)
    listed = ", ".join(shortest(c, kind) for c in coefficients)
    print(f"pub const {name}: [{kind}; {terms}] = [{listed}];\n")


def main() -> None:
    print(f"//! Chebyshev fits, highest power first. Written by `scripts/coefficients.py` (mpmath {mp.__version__}).\n")
    emit("EXP_F64", "f64", exp_slope, (-0.3466, 0.3466), 12)
    emit("EXP_F32", "f32", exp_slope, (-0.3466, 0.3466), 6)
    emit("LN", "f64", ln_series, (0, 0.02944), 7)
    emit("ATAN", "f64", atan_series, (0, 0.17158), 11)
    emit("TAIL_F64", "f64", scaled_tail, (-0.5, 0.5), 24)
    emit("TAIL_F32", "f32", scaled_tail, (-0.27, 0.5), 9)


if __name__ == "__main__":
    main()
