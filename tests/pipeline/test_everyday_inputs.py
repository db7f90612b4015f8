"""Inputs as users bring them, through the real commands, and the faults that no output may have."""

import gzip
import re
from itertools import pairwise

import h5py
import numpy as np
import pytest
import yaml
from Bio.Seq import Seq

from cgp_mpi.results.reader import Results
from tests.evidence.samples import gff_line
from tests.launchers import execute, mpich
from tests.results.sample import run_program
from tests.simulate import simulate_clade


def write_config(folder, **keys):
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(keys, sort_keys=False))
    return folder / "config.yaml"


def write_genome(folder, contigs, name="genome"):
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.fa").write_text("".join(f">{contig}\n{bases}\n" for contig, bases in contigs.items()))
    return {name: f"{name}.fa"}


def annotate(config):
    """The log, and the transcripts of each genome."""
    process = execute("cgp-mpi", config)
    assert (process.returncode, process.stdout) == (0, ""), process.stderr
    with Results(config.with_name("results.h5")) as results:
        return process.stderr, [
            [each for gene in results.genes(name) for each in gene.transcripts] for name in results.genomes
        ]


def structures(transcripts):
    return sorted((each.strand, *each.cds) for each in transcripts)


@pytest.fixture(scope="module")
def clade(tmp_path_factory):
    return simulate_clade(tmp_path_factory.mktemp("everyday"), genomes=3, genes=24, seed=8, inversions=2)


@pytest.mark.parametrize("contigs", [{"a": "A"}, {"a": "N" * 50_000, "empty": "", "b": "nn"}], ids=["tiny", "all N"])
def test_a_genome_without_genes_gives_a_whole_result_from_the_default_config(tmp_path, contigs):
    log, genes = annotate(write_config(tmp_path, genomes=write_genome(tmp_path, contigs)))
    assert genes == [[]] and "lower case" not in log and "Warning" not in log
    execute("h5-to-gff", tmp_path / "results.h5", "-o", tmp_path, "--all", check=True)
    assert (tmp_path / "genome.gff3").read_text().startswith("##gff-version 3")
    with h5py.File(tmp_path / "results.h5") as file:
        assert file.attrs["format_version"] >= 1
        assert {len(file[f"convergence/{name}"]) for name in ("iterations", "primal", "dual", "exact")} == {1}


