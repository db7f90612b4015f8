"""Writing a config that is ready to run."""

from pathlib import Path

import yaml

from cgp_mpi.config.schema import Config
from cgp_mpi.config.settings import Settings
from cgp_mpi.core.files import replacing


def write_config(config: Config, path: Path, comment: str = "") -> None:
    """Paths are absolute, so the file runs from any folder. Settings at their defaults are left out."""
    data, defaults = config.as_dict(), Settings()
    if changed := {name: value for name, value in data.pop("settings").items() if value != getattr(defaults, name)}:
        data["settings"] = changed
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary:
        temporary.write_text(heading + yaml.safe_dump(data, sort_keys=False, allow_unicode=True), "utf-8")
