"""Fit the polynomials behind the special functions and print them as Rust.

python coefficients.py | rustfmt > ../src/coefficients.rs
"""

import struct
from collections.abc import Callable
from typing import Any

import mpmath as mp

mp.mp.dps = 60
Function = Callable[[Any], Any]

# Each function is fitted over the range to which its argument is reduced.
EXP_RANGE = (-0.3466, 0.3466)  # ±½ ln 2
LN_RANGE = (0, 0.02944)  # up to ((√2 − 1) / (√2 + 1))²
ATAN_RANGE = (0, 0.17158)  # up to tan²(π/8)
TAIL_RANGE = (-0.5, 0.5)  # every x ≥ 0
SINGLE_TAIL_RANGE = (-0.27, 0.5)  # until the tail underflows in single precision
ROUGH_TAIL_RANGE = (0, 6)  # until the tail is 10⁻⁹


def exp_series(x: Any) -> Any:
    return mp.expm1(x) / x if x else mp.mpf(1)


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


def root_of_tail(x: Any) -> Any:
    return (mp.root(2 * mp.ncdf(-x), -16) - 1) / x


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
    source = f"`scripts/coefficients.py` (mpmath {mp.__version__})"
    print(f"//! Chebyshev fits, highest power first. Written by {source}.\n")

    print("/// (eˣ − 1) / x, for |x| ≤ ½ ln 2.")
    emit("EXP_F64", "f64", exp_series, EXP_RANGE, terms=12)
    print("/// The same in single precision.")
    emit("EXP_F32", "f32", exp_series, EXP_RANGE, terms=6)

    print("/// 2 (atanh s − s) / s³, as a function of s².")
    emit("LN", "f64", ln_series, LN_RANGE, terms=7)

    print("/// (atan s − s) / s³, as a function of s².")
    emit("ATAN", "f64", atan_series, ATAN_RANGE, terms=11)

    print("/// Φ(−x) · exp(x² / 2) / t, as a function of t − ½, where t = 4 / (4 + x).")
    emit("TAIL_F64", "f64", scaled_tail, TAIL_RANGE, terms=24)
    print("/// The same in single precision, up to x = 13.")
    emit("TAIL_F32", "f32", scaled_tail, SINGLE_TAIL_RANGE, terms=9)

    print("/// ((2 Φ(−x))^(−1/16) − 1) / x, up to x = 6.")
    emit("ROOT_OF_TAIL", "f32", root_of_tail, ROUGH_TAIL_RANGE, terms=9)


if __name__ == "__main__":
    main()