def test_a_clade_saved_in_every_awkward_way_at_once_gives_the_genes_of_the_clean_one(clade, tmp_path):
    names = dict(zip(clade.names, ["L.sativa", "no", "2.10"], strict=True))
    (folder := tmp_path / "my data").mkdir()

    def save(name, text):
        text = re.sub(r"species\d", lambda match: names[match[0]], text).replace("chr", "S1.NODE_cov_9.")
        data = text.replace("\n", "\r\n").encode("utf-8-sig")
        (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)

    for name, contigs in clade.sequences.items():
        save(f"{names[name]}.fa.gz", "".join(f">{key} a contig\n{bases.lower()}\n" for key, bases in contigs.items()))
    header, *blocks = re.split(r"(?m)^(?=a\b)", clade.alignment.read_text())
    save("second.maf.gz", header + "".join(blocks[: len(blocks) * 2 // 3][::-1]))
    save("first.maf", header + re.sub(" +", "\t", "".join(blocks[len(blocks) // 3 :])))
    save("tree.nwk", f"[a comment]{clade.newick.removesuffix(';')}")
    genomes = "".join(f"  {name}: {name}.fa.gz\n" for name in names.values())
    save("config.yaml", f"genomes:\n{genomes}alignment: '*.maf*'\ntree: tree.nwk\nmodel: fly\n")

    log, awkward = annotate(folder / "config.yaml")
    paths = {name: str(path) for name, path in clade.fastas.items()}
    config = write_config(tmp_path, genomes=paths, alignment=str(clade.alignment), tree=str(clade.tree), model="fly")
    clean = annotate(config)[1]
    assert all(clean) and list(map(structures, awkward)) == list(map(structures, clean))
    assert log.count("lower case") == 1


def test_masked_exons_survive_where_rna_supports_them(clade, tmp_path):
    ((contig, bases),) = clade.sequences[clade.names[0]].items()
    truth = [each for each in clade.transcripts[clade.names[0]] if len(each.cds) > 2]
    hints = ""
    for each in truth:
        for start, end in each.cds[1:-1]:
            bases = bases[:start] + bases[start:end].lower() + bases[end:]
        parts = [("ep", span) for span in each.cds] + [("intron", span) for span in each.introns]
        hints += "".join(gff_line(kind, *span, "src=E;mult=30", contig=contig) for kind, span in parts)
    (tmp_path / "hints.gff").write_text(hints)
    genomes = write_genome(tmp_path, {contig: bases})
    (found,) = annotate(write_config(tmp_path, genomes=genomes, evidence={"genome": "hints.gff"}, model="fly"))[1]
    masked = {span for each in truth for span in each.cds[1:-1]}
    assert len(masked) > 10 and masked <= {span for each in found for span in each.cds}


@pytest.mark.parametrize("table", [1, 2, 6])
def test_genes_of_a_broken_assembly_are_well_formed_in_any_genetic_code(clade, tmp_path, table):
    (bases,) = clade.sequences[clade.names[0]].values()
    for gap in np.random.default_rng(0).integers(0, len(bases) - 100, 12):
        bases = bases[:gap] + "N" * 100 + bases[gap + 100 :]
    contigs = {f"c{start}": bases[start : start + 7001] for start in range(0, len(bases), 7001)}
    settings = {"region_size": 10_000, "region_size_per_genome": 0}
    keys = {"model": "fly", "genetic_code": table, "alternatives": "many", "settings": settings}
    (found,) = annotate(write_config(tmp_path, genomes=write_genome(tmp_path, contigs), **keys))[1]
    assert len({(each.contig, each.strand, *each.cds) for each in found}) == len(found) > 15
    assert not all(each.has_start and each.has_stop for each in found)
    for each in found:
        cds = Seq("".join(contigs[each.contig][start:end] for start, end in each.cds))
        cds = (cds if each.strand > 0 else cds.reverse_complement())[each.phase :]
        protein = cds[: len(cds) // 3 * 3].translate(table)
        assert "*" not in protein[:-1] and protein.endswith("*") == each.has_stop
        assert cds.startswith("ATG") or not each.has_start
        assert all(right[0] - left[1] >= 20 for left, right in pairwise(each.cds))
        assert "N" * 100 not in contigs[each.contig][each.cds[0][0] : each.cds[-1][1]]
    execute("h5-to-gff", tmp_path / "results.h5", "-o", tmp_path, check=True)
    assert not run_program("gt", "gff3validator", tmp_path / "genome.gff3").stderr


def test_scraps_too_short_for_a_gene_are_not_sampled_one_by_one_to_adapt_the_model(clade, tmp_path):
    (bases,) = clade.sequences[clade.names[0]].values()
    scraps = {f"c{start}": bases[start : start + 300] for start in range(0, 40_000, 100)}
    annotate(write_config(tmp_path, genomes=write_genome(tmp_path, scraps)))
    with Results(tmp_path / "results.h5") as results:
        assert len(results.column("tasks", "seconds")) < len(scraps) / 10


def test_evidence_annotations_isoforms_and_advice_together_give_the_same_files_on_two_ranks(clade, tmp_path):
    source, judged, expressed = clade.names
    introns = [(each.contig, span) for each in clade.transcripts[expressed] for span in each.introns]
    hints = "".join(gff_line("intron", *span, "src=E;mult=9", contig=contig) for contig, span in introns)
    (tmp_path / "hints.gff").write_text(hints)
    config = write_config(
        tmp_path,
        genomes=str(clade.folder / "*.fa"),
        alignment=str(clade.alignment),
        evidence={expressed: "hints.gff"},
        annotations={source: str(clade.annotations[source])},
        advise={judged: str(clade.annotations[judged])},
        alternatives="medium",
        settings={"region_size": 40_000, "region_size_per_genome": 0},
    )
    exports = []
    for ranks in (1, 2):
        results, folder = tmp_path / f"{ranks}.h5", tmp_path / str(ranks)
        execute(*mpich(ranks), "cgp-mpi", config, "--output", results, check=True)
        execute("h5-to-gff", results, "-o", folder, "--all", check=True)
        exports.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert exports[0] == exports[1]
    with Results(results) as opened:
        for name in clade.names:
            found = structures(each for gene in opened.genes(name) for each in gene.transcripts)
            assert all(each in found for each in structures(clade.transcripts[name]))


def test_two_dozen_genes_on_one_contig_are_enough_for_train(clade, tmp_path):
    name = clade.names[0]
    keys = {"genomes": {name: str(clade.fastas[name])}, "annotations": {name: str(clade.annotations[name])}}
    log = execute("cgp-mpi", "train", write_config(tmp_path, **keys), "-o", tmp_path / "model.h5", check=True).stderr
    assert "Held-out accuracy" in log
