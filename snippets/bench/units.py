"""Numbers that know how to print themselves. Arithmetic on them gives a plain float."""

import math


def digits(value: float, significant: int = 3) -> str:
    """`value` to a few significant digits, or in whole numbers if it is larger."""
    if value == 0:
        return "0"
    rounded = float(f"{value:.{significant}g}")
    decimals = significant - 1 - math.floor(math.log10(abs(rounded)))
    return f"{value:,.{max(decimals, 0)}f}"


def _scaled(value: float, units: list[str], smallest: float) -> str:
    for power, unit in enumerate(units):
        scaled = value / (smallest * 1000**power)
        if abs(scaled) < 999.5 or unit == units[-1]:
            break
    return f"{digits(scaled)}\N{NO-BREAK SPACE}{unit}"


class Quantity(float):
    """A float whose `str` is rounded and carries its unit."""

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else str(self)


class Seconds(Quantity):
    def __str__(self) -> str:
        return _scaled(self, ["ns", "µs", "ms", "s"], 1e-9)


class Bytes(Quantity):
    def __str__(self) -> str:
        if abs(self) < 999.5 and self.is_integer():
            return f"{self:.0f}\N{NO-BREAK SPACE}B"
        return _scaled(self, ["B", "kB", "MB", "GB"], 1)


class Bandwidth(Quantity):
    def __str__(self) -> str:
        return f"{digits(self / 1e9)}\N{NO-BREAK SPACE}GB/s"


class FlopRate(Quantity):
    def __str__(self) -> str:
        return f"{digits(self / 1e12)}\N{NO-BREAK SPACE}TFLOP/s"


class Ratio(Quantity):
    def __str__(self) -> str:
        return f"{digits(float(f'{self:.3g}'))}×"


class Percent(Quantity):
    def __str__(self) -> str:
        return f"{digits(100 * self, 2)}%"


class Count(Quantity):
    def __str__(self) -> str:
        return f"{self:,.0f}" if self.is_integer() else digits(self)


class Error(Quantity):
    def __str__(self) -> str:
        return f"{self:.1e}" if self else "0"
