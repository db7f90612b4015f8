"""A seeded simulation of a small clade with known genes, written as FASTA, MAF, Newick, GTF and a config.

    clade = simulate_clade(tmp_path, genomes=4, genes=20, inversions=1)

A locus is one gene with its surroundings. It evolves along the tree as a row of alignment columns, in the direction of
its gene; each genome then strings its loci into contigs. Genes look like a fly's, and every genome keeps all of them.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from cgp_mpi.core.dna import GAP, decode, encode, genetic_code, reverse_complement
from cgp_mpi.core.genes import Transcript

# Rough codon frequencies of a genome that prefers G and C in third positions, in the order AAA, AAC, ... TTT.
CODON_WEIGHTS = np.array(
    [
        [16, 26, 40, 21, 10, 22, 14, 9, 5, 20, 6, 11, 9, 24, 24, 16],
        [15, 16, 37, 10, 13, 18, 16, 7, 8, 19, 8, 9, 8, 14, 39, 9],
        [20, 25, 43, 28, 12, 34, 14, 14, 18, 27, 4, 13, 6, 14, 28, 11],
        [0, 19, 0, 11, 7, 20, 17, 7, 0, 13, 10, 5, 4, 22, 16, 13],
    ]
).ravel()
EXPRESSION_BIAS = 1.6  # exponent of those frequencies, as in well expressed genes
NEUTRAL_BASES = [0.32, 0.18, 0.18, 0.32]
TRACT_BASES = [0.1, 0.3, 0.04, 0.56]
REPLACEMENT_ACCEPTANCE = 0.1  # dN/dS
SIGNAL_ACCEPTANCE = 0.1  # for the consensus around a start or splice site; GT, AG, ATG and the stop never change
INDELS_PER_SUBSTITUTION = 0.08
SHORTEST_EXON = 60  # bases


@dataclass
class Clade:
    """What was written, and the truth. Orthologous transcripts have the same `gene`; that of a copy ends in `.copy`."""

    folder: Path
    names: list[str]
    sequences: dict[str, dict[str, str]]  # by genome and contig
    transcripts: dict[str, list[Transcript]]  # by genome
    newick: str

    @property
    def config(self):
        return self.folder / "config.yaml"

    @property
    def alignment(self):
        return self.folder / "alignment.maf"

    @property
    def tree(self):
        return self.folder / "tree.nwk"

    @property
    def fastas(self):
        return {name: self.folder / f"{name}.fa" for name in self.names}

    @property
    def annotations(self):
        return {name: self.folder / f"{name}.gtf" for name in self.names}


class Locus(NamedTuple):
    ancestor: np.ndarray  # base codes
    acceptance: np.ndarray  # the chance that a substitution outside the CDS is kept; indels need 1
    exons: list[tuple[int, int]]  # columns
    codons: np.ndarray  # [codons, 3] columns, without the start and the stop


class Placement(NamedTuple):
    """Where a locus lies in a genome."""

    contig: str
    start: int
    strand: int


def simulate_clade(
    folder,
    genomes=4,
    genes=20,
    seed=0,
    *,
    depth=0.15,
    inversions=0,
    contig_breaks=0,
    duplications=0,
    intergenic=1000,
    intron=70,
    block_width=150,
    config=None,
):
    """Write a clade into `folder`.

    `genomes` is a number or a list of names. `depth` is the substitutions per neutral site from the root to each leaf.
    Every genome but the first, the alignment's reference, gets the given numbers of `inversions` (of one locus),
    `contig_breaks` (between loci) and `duplications` (of one locus, to the end of the last contig). `intergenic`,
    `intron` and `block_width` are mean lengths. `config` adds, replaces or (with None) removes keys.
    """
    random = np.random.default_rng(seed)
    names = [f"species{number + 1}" for number in range(genomes)] if isinstance(genomes, int) else list(genomes)
    loci = [_make_locus(random, intergenic, intron) for _ in range(genes)]
    newick, rows = _evolve_clade(random, loci, [locus.ancestor for locus in loci], names, depth)
    clade = Clade(Path(folder), names, {}, {}, newick + ";")
    strands = random.choice([1, -1], genes)
    placements = {}
    for name in names:
        changes = (0, 0, 0) if name == names[0] else (inversions, contig_breaks, duplications)
        placements[name] = _assemble(clade, name, loci, rows[name], _arrange(random, strands, *changes))
    clade.folder.mkdir(parents=True, exist_ok=True)
    with clade.alignment.open("w") as file:
        file.write("##maf version=1\n\n")
        for number in range(genes):
            copies = [(name, rows[name][number], place) for name in names for place in placements[name][number]]
            file.writelines(_maf_blocks(random, clade, copies, strands[number], block_width))
    _write_files(clade, config or {})
    return clade


def _make_locus(random, intergenic, intron):
    def neutral(length, frequencies=NEUTRAL_BASES):
        return random.choice(4, length, p=frequencies).astype(np.uint8), 1.0

    def signal(*choices):
        return encode(random.choice(choices)), SIGNAL_ACCEPTANCE

    weights = CODON_WEIGHTS**EXPRESSION_BIAS
    codons = random.choice(64, random.integers(200, 500), p=weights / weights.sum())
    body = (codons[:, None] >> [4, 2, 0] & 3).astype(np.uint8).ravel()
    cds = np.concatenate([encode("ATG"), body, encode(random.choice(["TAA", "TAA", "TAG", "TGA"]))])
    cuts = [0]
    sites = [
        match + 2 for match in range(SHORTEST_EXON, len(cds) - SHORTEST_EXON) if 4 * cds[match] + cds[match + 1] == 2
    ]
    for site in sorted(random.choice(sites, random.integers(0, 5))):  # exons end in AG
        if site - cuts[-1] >= SHORTEST_EXON:
            cuts.append(site)

    parts = [
        neutral(int(intergenic * random.uniform(0.3, 0.7))),
        signal("TAAAACATCAAA", "TAGTCAAGCAAC", "TAAACACACAAA"),
    ]
    exons = []
    for start, end in pairwise([*cuts, len(cds)]):
        if start:
            parts += [(encode("GT"), 0.0), signal("AAGT", "GAGT", "AAGT", "ACGT")]
            parts += [
                neutral(max(int(intron * random.uniform(0.8, 1.2)) - 36, 10)),
                signal("ACTAAT", "ACTAAC", "GCTAAT"),
            ]
            parts += [neutral(7), (neutral(11, TRACT_BASES)[0], SIGNAL_ACCEPTANCE), signal("TTGC", "TTAC", "TTTC")]
            parts += [(encode("AG"), 0.0)]
        column = sum(len(codes) for codes, _ in parts)
        exons.append((column, column + int(end - start)))
        parts.append((cds[start:end], 0.0))
    parts.append(neutral(int(intergenic * random.uniform(0.3, 0.7))))
    acceptance = np.concatenate([np.full(len(codes), chance) for codes, chance in parts])
    cds_columns = np.concatenate([np.arange(*exon) for exon in exons])
    ancestor = np.concatenate([codes for codes, _ in parts])
    for start in random.integers(0, len(ancestor), len(ancestor) // 100):  # room for insertions
        if (acceptance[start : start + 3] == 1).all():
            ancestor[start : start + random.integers(1, 4)] = GAP
    return Locus(ancestor, acceptance, exons, cds_columns.reshape(-1, 3)[1:-1])


def _evolve_clade(random, loci, rows, names, depth):
    """The Newick text of a subtree whose root has these rows, and the rows of its leaves."""
    if len(names) == 1:
        return "'" + names[0].replace("'", "''") + "'", {names[0]: rows}
    cut = random.integers(1, len(names))
    branches, leaves = [], {}
    for group in names[:cut], names[cut:]:
        length = depth if len(group) == 1 else depth * random.uniform(0.5, 1) / np.log2(2 * len(group))
        evolved = [_evolve(random, locus, row, length) for locus, row in zip(loci, rows, strict=True)]
        newick, group_leaves = _evolve_clade(random, loci, evolved, group, depth - length)
        branches.append(f"{newick}:{length:.6f}")
        leaves |= group_leaves
    return f"({','.join(branches)})", leaves


def _evolve(random, locus, row, length):
    """One branch: substitutions, two thirds of them transitions, that selection accepts or not, and then indels."""
    proposed = row.copy()
    hits = random.choice(np.flatnonzero(row != GAP), random.poisson(length * (row != GAP).sum()))
    np.bitwise_xor.at(proposed, hits, random.choice(np.array([2, 2, 2, 2, 1, 3], np.uint8), len(hits)))
    evolved = np.where(random.random(len(row)) < locus.acceptance, proposed, row)

    code = genetic_code(1)
    codons = locus.codons[row[locus.codons[:, 0]] != GAP]
    old, new = row[codons] @ [16, 4, 1], proposed[codons] @ [16, 4, 1]
    chance = np.where(code.amino_acids[old] == code.amino_acids[new], 1, REPLACEMENT_ACCEPTANCE)
    chance = chance * np.minimum(CODON_WEIGHTS[new] / CODON_WEIGHTS[old], 1) ** EXPRESSION_BIAS  # 0 for a stop
    changed = codons[random.random(len(codons)) < chance]
    evolved[changed] = proposed[changed]

    indels = INDELS_PER_SUBSTITUTION * length
    for start in random.integers(0, len(row), random.poisson(indels * len(row) / 2)):
        stretch = slice(start, start + random.geometric(0.4))
        if (locus.acceptance[stretch] == 1).all():
            evolved[stretch] = GAP
    gaps = np.flatnonzero((row == GAP) & (locus.acceptance == 1))
    filled = gaps[random.random(len(gaps)) < length]
    evolved[filled] = random.choice(4, len(filled), p=NEUTRAL_BASES)
    interior = codons[(locus.acceptance[codons[:, 0] - 9] == 0) & (locus.acceptance[codons[:, 0] + 9] == 0)]
    evolved[interior[random.random(len(interior)) < indels * REPLACEMENT_ACCEPTANCE]] = GAP
    return evolved


def _arrange(random, strands, inversions, contig_breaks, duplications):
    """Contigs as lists of locus number and strand."""
    count = len(strands)
    strands = strands.copy()
    strands[random.choice(count, inversions, replace=False)] *= -1
    order = [
        (int(number), int(strands[number]))
        for number in [*range(count), *random.choice(count, duplications, replace=False)]
    ]
    breaks = sorted(1 + random.choice(count - 1, contig_breaks, replace=False))
    return [order[first:end] for first, end in pairwise([0, *breaks, len(order)])]


def _assemble(clade, name, loci, rows, contigs):
    """Add a genome's sequence and transcripts to the clade. Returns the placements of each locus."""
    placements = defaultdict(list)
    clade.sequences[name], clade.transcripts[name] = {}, []
    for contig_number, members in enumerate(contigs):
        contig, pieces, start = f"chr{contig_number + 1}", [], 0
        for number, strand in members:
            bases = rows[number][rows[number] != GAP]
            before = np.append(0, np.cumsum(rows[number] != GAP))
            ends = before[np.array(loci[number].exons)]
            ends = start + (ends if strand > 0 else len(bases) - ends[::-1, ::-1])
            gene = f"gene{number + 1}" + ".copy" * len(placements[number])
            cds = [(low, high) for low, high in ends.tolist()]
            clade.transcripts[name].append(Transcript(contig, strand, cds, name=f"{gene}.t1", gene=gene))
            placements[number].append(Placement(contig, start, strand))
            pieces.append(bases if strand > 0 else reverse_complement(bases))
            start += len(bases)
        clade.sequences[name][contig] = decode(np.concatenate(pieces))
    return placements


