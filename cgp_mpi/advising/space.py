"""Parameters, and vectors of their values."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

REAL, INTEGER, FLAG = KINDS = ("real", "integer", "flag")
DIGITS = 6  # significant ones of a real value, so that a step up and a step down meet again

Vector = tuple[tuple[str, float], ...]  # the parameters that are not at their default, sorted by name
DEFAULTS: Vector = ()


class Parameter(NamedTuple):
    name: str
    default: float
    low: float
    high: float
    step: float  # coordinate ascent's first
    smallest_step: float
    kind: str = REAL
    logarithmic: bool = False  # steps are then counted in doublings

    def allowed(self, value: float) -> float:
        """The nearest value of the parameter's range and kind."""
        value = min(max(value, self.low), self.high)
        if self.kind == REAL:
            return round(float(f"{value:.{DIGITS}g}"), 12) + 0.0
        return round(value) if self.kind == INTEGER else bool(round(value))

    def neighbours(self, value: float, shrinkage: float) -> list[float]:
        """The values one step up and down, with the first step divided by `shrinkage`."""
        step = max(self.step / shrinkage, self.smallest_step)
        moved = [value * 2**step, value / 2**step] if self.logarithmic else [value + step, value - step]
        return [each for each in dict.fromkeys(map(self.allowed, moved)) if each != value]

    def draw(self, generator: random.Random) -> float:
        """A value drawn evenly from the range, on the parameter's scale."""
        if self.logarithmic:
            return self.allowed(math.exp(generator.uniform(math.log(self.low), math.log(self.high))))
        margin = 0.0 if self.kind == REAL else 0.5
        return self.allowed(generator.uniform(self.low - margin, self.high + margin))


Space = Sequence[Parameter]  # in the order in which coordinate ascent steps them


def make_vector(space: Space, values: Mapping[str, float]) -> Vector:
    """The vector of `values`, without those that the space lacks."""
    return tuple(sorted((p.name, values[p.name]) for p in space if values.get(p.name, p.default) != p.default))


def all_values(space: Space, vector: Vector) -> dict[str, float]:
    return {parameter.name: parameter.default for parameter in space} | dict(vector)


def random_vector(space: Space, generator: random.Random) -> Vector:
    return make_vector(space, {parameter.name: parameter.draw(generator) for parameter in space})


def describe_vector(vector: Vector) -> str:
    return ", ".join(f"{name}: {str(value).lower()}" for name, value in vector) or "the defaults"
