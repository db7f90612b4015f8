"""Two genes, one on each strand, written as each producer writes them."""

import gzip
import random
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from Bio.Seq import Seq
from hypothesis import given, settings

from cgp_mpi.core.dna import genetic_code
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.annotation import read_annotation, read_annotations
from cgp_mpi.formats.fasta import index_genome
from cgp_mpi.formats.gff import find_attribute, parse_attributes
from tests.formats.mutation import damaged

INTRON = "GT" + "C" * 26 + "AG"
HALF = "C" * 20 + "ATGGCCA" + INTRON + "AGGCCT" + INTRON + "AA" + "C" * 25  # the stop codon is spliced
SEQUENCE = HALF + str(Seq(HALF).reverse_complement())
PARTS = {  # of the forward gene, as GFF counts
    "gene": [(11, 105)],
    "exon": [(11, 27), (58, 63), (94, 105)],
    "cds": [(21, 27), (58, 63), (94, 95)],
    "stopless": [(21, 27), (58, 62)],
    "stop": [(63, 63), (94, 95)],
    "utr5": [(11, 20)],
    "utr3": [(96, 105)],
}
CODE = genetic_code(1)


def spans(part, strand):
    return PARTS[part] if strand == "+" else [(241 - last, 241 - first) for first, last in PARTS[part]]


def expected(part):
    return [sorted((first - 1, last) for first, last in spans(part, strand)) for strand in "+-"]


def line(kind, first, last, attributes, strand="+", phase=".", contig="c1"):
    return "\t".join(map(str, [contig, "x", kind, first, last, ".", strand, phase, attributes])) + "\n"


def gff(*rows):
    """Each row is a feature type, a part and attributes in which @ stands for the gene's number."""
    text = ""
    for number, strand in enumerate("+-", 1):
        for kind, part, attributes in rows:
            for (first, last), phase in zip(spans(part, strand), "022" if kind == "CDS" else "...", strict=False):
                text += line(kind, first, last, attributes.replace("@", str(number)), strand, phase)
    return text


def genbank(locus="c1", first=1):
    def location(part, strand):
        pairs = ",\n                     ".join(
            f"{a - first + 1}..{b - first + 1}" for a, b in sorted(spans(part, strand))
        )
        return f"join({pairs})" if strand == "+" else f"complement(join({pairs}))"

    bases = SEQUENCE[first - 1 :].lower()
    text = f"LOCUS       {locus}   {len(bases)} bp  DNA\nFEATURES             Location/Qualifiers\n"
    for number, strand in enumerate("+-", 1):
        text += f'     mRNA            {location("exon", strand)}\n{"":21}/gene="g{number}"\n'
        text += f'     CDS             {location("cds", strand)}\n{"":21}/gene="g{number}"\n'
        text += f'{"":21}/protein_id="t{number}"\n'
    rows = "".join(f"{i + 1:>9} {bases[i : i + 60]}\n" for i in range(0, len(bases), 60))
    return f"{text}BASE COUNT     1 a   1 c  1 g   1 t\nORIGIN\n{rows}//\n"


