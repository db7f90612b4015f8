"""Markdown tables, and the generated parts of the manual that hold them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
BENCHMARKS_PAGE = ROOT / "docs" / "benchmarks.md"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are aligned left, and the others right."""
    lines = [header, ["---"] * labels + ["--:"] * (len(header) - labels), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def renew(page: Path, name: str, text: str) -> None:
    """Replace what lies between `<!-- generated: NAME -->` and the next `<!-- end -->`."""
    start, end = f"<!-- generated: {name} -->\n", "<!-- end -->"
    part = re.compile(f"{re.escape(start)}.*?{end}", re.DOTALL)
    renewed, count = part.subn(lambda _: f"{start}\n{text}\n\n{end}", page.read_text("utf-8"))
    if count != 1:
        raise ValueError(f"{page} has {count} generated parts named {name!r}, not one")
    page.write_text(renewed, "utf-8")
