"""The partition into regions."""

import pickle
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.synteny.plan import CELLS_PER_BASE
from cgp_mpi.synteny.settings import SyntenySettings
from tests.alignments import block, random_bases, store, tangled_alignment
from tests.simulate import simulate_clade


def owners(stored, plans):
    """For each genome and contig, the region of each base. Fails unless each base has exactly one."""
    regions = [[np.full(length, -1) for length in genome.lengths] for genome in stored.genomes]
    for number, plan in enumerate(plans):
        assert plan.number == number
        assert plan.owned.tolist() == sorted(plan.owned.tolist())
        for genome, contig, start, end in plan.owned.tolist():
            assert 0 <= start < end <= len(regions[genome][contig])
            assert (regions[genome][contig][start:end] == -1).all()
            regions[genome][contig][start:end] = number
    assert all((contig >= 0).all() for genome in regions for contig in genome)
    return regions


def sized(region_size, **others):
    return SyntenySettings(region_size=region_size, region_size_per_genome=0, **others)


def random_genomes(**lengths):
    random = np.random.default_rng(0)
    return {name: {"c": random_bases(random, length)} for name, length in lengths.items()}


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.booleans(), st.integers(1000, 30_000), st.integers(1000, 8000), st.integers(300, 3000))
def test_every_base_is_owned_once(tmp_path_factory, seed, aligned, region_size, segment_size, flank_size):
    sequences, blocks = tangled_alignment(seed, 1 + seed % 30)
    stored = store(tmp_path_factory.mktemp("plan"), sequences, *["".join(blocks)] * aligned)
    plans = stored.plans(sized(region_size, segment_size=segment_size, flank_size=flank_size))
    owners(stored, plans)
    assert all((plan.owned["end"] - plan.owned["start"]).max() <= segment_size for plan in plans)
    assert all(plan.cost > plan.bases for plan in plans)
    assert aligned or max(plan.bases for plan in plans) <= 1.25 * region_size


def test_many_small_contigs_share_regions(tmp_path):
    stored = store(tmp_path, {"one": {f"c{number}": "ACGTTA" * 50 for number in range(50_000)}})
    plans = stored.plans()
    assert len(plans) == 8
    assert sum(len(plan.owned) for plan in plans) == 50_000


@pytest.mark.parametrize("subset", [slice(None), slice(1, None), slice(None, None, -1)])
def test_orthologs_share_a_region_whichever_genome_is_the_reference(tmp_path, subset):
    clade = simulate_clade(tmp_path, genomes=5, genes=120, inversions=10, contig_breaks=8, duplications=2)
    stored = store(tmp_path, {name: clade.sequences[name] for name in clade.names[subset]}, clade.alignment)
    plans = stored.plans(sized(250_000))
    regions, by_gene = owners(stored, plans), defaultdict(set)
    for genome, name in enumerate(stored.names):
        for transcript in clade.transcripts[name]:
            if not transcript.gene.endswith("copy"):
                contig = stored.genomes[genome].number_of(transcript.contig)
                by_gene[transcript.gene].add(regions[genome][contig][transcript.cds[0][0]])
    assert len(plans) >= 4
    assert max(plan.bases for plan in plans) <= 1.05 * 250_000
    assert np.mean([len(found) == 1 for found in by_gene.values()]) > 0.92


@pytest.mark.parametrize(("size", "moves"), [(500, False), (20_000, True)])
def test_only_a_long_transposition_is_cut_out(tmp_path, size, moves):
    sequences = random_genomes(one=400_000, two=400_000)
    pairs = [(0, 0, 50_000), (380_000, 50_000, size), (50_000, 50_000 + size, 330_000)]
    text = "".join(block(sequences, ("one", "c", one, length), ("two", "c", two, length)) for one, two, length in pairs)
    stored = store(tmp_path, sequences, text)
    (one,), (two,) = owners(stored, stored.plans(sized(220_000)))
    assert one[380_000 + size // 2] != one[40_000] == two[40_000]
    assert two[50_000 + size // 2] == one[380_000 + size // 2 if moves else 40_000]


def test_a_huge_block_is_cut(tmp_path):
    sequences = random_genomes(one=600_000, two=600_000)
    stored = store(tmp_path, sequences, block(sequences, ("one", "c", 0, 600_000), ("two", "c", 0, 600_000, "-")))
    plans = stored.plans(sized(200_000))
    (one,), (two,) = owners(stored, plans)
    assert (one == two[::-1]).all()
    assert max(stored.load(plan).alignment.bases.shape[1] for plan in plans) < 110_000


def test_long_unaligned_stretches_do_not_part_homologs(tmp_path):
    sequences = random_genomes(one=60_000, two=500_000)
    text = block(sequences, ("one", "c", 0, 30_000), ("two", "c", 100_000, 30_000))
    text += block(sequences, ("one", "c", 30_000, 30_000), ("two", "c", 400_000, 30_000))
    stored = store(tmp_path, sequences, text)
    (one,), (two,) = owners(stored, stored.plans(sized(150_000)))
    assert (one == np.append(two[100_000:130_000], two[400_000:430_000])).all()


def test_sparse_alignments_of_many_genomes_are_capped_by_cells(tmp_path):
    sequences = random_genomes(one=200_000, two=200_000, **{f"small{number}": 10 for number in range(38)})
    text = block(sequences, ("one", "c", 0, 200_000), ("two", "c", 0, 200_000))
    stored = store(tmp_path, sequences, text + block(sequences, *((name, "c", 0, 10) for name in sequences)))
    cells = [region.alignment.bases.size for region in stored.regions(sized(500_000))]
    assert max(cells) < 1.2 * 500_000 * CELLS_PER_BASE


def test_regions_grow_with_very_many_genomes(tmp_path):
    clade = simulate_clade(tmp_path, genomes=200, genes=8)
    stored = store(tmp_path, clade.sequences, clade.alignment)
    (region,) = stored.regions(SyntenySettings(region_size=100_000))
    assert region.alignment.bases.shape[0] == len(region.segments) == 200


def test_a_plan_is_small_and_describes_itself(tmp_path):
    stored = store(tmp_path, {"one": {"a": "A" * 5000, "b": "C" * 20, "c": "G" * 30}, "two": {"d": "T" * 40}})
    (plan,) = stored.plans()
    assert len(pickle.dumps(plan)) < 1000
    description = "region 0 (5,090 bases: one a:1-5000, two d:1-40, one c:1-30, 1 more)"
    assert plan.describe(stored.names, stored.genomes) == description
