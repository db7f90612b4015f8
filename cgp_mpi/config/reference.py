"""The settings tables of the manual. `python -m cgp_mpi.config.reference docs/config.md` renews them."""

import sys
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from cgp_mpi.config.schema import SETTINGS
from cgp_mpi.config.settings import Settings

MARKER = "<!-- The rest is generated: python -m cgp_mpi.config.reference docs/config.md -->\n"


def with_current_settings(page: str) -> str:
    lines = []
    for group in Settings.__bases__:
        lines += ["", f"### {group.__name__.removesuffix('Settings')}", ""]
        lines += ["| Setting | Default | Range | Unit | Meaning |", "|---|---|---|---|---|"]
        lines += [_row(setting) for setting in fields(group) if setting.name in SETTINGS]
    return page.partition(MARKER)[0] + MARKER + "\n".join(lines) + "\n"


def _row(setting: Field[Any]) -> str:
    about = setting.metadata
    if isinstance(setting.default, bool):
        default, limits = str(setting.default).lower(), "true or false"
    else:
        default = "unset" if setting.default is None else f"{setting.default:.12g}"
        limits = f"{about['low']:.12g} to {about['high']:.12g}"
    return f"| `{setting.name}` | {default} | {limits} | {about['unit']} | {about['meaning']} |"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_current_settings(path.read_text("utf-8")), "utf-8")
