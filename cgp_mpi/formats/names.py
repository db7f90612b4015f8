"""Messages about names that do not match."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from cgp_mpi.core.errors import InputError


def some_names(names: Collection[str], limit: int = 5) -> str:
    """The first few of `names`, for a message."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(repr, islice(names, limit))) + rest


def suggestion(name: str, known: Iterable[str]) -> str:
    """What to write instead of an unknown name: the nearest known one, or else the choices."""
    spellings = {each.casefold(): each for each in known}
    nearest = get_close_matches(name.casefold(), spellings, n=1)
    return (
        f"did you mean {spellings[nearest[0]]!r}?" if nearest else f"choose from {some_names(spellings.values(), 30)}"
    )


def require_common_contig(
    path: Path, names: Collection[str], known: Collection[str], owner: str = "the genome"
) -> None:
    """Refuse a file that names contigs, but none of those that `owner` has."""
    if names and known and set(names).isdisjoint(known):
        raise InputError(
            f"{path}: has no contig name in common with {owner}. It has {some_names(names)}, "
            f"where {owner} has {some_names(known)}; rename the contigs on one side, or use the matching assembly"
        )
