"""Which genome and contig the name of a MAF row means. Both may contain dots."""

from collections.abc import Iterable, Sequence

from cgp_mpi.formats.fasta import Genome


class RowNames:
    """Splits row names by the configured genome names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._numbers = {name: number for number, name in enumerate(names)}
        self._longest = max(map(len, names))
        self._most_dots: dict[Genome, int] = {}

    def readings(self, name: str) -> list[tuple[int, str]]:
        """Each genome whose name is this one or begins it, the longest first, with the rest of the name."""
        dots = [at for at, letter in enumerate(name[: self._longest + 1]) if letter == "."]
        cuts = [cut for cut in (len(name), *dots[::-1]) if name[:cut] in self._numbers]
        return [(self._numbers[name[:cut]], name[cut + 1 :]) for cut in cuts]

    def means_longer_genome(self, genome: Genome, rest: str) -> bool:
        """Whether `rest` has more dots than any contig, as in `Sc.2.chr1` when `Sc` is configured and `Sc.2` is not."""
        if genome not in self._most_dots:
            self._most_dots[genome] = max(name.count(".") for name in genome.names)
        return rest.count(".") > self._most_dots[genome]


def find_contig(genome: Genome, rest: str, name: str) -> int | None:
    """A FASTA may repeat the genome's name in its headers, and a row may leave out a genome's only contig."""
    for spelling in (rest, name):
        if (contig := genome.number_of(spelling)) is not None:
            return contig
    return 0 if not rest and len(genome.lengths) == 1 else None


def one_per_genome(names: Iterable[str]) -> list[str]:
    """Examples of row names, for a message. Where an unknown genome's name ends is a guess: at a dot, not after `L`."""
    return sorted({name[:2] + name[2:].partition(".")[0]: name for name in sorted(names, reverse=True)}.values())