GTF = 'gene_id "g@"; transcript_id "t@";'
CDS_ONLY = gff(("CDS", "cds", GTF))
GFF3 = gff(
    ("gene", "gene", "ID=g@;Note=a%3Bb, 5' end"),
    ("mRNA", "gene", "ID=t@;Parent=g@"),
    ("exon", "exon", "Parent=t@;transcript_id=NM_@"),
    ("CDS", "cds", "ID=cds@;Parent=t@"),
)
ENSEMBL_GTF = gff(
    ("gene", "gene", 'gene_id "g@"; transcript_id "";'),
    ("exon", "exon", f'note "x; y"; orig_transcript_id "z"; {GTF}'),
    ("CDS", "stopless", GTF),
    ("stop_codon", "stop", GTF),
)
WITH_UTRS = {
    "NCBI GFF3": "##gff-version 3\n#!processor x\n" + GFF3 + "###\n",
    "Ensembl GTF": ENSEMBL_GTF,
    "FlyBase GFF3": GFF3 + line("match", 9, -1, "ID=m") + "##FASTA\n>c1\nACGT\n",
    "FlyBase GTF": gff(
        ("5UTR", "utr5", GTF), ("CDS", "stopless", GTF), ("stop_codon", "stop", GTF), ("3UTR", "utr3", GTF)
    ),
    "UCSC GTF": "track name=genes\n" + ENSEMBL_GTF,
    "no stop lines": gff(("exon", "exon", GTF), ("CDS", "stopless", GTF)),
    "TAIR": gff(("protein", "gene", "ID=p@")) + GFF3.replace("cds1;Parent=t1", "cds1;Parent=t1,p1;"),
    "repeated lines": GFF3 + GFF3,
    "spaces": GFF3.replace("\t", "  "),
    "spreadsheet": re.sub(r'[^\t\n]*"[^\t\n]*', lambda cell: '"' + cell[0].replace('"', '""') + '"', ENSEMBL_GTF),
    "Windows": "\ufeff" + GFF3.replace("\n", "\r\n") + "\t\t\r\n",
    "GenBank": genbank(),
    "GenBank excerpt": genbank("c1_6-240", 6),
}
WITHOUT_UTRS = {
    "CDS only": CDS_ONLY,
    "BRAKER": gff(("gene", "gene", "g@"), ("transcript", "gene", "t@"), ("CDS", "cds", GTF), ("exon", "cds", GTF)),
    "AUGUSTUS": gff(("CDS", "stopless", GTF), ("stop_codon", "stop", GTF)) + "# protein sequence = [MAKA]\n",
    "JGI": gff(("CDS", "cds", 'name "t@_#_1"; proteinId @; exonNumber 1'), ("stop_codon", "stop", 'name "t@_#_1"')),
    "h5-to-gff": gff(("mRNA", "gene", "ID=a.g@.t1;Parent=a.g@"), ("CDS", "cds", "Parent=a.g@.t1")),
    "shared ID": gff(("CDS", "cds", "ID=t@")),
    "GFF2": gff(("CDS", "cds", "t@")),
    "NCBI without mRNAs": gff(("CDS", "cds", 'gene_id "g@"; transcript_id "unknown_transcript_1";')),
    "exons contradict": gff(("exon", "gene", GTF), ("CDS", "cds", GTF)),
}


@pytest.fixture
def read(tmp_path):
    def read(text, sequence=SEQUENCE, code=CODE):
        (tmp_path / "genes").write_bytes(text.encode() if isinstance(text, str) else text)
        (tmp_path / "g.fa").write_text(f">c1\n{sequence}\n")
        return read_annotation(tmp_path / "genes", sequence and index_genome(tmp_path / "g.fa", tmp_path), code)

    return read


@pytest.mark.parametrize("dialect", WITH_UTRS)
def test_dialects_with_utrs_give_the_same_genes(read, dialect):
    transcripts, skipped, *_ = read(WITH_UTRS[dialect])
    assert [(each.name, each.gene, each.strand) for each in transcripts] == [("t1", "g1", 1), ("t2", "g2", -1)]
    assert [each.cds for each in transcripts] == expected("cds")
    assert [each.exons for each in transcripts] == expected("exon")
    assert not skipped


@pytest.mark.parametrize("sequence", [SEQUENCE, SEQUENCE.lower(), None], ids=["genome", "masked", "no genome"])
@pytest.mark.parametrize("dialect", WITHOUT_UTRS)
def test_dialects_without_utrs_give_the_same_genes(read, dialect, sequence):
    transcripts = read(gzip.compress(WITHOUT_UTRS[dialect].encode()), sequence).transcripts
    assert [(each.cds, each.exons) for each in transcripts] == [(cds, []) for cds in expected("cds")]
    assert len({each.gene for each in transcripts}) == 2


