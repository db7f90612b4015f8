"""Projection alone: against base-by-base mapping of random alignments, and on rows that are hard to chain."""

import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.liftover import COMPLEMENT, maf_blocks, row_positions
from cgp_mpi.core.dna import genetic_code
from cgp_mpi.core.genes import Transcript
from cgp_mpi.formats.fasta import index_genome
from cgp_mpi.formats.maf import index_alignment
from cgp_mpi.liftover.genes import add_trusted_genes
from cgp_mpi.liftover.lifts import Role, reading_frames, shared_bases
from cgp_mpi.liftover.matches import match_exons
from cgp_mpi.liftover.projection import LocatedGene, project_genes
from cgp_mpi.liftover.sources import SourceGene, group_genes
from cgp_mpi.synteny.axis import Axis

EXONS = "ATG" + "GCCAAG" * 15, "GACCTG" * 15 + "TAA"
INTRON, SPACER = "GT" + "T" * 56 + "AG", "C" * 100
GENE = EXONS[0] + INTRON + EXONS[1]
TRANSCRIPT = Transcript("c", 1, [(100, 193), (253, 346)], name="t", gene="g")


def load(folder, sequences, blocks):
    """`sequences` are by genome and contig; a block's rows are (genome, contig, start, strand, pattern of x and -)."""
    lines = ["##maf version=1\n"]
    for block in blocks:
        lines.append("\na\n")
        for genome, contig, start, strand, pattern in block:
            whole = sequences[genome][contig]
            letters = iter((whole if strand == "+" else whole[::-1].translate(COMPLEMENT))[start:])
            text = "".join(next(letters) if each == "x" else "-" for each in pattern)
            lines.append(f"s {genome}.{contig} {start} {pattern.count('x')} {strand} {len(whole)} {text}\n")
    (folder / "a.maf").write_text("".join(lines) + "\n")
    for name, contigs in sequences.items():
        (folder / f"{name}.fa").write_text("".join(f">{contig}\n{bases}\n" for contig, bases in contigs.items()))
    genomes = [index_genome(folder / f"{name}.fa", folder / name) for name in sequences]
    return index_alignment([folder / "a.maf"], list(sequences), genomes, folder / "index"), Axis(genomes)


def project(folder, target, blocks, transcript=TRANSCRIPT):
    index, axis = load(folder, {"a": {"c": SPACER + GENE + SPACER}, "b": target}, blocks)
    loci = project_genes([LocatedGene(SourceGene([transcript]), "a:g", 0, 0)], index, axis, genetic_code(1))
    return [locus for locus in loci if locus.role == Role.LIFTED and locus.genome == 1]


def ungapped(start, length, *targets):
    return [("a", "c", start, "+", "x" * length), *(("b", contig, at, "+", "x" * length) for contig, at in targets)]


def summary(loci):
    return sorted((lift.transcript.contig, lift.transcript.cds, lift.faults) for each in loci for lift in each.lifts)


@st.composite
def random_blocks(draw):
    width = draw(st.integers(1, 150))

    def row(genome):
        gap = draw(st.integers(1, width))
        pattern = ("x" * gap + "-" * draw(st.integers(0, 5)) + "x" * width)[:width]
        return genome, "c", draw(st.integers(0, 290)), draw(st.sampled_from("+-")), pattern

    return [row(genome) for genome in "a" + draw(st.sampled_from(["b", "bb", "ab"]))]


