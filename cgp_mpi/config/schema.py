"""A validated configuration."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from cgp_mpi.config.settings import Settings
from cgp_mpi.prediction.settings import PRESETS

AUTO = "auto"
ALTERNATIVES = tuple(PRESETS)


@dataclass(frozen=True)
class Config:
    """The fields are the config file's keys. Paths are absolute, and the inputs exist."""

    genomes: dict[str, Path]
    alignment: tuple[Path, ...] = ()
    tree: Path | None = None
    model: str | Path = AUTO  # a name, or the path of a model file or AUGUSTUS species folder
    start_from: tuple[str | Path, ...] = ()  # empty: every shipped model
    evidence: dict[str, tuple[Path, ...]] = field(default_factory=dict)
    annotations: dict[str, tuple[Path, ...]] = field(default_factory=dict)
    training_exclude: dict[str, tuple[Path, ...]] = field(default_factory=dict)
    advise: dict[str, Path] = field(default_factory=dict)
    alternatives: str = ALTERNATIVES[0]
    genetic_code: int = 1
    seed: int = 0
    output: Path = Path("results.h5")
    settings: Settings = field(default_factory=Settings)

    def input_files(self) -> list[Path]:
        """Every file or folder that a run reads, each once."""
        listed = [*self.evidence.values(), *self.annotations.values(), *self.training_exclude.values()]
        paths = [*self.genomes.values(), *self.alignment, self.tree, self.model, *self.start_from]
        paths += [*(path for each in listed for path in each), *self.advise.values()]
        return list(dict.fromkeys(path for path in paths if isinstance(path, Path)))

    def as_dict(self) -> dict[str, Any]:
        """Plain data that, written as YAML or JSON, loads as this configuration from any folder."""
        settings = {name: getattr(self.settings, name) for name in SETTINGS}
        return _plain(vars(self) | {"settings": settings})


KEYS = tuple(each.name for each in fields(Config))
# What `settings:` accepts. A setting named like a top-level key is filled from that key.
SETTINGS = {each.name: each for each in fields(Settings) if each.name not in KEYS}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items() if each not in (None, (), {})}
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    return str(value) if isinstance(value, Path) else value
