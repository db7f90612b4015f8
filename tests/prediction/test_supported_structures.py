"""Whole runs on simulated sequence: what junction reads show survives pruning and reaches the result."""

from itertools import pairwise

import pytest
import yaml

from cgp_mpi.config.load import load_config
from cgp_mpi.parallel.pool import SerialPool
from cgp_mpi.pipeline.annotate import annotate
from cgp_mpi.results.reader import Results
from tests.crf.naive import turned
from tests.launchers import execute, mpich
from tests.prediction.running import structures
from tests.simulate import simulate_clade

FLANK = 300  # bases kept around each gene


@pytest.fixture(scope="module")
def loci(tmp_path_factory):
    """Text and CDS of genes with three or more exons, each turned to the forward strand."""
    clade = simulate_clade(tmp_path_factory.mktemp("loci"), genomes=2, genes=40, seed=3)
    found = []
    for each in clade.transcripts[clade.names[0]]:
        low, high = each.cds[0][0] - FLANK, each.cds[-1][1] + FLANK
        if len(each.cds) >= 3 and low >= 0:
            text, cds = clade.sequences[clade.names[0]][each.contig][low:high], shifted(each.cds, -low)
            found.append((text, cds) if each.strand > 0 else mirrored(text, cds))
    return found


def shifted(cds, by):
    return [(start + by, end + by) for start, end in cds]


def mirrored(text, cds):
    return turned(text), [(len(text) - end, len(text) - start) for start, end in reversed(cds)]


def run(folder, texts, expressed, **config):
    """The predicted structures, given the reads on the introns of each (contig, strand, CDS)."""
    (folder / "genome.fa").write_text("".join(f">{name}\n{text}\n" for name, text in texts.items()))
    lines = [
        f"{contig}\treads\tintron\t{left[1] + 1}\t{right[0]}\t0\t{'+' if strand > 0 else '-'}\t.\tmult={reads};src=E\n"
        for (contig, strand, cds), reads in expressed.items()
        for left, right in pairwise(cds)
    ]
    (folder / "hints.gff").write_text("".join(lines))
    config |= {"genomes": {"one": "genome.fa"}, "evidence": {"one": "hints.gff"}, "model": "fly"}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    annotate(load_config(folder / "config.yaml"), SerialPool())
    with Results(folder / "results.h5") as results:
        return set(structures(each for gene in results.genes("one") for each in gene.transcripts))


def share_found(expected, found):
    return len(found.intersection(expected)) / len(expected)


@pytest.mark.parametrize("guest_strand", [1, -1])
def test_expressed_genes_in_the_introns_of_expressed_genes_are_found(loci, tmp_path, guest_strand):
    texts, hosts, guests = {}, [], []
    for number, ((text, cds), guest) in enumerate(pairwise(loci)):
        inserted, guest_cds = guest if guest_strand > 0 else mirrored(*guest)
        name, cut = f"c{number}", cds[0][1] + 15
        texts[name] = text[:cut] + inserted + text[cut:]
        hosts.append((name, 1, (cds[0], *shifted(cds[1:], len(inserted)))))
        guests.append((name, guest_strand, tuple(shifted(guest_cds, cut))))
    found = run(tmp_path, texts, dict.fromkeys(hosts + guests, 30))
    assert share_found(hosts, found) >= 0.6 and share_found(guests, found) >= 0.6


def test_a_minor_isoform_is_reported_though_its_own_exon_looks_non_coding(loci, tmp_path):
    texts, major, minor = {}, [], []
    for number, (text, cds) in enumerate(loci):
        name, (_, donor), (acceptor, _) = f"c{number}", cds[0], cds[1]
        intron, exon = text[donor:acceptor], "AAATTCAAC" * 5
        texts[name] = text[:acceptor] + exon + intron + text[acceptor:]
        rest = shifted(cds[1:], len(exon + intron))
        major.append((name, 1, (cds[0], *rest)))
        minor.append((name, 1, (cds[0], (acceptor, acceptor + len(exon)), *rest)))
    found = run(tmp_path, texts, dict.fromkeys(major, 60) | dict.fromkeys(minor, 10), alternatives="few")
    assert share_found(major, found) >= 0.6 and share_found(minor, found) >= 0.6


def test_isoforms_do_not_depend_on_the_number_of_ranks(tmp_path):
    config = {"model": "human", "alternatives": "many", "settings": {"region_size": 20_000}}
    clade = simulate_clade(tmp_path, genomes=3, genes=15, config=config)
    for ranks in (1, 3):
        process = execute(*mpich(ranks), "cgp-mpi", clade.config, "--output", tmp_path / f"{ranks}.h5")
        assert process.returncode == 0, process.stderr
    with Results(tmp_path / "1.h5") as one, Results(tmp_path / "3.h5") as three:
        for name in clade.names:
            assert one.genes(name) == three.genes(name)
        assert one.column("genes", "transcript_count").max() > 1