@settings(max_examples=60)
@given(st.lists(random_blocks(), min_size=1, max_size=6), st.sampled_from([1, -1]))
def test_matches_are_the_pairs_of_bases_that_share_a_column(blocks, strand):
    with tempfile.TemporaryDirectory() as name:
        folder, sequence = Path(name), SPACER + GENE + SPACER
        index, axis = load(folder, {"a": {"c": sequence}, "b": {"c": sequence}}, blocks)
        origin, expected = {"a.c": int(axis.origins[0]), "b.c": int(axis.origins[1])}, set()
        for block in maf_blocks(folder / "a.maf"):
            for own, other in ((own, other) for own in block for other in block if own[0] == "a.c"):
                for here, there in zip(row_positions(own).tolist(), row_positions(other).tolist(), strict=True):
                    if 100 <= here < 193 and there >= 0:
                        here, there = here + origin["a.c"], there + origin[other[0]]
                        pair = here, there if own[3] == other[3] else ~there
                        expected.add(pair if strand > 0 else (~pair[0], ~pair[1]))
        five, three = np.sort(strand * (origin["a.c"] + np.array([[100], [193]])), axis=0)
        matches, _ = match_exons(five, three, index, axis)
        found = [
            (source + at, target + at) for _, source, target, size in zip(*matches, strict=True) for at in range(size)
        ]
        assert sorted(found) == sorted(pair for pair in expected if pair[0] != pair[1])


@settings(max_examples=60)
@given(st.lists(random_blocks(), min_size=1, max_size=8))
def test_any_alignment_gives_ordered_lifts_inside_their_contig(blocks):
    with tempfile.TemporaryDirectory() as name:
        loci = project(Path(name), {"c": SPACER + GENE + SPACER}, blocks)
        for lift in (lift for locus in loci for lift in locus.lifts):
            ends = np.ravel(lift.transcript.cds)
            assert ends[0] >= 0 and ends[-1] <= 446 and (np.diff(ends) > 0).all()
            assert 0 <= lift.identity * lift.source_length <= lift.aligned + 1e-9 <= lift.source_length + 1e-9
        assert len(add_trusted_genes([], loci)[1]) == len(loci)


def test_tandem_copies_are_not_mixed(tmp_path):
    blocks = [
        ungapped(start, 41, *(("c", start - 100 + 346 * copy) for copy in range(3))) for start in range(100, 346, 41)
    ]
    expected = [("c", [(at, at + 93), (at + 153, at + 246)], []) for at in (0, 346, 692)]
    assert summary(project(tmp_path, {"c": (GENE + SPACER) * 3}, blocks)) == expected


def test_a_row_that_hops_to_another_contig_leaves_the_gene_whole(tmp_path):
    blocks = [ungapped(100, 30, ("c", 0)), ungapped(130, 20, ("other", 30)), ungapped(150, 196, ("c", 50))]
    assert summary(project(tmp_path, {"c": GENE, "other": GENE}, blocks)) == [("c", [(0, 93), (153, 246)], [])]


def test_a_gene_on_two_contigs_has_a_part_on_each(tmp_path):
    blocks = [ungapped(100, 120, ("left", 0)), ungapped(220, 126, ("right", 0))]
    assert summary(project(tmp_path, {"left": GENE[:120], "right": GENE[120:]}, blocks)) == [
        ("left", [(0, 93)], ["exon unaligned"]),
        ("right", [(33, 126)], ["exon unaligned"]),
    ]


def test_a_stop_codon_made_by_splicing_is_a_fault(tmp_path):
    source = Transcript("c", 1, [(100, 191), (251, 346)], name="t", gene="g")
    target = GENE[:90] + "TGT" + "T" * 56 + "AGAA" + GENE[153:]
    assert summary(project(tmp_path, {"c": target}, [ungapped(100, 246, ("c", 0))], source))[0][2] == [
        "stop codon inside"
    ]


def test_a_gene_far_from_any_block_has_no_lift(tmp_path):
    assert project(tmp_path, {"c": SPACER}, [ungapped(0, 50, ("c", 0))]) == []


def test_frames_are_shared_only_in_the_same_phase_on_the_same_strand():
    def shared(strand, cds):
        return shared_bases(reading_frames(TRANSCRIPT), reading_frames(Transcript("c", strand, cds)))

    assert [shared(1, [(103, 262)]), shared(1, [(104, 263)]), shared(-1, TRANSCRIPT.cds)] == [99, 0, 0]


def test_a_gene_id_that_is_used_again_far_away_is_another_gene():
    transcripts = [Transcript("c", 1, [(start, start + 90)], gene="g") for start in (0, 500, 900_000)]
    assert [len(gene.transcripts) for gene in group_genes((each, "") for each in transcripts)] == [2, 1]
