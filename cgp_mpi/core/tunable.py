"""Declaring a setting: its default, unit, meaning and range live in one place."""

import math
from dataclasses import field
from typing import Any


def tunable(default: Any, unit: str, meaning: str, low: float = -math.inf, high: float = math.inf) -> Any:
    """A dataclass field from which validation and the config reference are generated."""
    return field(default=default, metadata={"unit": unit, "meaning": meaning, "low": low, "high": high})
