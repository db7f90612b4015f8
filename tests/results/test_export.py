import csv
import re
import sys
from urllib.parse import unquote

import numpy as np
import pysam
import pytest
from Bio.SeqIO.FastaIO import SimpleFastaParser

from cgp_mpi.cli.export import main
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.results.export.gff3 import Gff3, write_indexed
from cgp_mpi.results.reader import Results
from tests.results.sample import run_program, spliced, write_clade, write_sample


def export(sample, folder, *options):
    assert main([str(sample.path), "-o", str(folder), *options]) == 0
    return folder


@pytest.fixture(scope="module")
def exported(sample, tmp_path_factory):
    return export(sample, tmp_path_factory.mktemp("exported"), "--all")


def read_fasta(path):
    with open(path) as file:
        return {title.split()[0]: sequence for title, sequence in SimpleFastaParser(file)}


def lines_of(path, kind=None):
    rows = [line.split("\t") for line in path.read_text().splitlines() if not line.startswith("#")]
    return [row for row in rows if kind in (None, row[2])]


def attributes(row):
    return {key: unquote(value) for key, value in (pair.split("=") for pair in row[8].split(";"))}


def identifiers(path, kind):
    return [attributes(row)["ID"] for row in lines_of(path, kind)]


def read_table(path):
    with open(path, newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


def transcripts_of(sample, genome):
    with Results(sample.path) as results:
        return {transcript.name: transcript for gene in results.genes(genome) for transcript in gene.transcripts}


def test_genometools_accepts_the_gff3(exported):
    done = run_program("gt", "gff3validator", "-typecheck", "so", *exported.glob("*.gff3"), exported / "ant.gff3.gz")
    assert not done.stderr


@pytest.mark.parametrize("suffix", ["gff3", "gtf"])
@pytest.mark.parametrize("genome", ["ant", "bee"])
def test_gffread_translates_to_our_proteins(sample, exported, tmp_path, genome, suffix):
    command = "gffread", exported / f"{genome}.{suffix}", "-g", sample.fasta(genome)
    run_program(*command, "-y", tmp_path / "all.fa")
    assert read_fasta(tmp_path / "all.fa") == read_fasta(exported / f"{genome}.proteins.fa")
    run_program(*command, "-J", "-x", tmp_path / "complete.fa")
    ours, transcripts = read_fasta(exported / f"{genome}.cds.fa"), transcripts_of(sample, genome)
    complete = {name: ours[name] for name, t in transcripts.items() if t.has_start and t.has_stop}
    assert {name: cds.upper() for name, cds in read_fasta(tmp_path / "complete.fa").items()} == complete


def test_every_phase_points_at_a_codon(sample, exported):
    for genome in sample.genes:
        transcripts = transcripts_of(sample, genome)
        for row in lines_of(exported / f"{genome}.gff3", "CDS"):
            transcript = transcripts[attributes(row)["Parent"]]
            bases = [base for span in transcript.cds for base in range(*span)][:: transcript.strand]
            first = int(row[3] if row[6] == "+" else row[4]) - 1
            assert (bases.index(first) + int(row[7])) % 3 == transcript.phase


def test_utrs_and_cds_tile_the_exons(sample, exported):
    for genome in "ant", "bee":
        name, transcript = next((name, t) for name, t in transcripts_of(sample, genome).items() if t.exons)
        rows = [row for row in lines_of(exported / f"{genome}.gff3") if row[8] == f"Parent={name}"]
        parts = sorted(
            (base, row[2]) for row in rows if row[2] != "exon" for base in range(int(row[3]) - 1, int(row[4]))
        )
        assert [base for base, _ in parts] == [base for span in transcript.exons for base in range(*span)]
        assert [kind for _, kind in parts][:: transcript.strand] == (
            ["five_prime_UTR"] * 50 + ["CDS"] * transcript.cds_length + ["three_prime_UTR"] * 20
        )


def test_scores_and_flags_describe_the_genes(sample, exported):
    genes, rows = sample.genes["bee"], lines_of(exported / "bee.gff3")
    transcripts = [transcript for gene in genes for transcript in gene.transcripts]
    for kind, posteriors in [
        ("gene", [gene.posterior for gene in genes]),
        ("mRNA", [transcript.posterior for transcript in transcripts]),
        ("CDS", [posterior for transcript in transcripts for posterior in transcript.cds_posteriors]),
    ]:
        assert [float(row[5]) for row in rows if row[2] == kind] == posteriors
    flags = [attributes(row) for row in rows if row[2] == "gene"]
    assert flags[1] == {"ID": "bee.g2", "ortholog_group": "OG2", "source_gene": "ant:G", "lift_status": "identical"}
    assert ["partial" in each for each in flags[:6]] == [False] * 3 + [True] * 3
    missing = [attributes(row).get("missing") for row in rows if row[2] == "mRNA"]
    assert missing[3:7] == [None, "start_codon", "stop_codon", "start_codon,stop_codon"]


def test_gtf_has_only_lines_with_both_identifiers_and_real_codons(sample, exported):
    rows, codons = lines_of(exported / "ant.gtf"), {}
    for row in rows:
        name = re.fullmatch(r'gene_id "[^"]+"; transcript_id "([^"]+)";', row[8])[1]
        assert row[2] not in ("gene", "transcript")
        codons.setdefault((name, row[2]), []).append((int(row[3]) - 1, int(row[4])))
    for name, t in transcripts_of(sample, "ant").items():
        sequence = sample.sequences["ant"][t.contig]
        assert spliced(sequence, codons.get((name, "start_codon"), []), t.strand) == "ATG" * t.has_start
        assert spliced(sequence, codons.get((name, "stop_codon"), []), t.strand) == "TAA" * t.has_stop


def test_stringtie_reads_the_gtf(sample, exported):
    merged = run_program("stringtie", "--merge", "-G", exported / "ant.gtf", exported / "ant.gtf").stdout
    assert set(re.findall(r'transcript_id "([^"]+)"', merged)) == set(transcripts_of(sample, "ant"))


@pytest.mark.parametrize("suffix", ["gff3", "gtf"])
def test_exports_can_be_given_back_as_annotations(sample, exported, suffix):
    read = {t.name: t for t in read_annotation(exported / f"bee.{suffix}").transcripts}
    for name, t in transcripts_of(sample, "bee").items():
        if t.has_start and t.has_stop:
            assert (read[name].gene, read[name].cds, read[name].exons) == (t.gene, t.cds, t.exons)


def test_the_index_finds_what_overlaps(exported):
    rows = lines_of(exported / "ant.gff3")
    expected = [row for row in rows if row[0] == "chr2" and int(row[3]) <= 2000 and int(row[4]) > 1000]
    with pysam.TabixFile(str(exported / "ant.gff3.gz")) as file:
        assert sorted(line.split("\t") for line in file.fetch("chr2", 1000, 2000)) == sorted(expected) != []


def test_a_contig_over_512_mb_gets_a_csi_index(tmp_path):
    line = "c\t.\tgene\t3000000001\t3000000900\t.\t+\t.\tID=far"
    gff3 = Gff3("##gff-version 3\n", [f"{line}\n"], np.array([0]), np.array([3_000_000_000]))
    write_indexed(gff3, tmp_path / "a.gff3.gz", 4_000_000_000)
    assert run_program("tabix", tmp_path / "a.gff3.gz", "c:3000000100-3000000200").stdout == f"{line}\n"


def test_tables_list_groups_events_and_lifts(sample, exported):
    orthologs = read_table(exported / "orthologs.tsv")
    assert orthologs[0] == ["ortholog_group", "ant", "bee", "fly", "moth"]
    assert orthologs[2] == ["OG2", "G", "bee.g2", "fly.g2", "moth.g2"]
    start, end = sample.genes["ant"][0].transcripts[0].cds[2]
    assert read_table(exported / "gain_loss.tsv")[1:] == [
        ["loss", "bee", "yes", "OG1", "ant", "ant.g1.t1", "chr1", str(start + 1), str(end), "+"]
    ]
    assert read_table(exported / "liftover.tsv")[1:] == [
        ["bee", "ant:G", "identical", "bee.g2", ""],
        ["fly", "ant:G", "broken", "", "stop codon inside"],
    ]


def test_odd_names_stay_text(tmp_path):
    name, contigs = 'a;b=c,d%41&"é" x\ty', ("#1;x=%2C", "S1.é|2:3")
    odd = write_clade(tmp_path, ("../up", "my genome", "1"), contigs, trusted=name, loci=4)
    folder = export(odd, tmp_path / "out", "--all")
    assert sorted(path.name for path in folder.glob("*.gff3")) == [".._up.gff3", "1.gff3", "my genome.gff3"]
    assert identifiers(folder / ".._up.gff3", "gene")[1] == name
    assert {unquote(row[0]) for row in lines_of(folder / "1.gff3")} == set(contigs)
    assert attributes(lines_of(folder / "my genome.gff3", "gene")[1])["source_gene"] == f"../up:{name}"
    assert len(read_fasta(folder / ".._up.proteins.fa")) == 5
    assert {len(row) for row in read_table(folder / "orthologs.tsv")} == {4}
    run_program("gt", "gff3validator", *folder.glob("*.gff3"))


def test_a_result_without_genes_exports(tmp_path):
    empty = write_sample(tmp_path, {"a": {"c": "NNNN"}}, {"a": []})
    assert (export(empty, tmp_path / "out", "--all") / "a.gff3").read_text() == "##gff-version 3\n"


def test_one_per_gene_keeps_the_representative(sample, tmp_path):
    folder = export(sample, tmp_path, "--genome", "bee", "--one-per-gene", "--proteins")
    assert sorted(path.name for path in folder.iterdir()) == ["bee.gff3", "bee.proteins.fa"]
    proteins = [sample.protein("bee", gene.transcripts[0]) for gene in sample.genes["bee"]]
    assert list(read_fasta(folder / "bee.proteins.fa").values()) == proteins


def test_the_posterior_filter_keeps_trusted_genes(sample, tmp_path):
    path = export(sample, tmp_path, "--min-posterior", "0.875") / "ant.gff3"
    expected = [name for name, t in transcripts_of(sample, "ant").items() if t.posterior >= 0.875 or t.gene == "G"]
    assert identifiers(path, "mRNA") == expected
    run_program("gt", "gff3validator", path)


def test_an_interval_keeps_whole_overlapping_genes(sample, exported, tmp_path):
    first, _, third = lines_of(exported / "ant.gff3", "gene")[:3]
    for shift, expected in (0, ["ant.g1", "G", "ant.g2"]), (1, ["G"]):
        interval = f"chr1:{int(first[4]) + shift}-{int(third[3]) - shift:,}"
        assert identifiers(export(sample, tmp_path, "--interval", interval) / "ant.gff3", "gene") == expected
    assert len(lines_of(export(sample, tmp_path, "--interval", "chr2") / "ant.gff3", "gene")) == 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--genome", "Bee"], "did you mean 'bee'"),
        (["--interval", "Chr1:1-5"], "did you mean 'chr1'"),
        (["--interval", "chr1:five"], "CONTIG:FIRST-LAST"),
        (["--interval", "chr1:9-5"], "ends before"),
        (["--min-posterior", "50"], "between 0 and 1"),
    ],
)
def test_bad_filters_are_refused_before_anything_is_written(sample, tmp_path, capsys, options, message):
    assert main([str(sample.path), "-o", str(tmp_path / "out"), *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_exporting_does_not_import_numba(sample, tmp_path):
    script = "import sys; from cgp_mpi.cli.export import main; assert main() == 0 and 'numba' not in sys.modules"
    run_program(sys.executable, "-c", script, sample.path, "-o", tmp_path, "--all")


@pytest.mark.parametrize("output", ["notes.txt", "notes.txt/out"])
def test_a_file_in_the_place_of_the_folder_is_refused(sample, tmp_path, capsys, output):
    (tmp_path / "notes.txt").write_text("kept")
    assert main([str(sample.path), "-o", str(tmp_path / output)]) == 2
    assert "a file is in the way" in capsys.readouterr().err