def test_line_order_does_not_matter(read):
    lines = GFF3.splitlines(keepends=True)
    random.Random(1).shuffle(lines)
    assert sorted(read("".join(lines)).transcripts, key=lambda each: each.name) == read(GFF3).transcripts


def test_a_stop_codon_is_found_between_the_cds_and_a_bare_utr_line(read):
    text = line("CDS", 1, 6, GTF) + line("3UTR", 10, 14, GTF)
    (transcript,) = read(text, "ATGGCCTAACCCCC").transcripts
    assert (transcript.cds, transcript.exons) == ([(0, 9)], [(0, 14)])


def test_a_line_with_several_parents_belongs_to_each(read):
    text = gff(("mRNA", "gene", "ID=a%2C@;Parent=g@"), ("mRNA", "gene", "ID=b@;Parent=g@"))
    transcripts = read(text + gff(("CDS", "cds", "Parent=a%2C@,b@"))).transcripts
    assert [(each.name, each.gene) for each in transcripts] == [
        ("a,1", "g1"),
        ("b1", "g1"),
        ("a,2", "g2"),
        ("b2", "g2"),
    ]


def test_overlapping_proteins_of_one_parent_are_isoforms(read):
    parts = [("p1", 1, 6), ("p1", 37, 39), ("p2", 4, 6), ("p2", 37, 39)]
    text = "".join(line("CDS", first, last, f"ID={name};Parent=g") for name, first, last in parts)
    transcripts = read(text, "ATGATG" + INTRON + "TAA").transcripts
    assert [(each.name, each.gene, each.cds_length) for each in transcripts] == [("p1", "g", 9), ("p2", "g", 6)]


@pytest.mark.parametrize(
    ("reason", "bases", "parts"),
    [
        ("no start codon", "GCCGCCTAA", [(1, 9, "+")]),
        ("no start codon", "AT", [(1, 2, "+")]),
        ("no stop codon", "ATGGCCGCC", [(1, 9, "+")]),
        ("no stop codon", "ATGGCCCTAA", [(1, 7, "+")]),
        ("stop codon inside", "ATGTGAGCCTAA", [(1, 12, "+")]),
        ("unknown bases", "ATGGNCTAA", [(1, 9, "+")]),
        ("frameshift", "ATGGCTAA", [(1, 5, "+"), (5, 8, "+")]),
        ("intron under 20 bases", "ATGGCCCTAA", [(1, 6, "+"), (8, 10, "+")]),
        ("no single strand", "ATGGCCTAA", [(1, 3, "+"), (4, 6, "-"), (7, 9, "+")]),
        ("no single strand", "ATGGCCTAA", [(1, 9, ".")]),
        ("beyond the contig's end", "ATGGCC", [(1, 9, "+")]),
    ],
)
def test_a_broken_transcript_is_tallied_and_its_place_remembered(read, reason, bases, parts):
    broken = "".join(line("CDS", 240 + first, 240 + last, "Parent=bad", strand) for first, last, strand in parts)
    transcripts, skipped, skipped_spans, _ = read(broken + CDS_ONLY, SEQUENCE + bases)
    assert [each.name for each in transcripts] == ["t1", "t2"]
    assert (skipped, skipped_spans) == ({reason: 1}, {"c1": [(240, 240 + parts[-1][1])]})


def test_other_things_among_the_genes_are_tallied(read):
    text = line("exon", 1, 9, "Parent=rna") + line("CDS", 1, 9, "Parent=p;pseudo=true") + CDS_ONLY
    skipped = read(text + CDS_ONLY.replace("c1", "c2")).skipped
    assert skipped == {"non-coding": 1, "pseudogene": 1, "contig not in the genome": 2}


def test_the_genetic_code_decides_what_stops(read):
    assert read(line("CDS", 1, 9, GTF), "ATGTAAGCCTGA", genetic_code(6)).transcripts[0].cds == [(0, 12)]


