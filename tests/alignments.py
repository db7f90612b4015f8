"""Small alignments for tests, and a plain reading of MAF to check against."""

from typing import NamedTuple

import numpy as np

from cgp_mpi.core.dna import genetic_code
from cgp_mpi.formats.fasta import index_genome
from cgp_mpi.formats.maf import index_alignment
from cgp_mpi.synteny.index import AlignmentIndex
from cgp_mpi.synteny.load import load_region
from cgp_mpi.synteny.plan import plan_regions
from cgp_mpi.synteny.settings import SyntenySettings

ONE_REGION = SyntenySettings()
SMALL_REGIONS = SyntenySettings(region_size=6000, region_size_per_genome=0, segment_size=2500, flank_size=300)


class Stored(NamedTuple):
    names: list[str]
    genomes: list
    index: AlignmentIndex | None

    def plans(self, settings=ONE_REGION):
        return plan_regions(self.genomes, self.index, settings)

    def load(self, plan):
        return load_region(plan, self.genomes, self.index, genetic_code(1))

    def regions(self, settings=ONE_REGION):
        return [self.load(plan) for plan in self.plans(settings)]

    def content(self):
        """Everything that prediction gets to see, comparable with ==."""
        regions = self.regions(SMALL_REGIONS)
        return [[array.tobytes() for array in (region.segments, *(region.alignment or ()))] for region in regions]


def store(folder, sequences, *mafs):
    """Index genomes, given as text by name and contig, and MAF files, given as text, bytes or paths."""
    folder.mkdir(exist_ok=True)
    genomes, paths = [], []
    for number, contigs in enumerate(sequences.values()):
        fasta = folder / f"{number}.fa"
        fasta.write_text("".join(f">{contig}\n{bases}\n" for contig, bases in contigs.items()))
        genomes.append(index_genome(fasta, folder / f"genome{number}"))
    for number, maf in enumerate(mafs):
        paths.append(folder / f"{number}.maf" if isinstance(maf, str | bytes) else maf)
        if paths[-1] != maf:
            paths[-1].write_bytes(maf.encode() if isinstance(maf, str) else maf)
    index = index_alignment(paths, list(sequences), genomes, folder / "index") if mafs else None
    return Stored(list(sequences), genomes, index)


def random_bases(random, length):
    return np.frombuffer(b"ACGT", np.uint8)[random.integers(0, 4, length)].tobytes().decode()


def reverse(letters):
    return letters[::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))


def row(sequences, genome, contig, start, pattern, strand="+"):
    """An `s` line that starts at `start` on the forward strand. `pattern` is a size, or has x for a base and -."""
    pattern = "x" * pattern if isinstance(pattern, int) else pattern
    whole, size = sequences[genome][contig], pattern.count("x")
    bases = whole[start : start + size]
    if strand == "-":
        bases, start = reverse(bases), len(whole) - start - size
    letters = pattern.replace("x", "{}").format(*bases)
    return f"s {genome}.{contig} {start} {size} {strand} {len(whole)} {letters}\n"


def block(sequences, *rows):
    return "a score=0\n" + "".join(row(sequences, *fields) for fields in rows) + "\n"


def tangled_alignment(seed, block_count=25):
    """Genomes, and blocks that obey nothing but the format: any width, strand, overlap and number of copies."""
    random = np.random.default_rng(seed)
    sequences = {
        name: {
            f"c{contig}": random_bases(random, length)
            for contig, length in enumerate([6000, *random.integers(1, 900, 2)])
        }
        for name in "ABC"
    }
    blocks = []
    for number in range(block_count):
        width = random.choice([1, 3, 40, 300, 5500], p=[0.2, 0.2, 0.3, 0.25, 0.05])
        rows = []
        for genome in "ABC" if number == 0 else random.choice(list("ABC"), random.integers(1, 6)):
            filled = np.repeat(random.random(width) < random.choice([0.05, 0.7, 1]), random.choice([1, 30]))[:width]
            contig = random.choice([name for name, bases in sequences[genome].items() if len(bases) >= filled.sum()])
            start = random.integers(0, len(sequences[genome][contig]) - filled.sum() + 1)
            rows.append((genome, contig, start, "".join(np.where(filled, "x", "-")), random.choice(["+", "-"])))
        blocks.append(block(sequences, *rows))
    return sequences, blocks


def naive_columns(sequences, text):
    """Each column of a MAF as a list of genome number, contig number, position and whether the row is on minus."""
    columns = []
    for paragraph in ("\n" + text).split("\na")[1:]:
        rows = [line.split() for line in paragraph.splitlines() if line.startswith("s")]
        members = [[] for _ in rows[0][6]]
        for _, name, start, _, strand, length, letters in rows:
            genome, contig = name.split(".")
            source = list(sequences).index(genome), list(sequences[genome]).index(contig)
            for step, column in enumerate(column for column, letter in enumerate(letters) if letter != "-"):
                position = int(start) + step if strand == "+" else int(length) - 1 - int(start) - step
                members[column].append((*source, position, strand == "-"))
        columns += members
    return columns
