"""Liftover on a simulated clade with inversions, contig breaks and duplications, whose genes are all known."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from benchmarks.kills import export
from benchmarks.liftover import compare
from tests.launchers import execute, mpich
from tests.liftover.edited import run, write_gff3
from tests.simulate import simulate_clade

TINY_REGIONS = {"region_size": 4000, "region_size_per_genome": 0, "segment_size": 1000, "flank_size": 300}


@pytest.fixture(scope="module")
def clade(tmp_path_factory):
    """The source is not the alignment's reference."""
    folder, config = tmp_path_factory.mktemp("clade"), {"annotations": {"species2": "trusted.gff3"}}
    clade = simulate_clade(folder, 4, 12, seed=1, inversions=3, contig_breaks=2, duplications=2, config=config)
    write_gff3(folder / "trusted.gff3", [each for each in clade.transcripts["species2"] if ".copy" not in each.gene])
    return clade


@pytest.fixture(scope="module")
def result(clade):
    return run(clade.config)


def structures(genes):
    return sorted(
        (
            each.contig,
            each.strand,
            each.cds,
            gene.source.partition(":")[2] or each.gene,
            gene.trusted or gene.lift_status,
        )
        for gene in genes
        for each in gene.transcripts
        if gene.trusted or gene.source
    )


def truth(clade, genome, is_trusted=lambda transcript: False):
    return sorted(
        (each.contig, each.strand, each.cds, each.gene.removesuffix(".copy"), is_trusted(each) or "identical")
        for each in clade.transcripts[genome]
    )


def test_every_copy_in_every_genome_gets_its_gene(clade, result):
    for genome in "species1", "species3", "species4":
        assert structures(result.genes[genome]) == truth(clade, genome)
    assert structures(result.genes["species2"]) == truth(clade, "species2", lambda each: ".copy" not in each.gene)


def test_regions_smaller_than_a_gene_change_nothing(clade, result):
    cut = run(clade.config, settings=TINY_REGIONS)
    assert all(structures(cut.genes[genome]) == structures(result.genes[genome]) for genome in clade.names)


def test_ranks_change_nothing(clade, result, tmp_path):
    process = execute(*mpich(3), "cgp-mpi", clade.config, "--output", tmp_path / "results.h5")
    assert process.returncode == 0, process.stderr
    assert export(tmp_path / "results.h5") == result.gff


def test_a_trusted_gene_is_in_the_ortholog_group_of_its_lifts(result):
    text = b"".join(result.gff.values()).decode()
    trusted = dict(re.findall(r"ID=([^;]+);ortholog_group=(\w+);trusted=true", text))
    lifted = re.findall(r"ortholog_group=(\w+);source_gene=species2:([^;]+)", text)
    assert len(set(trusted.values())) == 12 and len(lifted) == text.count("source_gene=")
    assert all(trusted[source] == group for group, source in lifted)


def test_sources_combine(clade):
    """Two genomes each have two thirds of the genes; the third that both have comes out once."""
    known = {"species1": range(1, 9), "species3": range(5, 13)}
    for genome, numbers in known.items():
        genes = {f"gene{number}" for number in numbers}
        write_gff3(clade.folder / f"{genome}.gff3", [each for each in clade.transcripts[genome] if each.gene in genes])
    result = run(clade.config, annotations={genome: f"{genome}.gff3" for genome in known})
    assert structures(result.genes["species4"]) == truth(clade, "species4")
    assert structures(result.genes["species1"]) == truth(clade, "species1", lambda each: int(each.gene[4:]) < 9)
    assert result.rows("species1", "species3:gene6") == [("merged", "same gene as trusted gene gene6")]
    assert {status for genome in known for status, _ in result.rows("species4", f"{genome}:gene6")} == {
        "identical",
        "merged",
    }


def test_one_genome_keeps_its_genes_and_gains_the_others(tmp_path):
    clade = simulate_clade(tmp_path, 1, 6, config={"annotations": {"species1": "trusted.gff3"}})
    trusted = [replace(each, gene=f"a%3Bb <{each.gene}>") for each in clade.transcripts["species1"][::2]]
    write_gff3(tmp_path / "trusted.gff3", trusted)
    genes = run(clade.config).genes["species1"]
    assert [gene.trusted for gene in genes] == [True, False] * 3
    assert genes[0].transcripts[0].gene == "a;b <gene1>"


def test_the_benchmark_finds_the_simulated_genes_expected(tmp_path):
    clade = simulate_clade(
        tmp_path, 2, 8, seed=2, depth=0.02, inversions=3, config={"annotations": {"species1": "species1.gtf"}}
    )
    run(clade.config)
    with (tmp_path / "cds.gtf").open("w") as file:
        for each in clade.transcripts["species1"]:
            fields = f'.\t{"-+"[each.strand > 0]}\t.\tgene_id "{each.gene}"; transcript_id "{each.name}";\n'
            file.writelines(f"chr1\t.\tCDS\t{start + 1}\t{end}\t{fields}" for start, end in each.cds)
    counts = compare(clade.fastas, clade.alignment, "species1", tmp_path / "cds.gtf", tmp_path / "run0")["species2"]
    assert 6 <= counts["expected"] == counts["named"]


@pytest.mark.skipif(not shutil.which("gt"), reason="needs genometools")
def test_the_gff3_is_valid(result):
    for text in result.gff.values():
        subprocess.run(["gt", "gff3validator"], input=text, check=True, capture_output=True)