def test_without_a_genome_partial_transcripts_are_kept_with_their_phase(read):
    text = line("CDS", 1, 9, GTF, "-", 0) + line("CDS", 50, 57, GTF, "-", 2)
    (transcript,) = read(text, None).transcripts
    assert (transcript.phase, transcript.has_start) == (2, False)


def test_a_genbank_file_can_be_its_own_genome(tmp_path):
    (tmp_path / "genes.gb").write_text(genbank("c1_1-240") + "\n" + genbank("other"))
    genome = index_genome(tmp_path / "genes.gb", tmp_path)
    transcripts = read_annotation(tmp_path / "genes.gb", genome, CODE).transcripts
    assert genome.names == ["c1_1-240", "other"]
    assert [each.cds for each in transcripts] == 2 * expected("cds")


def test_several_files_give_each_cds_once(read, tmp_path):
    read(GFF3)
    genome = index_genome(tmp_path / "g.fa", tmp_path)
    transcripts, skipped, *_ = read_annotations([tmp_path / "genes"] * 2, genome, CODE)
    assert (len(transcripts), skipped) == (2, {"in an earlier file": 2})


@pytest.mark.skipif(not shutil.which("gffread"), reason="gffread is not installed")
@pytest.mark.parametrize("options", [[], ["-T"]])
def test_what_gffread_writes_gives_the_same_genes(read, options):
    written = subprocess.run(["gffread", *options], input=GFF3, text=True, capture_output=True, check=True).stdout
    assert read(written) == read(GFF3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CDS_ONLY.replace("c1", "chr1"), "no contig name in common.*'chr1'.*'c1'"),
        ("", "has no CDS"),
        (gff(("exon", "exon", GTF)), "has no CDS"),
        (gff(("CDS", "exon", GTF)), "no start codon: 2.*this assembly"),
        (CDS_ONLY + "c1\tx\tCDS\t5", "line 7: .* is not a GFF"),
        ("c1\t10\t20\tname\t0\t+\t10\t20\t0\t1\t10,\t0,\n", "line 1: .* is not a GFF"),
        (line("CDS", 9, 1, GTF), "line 1: 9 to 1 is not an interval"),
        (line("CDS", 0, 9, GTF), "positions count from 1"),
        (line("CDS", 1, "1e3", GTF), "two whole positions"),
        (line("CDS", 1, 9, "."), "line 1: the CDS names no transcript"),
        (">c1\nACGT\n", "line 1: '>c1' is not a GFF"),
        (genbank()[:-30], "truncated"),
        (genbank().replace("..105", ".." + "9" * 30), "beyond the record"),
        (genbank().replace("21..27", "21..x"), "line 1: "),
    ],
    ids=range(14),
)
def test_bad_files_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text", ["id=0; a=x y;b=2%3B3;flag", 'id "0"; a "x y"; b "2;3"; a "later";', 'id 0;a x y; b "2;3"']
)
def test_attributes_are_read_in_every_syntax(text):
    assert parse_attributes(text).items() >= {"id": "0", "a": "x y", "b": "2;3"}.items()
    assert [find_attribute(text, key) for key in ("a", "b", "d")] == [["x y"], ["2;3"], []]


@pytest.mark.parametrize("text", [GFF3, ENSEMBL_GTF, genbank()], ids=["GFF3", "GTF", "GenBank"])
def test_any_damage_gives_intact_genes_or_a_clear_error(read, tmp_path, text):
    @settings(max_examples=150)
    @given(damaged(text.encode()))
    def check(content):
        with suppress(InputError):
            read(content, None)
            for transcript in read(content).transcripts:
                bases = Seq("".join(SEQUENCE[start:end] for start, end in transcript.cds))
                protein = (bases if transcript.strand > 0 else bases.reverse_complement()).translate()
                assert re.fullmatch(r"M\w*\*", str(protein))
        with suppress(InputError):
            index_genome(tmp_path / "genes", tmp_path)

    check()