def _maf_blocks(random, clade, copies, strand, block_width):
    """The blocks of one locus, in the direction of the reference, where the locus lies on `strand`."""
    width = len(copies[0][1])
    cuts = sorted({0, width, *random.integers(0, width, width // block_width).tolist()})
    blocks = [["a score=0\n"] for _ in cuts[1:]]
    for name, row, place in copies:
        text, length = decode(row if strand > 0 else reverse_complement(row)), len(clade.sequences[name][place.contig])
        is_forward = place.strand == strand
        start = place.start if is_forward else length - place.start - (width - text.count("-"))
        for block, (first, end) in zip(blocks, pairwise(cuts), strict=True):
            if size := end - first - text.count("-", first, end):
                block.append(
                    f"s {name}.{place.contig} {start} {size} {'-+'[int(is_forward)]} {length} {text[first:end]}\n"
                )
            start += size
    return ["".join(block) + "\n" for block in blocks if len(block) > 1]


def _gtf_lines(transcript):
    """Exons, and the CDS without its stop codon, as the format prescribes."""
    spans = list(transcript.cds[:: transcript.strand])
    low, high = spans[-1]
    spans[-1], stop = (
        ((low, high - 3), (high - 3, high)) if transcript.strand > 0 else ((low + 3, high), (low, low + 3))
    )
    done = np.cumsum([0] + [high - low for low, high in spans])
    features = [("exon", span, ".") for span in transcript.cds]
    features += [("CDS", span, -before % 3) for span, before in zip(spans, done, strict=False)]
    for kind, (low, high), phase in [*features, ("stop_codon", stop, 0)]:
        yield (
            f"{transcript.contig}\tsimulated\t{kind}\t{low + 1}\t{high}\t.\t{'-+'[transcript.strand > 0]}\t{phase}\t"
            f'gene_id "{transcript.gene}"; transcript_id "{transcript.name}";\n'
        )


def _write_files(clade, config):
    for name in clade.names:
        with clade.fastas[name].open("w") as file:
            for contig, bases in clade.sequences[name].items():
                file.write(f">{contig}\n")
                file.writelines(bases[start : start + 80] + "\n" for start in range(0, len(bases), 80))
        lines = (line for transcript in clade.transcripts[name] for line in _gtf_lines(transcript))
        clade.annotations[name].write_text("".join(lines))
    clade.tree.write_text(clade.newick + "\n")
    keys = {"genomes": {name: path.name for name, path in clade.fastas.items()}, "model": "fly"}
    if len(clade.names) > 1:
        keys |= {"alignment": clade.alignment.name, "tree": clade.tree.name}
    keys = {key: value for key, value in (keys | config).items() if value is not None}
    clade.config.write_text(yaml.safe_dump(keys, sort_keys=False))
