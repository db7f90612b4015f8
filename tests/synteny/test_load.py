"""Loaded regions, against a plain reading of the same files."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.core.dna import GAP, UNKNOWN, decode, encode, genetic_code
from cgp_mpi.core.region import COPY, FLIPPED, PADDING
from cgp_mpi.synteny import index, indexing
from cgp_mpi.synteny.load import MAX_FLANK, SIGNAL_CONTEXT, load_region
from cgp_mpi.synteny.plan import OWNED, RegionPlan
from tests.alignments import SMALL_REGIONS, block, naive_columns, random_bases, reverse, store, tangled_alignment
from tests.simulate import simulate_clade

RANDOM = np.random.default_rng(0)
SEQUENCES = {name: {contig: random_bases(RANDOM, 400) for contig in "cd"} for name in ("one", "two", "three")}


def loaded_bases(region):
    """Genome, contig, position and index in the sequence of every base."""
    for genome, contig, start, end, _, _, offset in region.segments.tolist():
        yield from ((genome, contig, position, offset + position - start) for position in range(start, end))


def view(region, genome, contig, start, end):
    """Columns and placements of an interval."""
    (segment,) = region.segments[(region.segments["genome"] == genome) & (region.segments["contig"] == contig)]
    bases = slice(segment["offset"] + start - segment["start"], segment["offset"] + end - segment["start"])
    return region.alignment.column[bases], region.alignment.placement[bases]


def one_region(folder, *blocks):
    (region,) = store(folder, SEQUENCES, "".join(block(SEQUENCES, *rows) for rows in blocks)).regions()
    return region


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_each_base_lies_in_a_column_that_the_maf_has(tmp_path_factory, seed):
    sequences, blocks = tangled_alignment(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "SHARD_RUNS", 1500)
        stored = store(tmp_path_factory.mktemp("load"), sequences, "".join(blocks))
    codes = [[encode(bases).tolist() for bases in contigs.values()] for contigs in sequences.values()]
    true_columns = defaultdict(list)
    for column in naive_columns(sequences, "".join(blocks)):
        for genome, contig, position, minus in column:
            letters = {(g, codes[g][c][p] ^ 3 * (m != minus)) for g, c, p, m in column}
            true_columns[genome, contig, position].append((letters, len(column)))

    for region in stored.regions(SMALL_REGIONS):
        alignment = region.alignment
        shown = alignment.bases.T.tolist() if alignment else []
        for genome, contig, position, at in loaded_bases(region):
            assert region.sequence[at] == codes[genome][contig][position]
            choices = true_columns[genome, contig, position]
            if alignment is None or alignment.column[at] < 0:
                assert all(members == 1 for _, members in choices)
                continue
            column, placement = int(alignment.column[at]), int(alignment.placement[at])
            letters = {(g, base ^ 3 * (placement & FLIPPED)) for g, base in enumerate(shown[column]) if base < UNKNOWN}
            assert any(letters <= true for true, _ in choices)
            assert placement & COPY or (genome, codes[genome][contig][position]) in letters


@pytest.mark.parametrize("subset", [slice(None), slice(1, None)])
def test_codons_read_on_across_tiny_blocks_in_every_genome(tmp_path, subset):
    clade = simulate_clade(tmp_path, genes=8, inversions=2, contig_breaks=2, duplications=1, block_width=5)
    stored = store(tmp_path, {name: clade.sequences[name] for name in clade.names[subset]}, clade.alignment)
    (region,) = stored.regions()
    first_columns = defaultdict(set)
    for genome, name in enumerate(stored.names):
        for transcript in clade.transcripts[name]:
            contig = stored.genomes[genome].number_of(transcript.contig)
            for number, (start, end) in enumerate(transcript.cds[:: transcript.strand]):
                columns, placement = view(region, genome, contig, start, end)
                first_columns[transcript.gene.removesuffix(".copy"), number].add(columns[:: transcript.strand][0])
                assert set(placement & COPY) == {COPY * transcript.gene.endswith("copy")}
                aligned = np.flatnonzero(columns >= 0)[:: -1 if placement[0] & FLIPPED else 1]
                assert set(np.diff(columns[aligned])) <= set(range(1, 8))  # more than 1 at a deleted codon
                if not placement[0] & COPY:
                    assert (
                        np.diff(region.alignment.coordinate[genome, columns[aligned]]) == abs(np.diff(aligned))
                    ).all()
    assert all(len(columns) == 1 for columns in first_columns.values())


def test_a_block_written_backwards_is_turned(tmp_path):
    region = one_region(
        tmp_path,
        [("one", "c", 0, "xxxx"), ("two", "c", 10, "xxxx"), ("three", "c", 0, "xxxx")],
        [("two", "c", 14, "x-xx", "-"), ("one", "c", 4, "xxxx", "-")],
        [("one", "c", 8, "xxxx"), ("two", "c", 19, "xxxx")],
    )
    one, two, three = (SEQUENCES[name]["c"] for name in SEQUENCES)
    alignment = region.alignment
    assert list(map(decode, alignment.bases)) == [one[:12], f"{two[10:16]}-{two[16]}{two[19:23]}", three[:4] + "N" * 8]
    assert np.diff(alignment.coordinate).tolist() == [[1] * 11, [1, 1, 1, 1, 1, 0, 1, 3, 1, 1, 1], [1] * 3 + [0] * 8]
    assert alignment.clade_column.tolist() == [0, 2, 4, 6, 23, 21, 19, 17, 8, 10, 12, 14]
    assert not alignment.placement.any()


def test_a_reference_on_the_minus_strand_reads_forward(tmp_path):
    region = one_region(
        tmp_path,
        *([("one", "c", 90 - at, 10, "-"), ("two", "c", at, 10), ("three", "d", at, 10)] for at in (0, 10, 20)),
    )
    assert decode(region.alignment.bases[0]) == SEQUENCES["one"]["c"][70:100]
    assert decode(region.alignment.bases[1]) == reverse(SEQUENCES["two"]["c"][:30])
    assert (np.diff(region.alignment.coordinate) == 1).all()
    columns, placement = view(region, 1, 0, 0, 30)
    assert columns.tolist() == list(range(30))[::-1]
    assert (placement == FLIPPED).all()


def test_blocks_without_the_reference_go_between_their_neighbours(tmp_path):
    region = one_region(
        tmp_path,
        [("one", "c", 0, 50), ("two", "c", 0, 50), ("three", "c", 0, 50)],
        [("one", "c", 50, 50), ("two", "c", 60, 50), ("three", "c", 60, 50)],
        [("three", "c", 50, 10), ("two", "c", 50, 10)],
    )
    assert decode(region.alignment.bases[1]) == SEQUENCES["two"]["c"][:110]


def test_a_row_that_hops_between_contigs_jumps_in_its_coordinate(tmp_path):
    rows = [
        [("one", "c", 10 * at, 10), ("two", "cdc"[at], 10 * at, 10), ("three", "c", 10 * at, 10)] for at in range(3)
    ]
    steps = np.diff(one_region(tmp_path, *rows).alignment.coordinate[1])
    assert np.flatnonzero(steps != 1).tolist() == [9, 19]
    assert abs(steps[[9, 19]]).min() > 100_000


@pytest.mark.parametrize(("stray", "collinear"), [(("c", 0), 200), (("c", 300), 200), (("d", 210), 200)])
def test_the_collinear_copy_takes_the_leaf(tmp_path, stray, collinear):
    region = one_region(
        tmp_path,
        [("one", "c", 0, 10), ("two", "c", collinear, 10), ("three", "c", 0, 10)],
        [("one", "c", 10, 10), ("two", *stray, 10), ("two", "c", collinear + 10, 10)],
        [("one", "c", 20, 10), ("two", "c", collinear + 20, 10)],
    )
    assert decode(region.alignment.bases[1]) == SEQUENCES["two"]["c"][collinear : collinear + 30]
    columns, placement = view(region, 1, "cd".index(stray[0]), stray[1], stray[1] + 10)
    assert columns.tolist() == list(range(10, 20))
    assert (placement == COPY).all()


def test_of_two_abutting_copies_one_is_the_leaf_throughout(tmp_path):
    rows = [[("one", "c", at, 10), ("two", "c", at, 10), ("two", "c", 30 + at, 10)] for at in (0, 10, 20)]
    columns, placement = view(one_region(tmp_path, *rows, [("one", "d", 0, 5), ("three", "d", 0, 5)]), 1, 0, 0, 60)
    assert columns.tolist() == list(range(30)) * 2
    assert placement.tolist() == [0] * 30 + [COPY] * 30


def test_a_base_in_several_blocks_takes_the_one_with_most_genomes_then_the_collinear_one(tmp_path):
    region = one_region(
        tmp_path,
        [("one", "c", 0, 40), ("two", "c", 0, 40)],
        [("one", "c", 40, 10), ("two", "c", 40, 10)],
        [("one", "d", 0, 10), ("two", "c", 0, 10), ("three", "c", 0, 10)],
        [("one", "d", 200, 10, "-"), ("two", "c", 40, 10)],
    )
    columns, _ = view(region, 1, 0, 0, 50)
    assert columns.tolist() == [*view(region, 2, 0, 0, 10)[0], *view(region, 0, 0, 10, 50)[0]]


def test_a_region_brings_rows_from_outside_and_only_blocks_that_overlap_it(tmp_path):
    sequences = {name: {"c": random_bases(RANDOM, 30_000)} for name in ("one", "two")}
    stored = store(tmp_path, sequences, block(sequences, ("one", "c", 0, 20_000), ("two", "c", 5, 20_000)))
    owned = np.array([(0, 0, 9000, 9500), (0, 0, 9600, 10_000), (0, 0, 25_000, 26_000)], OWNED)
    region = stored.load(RegionPlan(0, owned, 500))
    assert region.alignment.bases.shape[1] <= 3072
    for _, _, position, at in loaded_bases(region):  # some of them twice
        column = region.alignment.column[at]
        assert column == -1 if position >= 20_000 else region.alignment.clade_column[column] == 2 * position
        assert column == -1 or "ACGT"[region.alignment.bases[1, column]] == sequences["two"]["c"][position + 5]
    assert stored.load(RegionPlan(0, owned[2:], 500)).alignment is None


def test_segments_are_padded_and_keep_their_masking(tmp_path):
    (region,) = store(tmp_path, {"one": {"a": "ACgt", "b": "tN"}, "two": {"a": "G"}}).regions()
    assert decode(region.sequence) == ("N" * PADDING).join(["", "ACgt", "tN", "G", ""])
    assert region.segments["offset"].tolist() == [PADDING, 2 * PADDING + 4, 3 * PADDING + 6]


def naive_flank(outward, least, stops):
    ends = []
    for frame in range(3):
        for strand in str, reverse:
            codons = ((at + 3, strand(outward[at : at + 3])) for at in range(frame, len(outward) - 2, 3))
            ends.append(next((end for end, codon in codons if codon in stops or "N" in codon), len(outward)))
    return min(max(least, max(ends) + SIGNAL_CONTEXT), len(outward))


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([(1, ("TAA", "TAG", "TGA")), (6, ("TGA",))]))
def test_flanks_reach_past_every_open_frame(tmp_path_factory, seed, table):
    random = np.random.default_rng(seed)
    at, unknown = random.choice([0.03, 0.08, 0.25]), random.choice([0, 0.0005])
    bases = "".join(random.choice(list("ATCGN"), 12_000, p=[at, at, 0.5 - at, 0.5 - at - unknown, unknown]))
    start, end = sorted(random.choice(len(bases), 2, replace=False))
    stored = store(tmp_path_factory.mktemp("flank"), {"one": {"c": bases}})
    plan = RegionPlan(0, np.array([(0, 0, start, end)], OWNED), 300)
    (segment,) = load_region(plan, stored.genomes, None, genetic_code(table[0])).segments
    assert segment["start"] == start - naive_flank(reverse(bases[:start]), 300, table[1])
    assert segment["end"] == end + naive_flank(bases[end:], 300, table[1])


@pytest.mark.parametrize("start", [1, 2, 4, 500])
def test_a_plan_without_flanks_still_closes_its_frames(tmp_path, start):
    bases = random_bases(RANDOM, 3000)
    plan = RegionPlan(0, np.array([(0, 0, start, 600)], OWNED), 0)
    (segment,) = store(tmp_path, {"one": {"c": bases}}).load(plan).segments
    assert segment["start"] == start - naive_flank(reverse(bases[:start]), 0, ("TAA", "TAG", "TGA"))


def test_an_endless_open_frame_gets_the_longest_flank(tmp_path):
    stored = store(tmp_path, {"one": {"c": "GCC" * 200_000}})
    (segment,) = stored.load(RegionPlan(0, np.array([(0, 0, 1000, 2000)], OWNED), 300)).segments
    assert (segment["start"], segment["end"]) == (0, 2000 + MAX_FLANK)


def test_the_index_knows_which_genomes_have_a_base_in_a_column(tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "SHARD_RUNS", 1)
    monkeypatch.setattr(index, "LOOKUP_CELLS", 9000)
    clade = simulate_clade(tmp_path, genes=90, inversions=3, contig_breaks=3, block_width=20)
    stored = store(tmp_path, clade.sequences, clade.alignment)
    (region,) = stored.regions()
    chosen = RANDOM.integers(0, stored.index.column_count, 20_000)
    expected = (region.alignment.bases[:, chosen] < UNKNOWN).T
    assert len(stored.index.shards) > 1
    assert (region.alignment.bases[:, chosen] == GAP).any()
    assert (stored.index.genomes_at(region.alignment.clade_column[chosen] // 2) == expected).all()
    assert stored.index.genomes_at(np.empty(0, np.int64)).shape == (0, 4)


def test_aligned_bases_count_each_base_once(tmp_path):
    text = block(SEQUENCES, ("one", "c", 0, 30), ("two", "c", 0, "x" * 20 + "-" * 10))
    text += block(SEQUENCES, ("one", "c", 20, 30), ("three", "c", 0, 30), ("three", "d", 0, 30))
    assert store(tmp_path, SEQUENCES, text).index.aligned_bases.tolist() == [50, 20, 60]
