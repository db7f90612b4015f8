import contextlib
import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.genes import Gene, Transcript
from cgp_mpi.results import writer
from cgp_mpi.results.columns import texts_of
from cgp_mpi.results.identifiers import identifier_columns, list_names, plan_identifiers
from cgp_mpi.results.layout import TABLES
from cgp_mpi.results.reader import Results
from cgp_mpi.results.tables import typed_columns
from tests.results.sample import write_clade, write_sample

MANUAL = Path(__file__).parents[2] / "docs" / "results.md"
FORMAT_1 = Path(__file__).with_name("format-1.h5")  # never regenerate: later versions must open it


def read_everything(path):
    with Results(path) as results:
        tables = {table: {name: rows.tobytes() for name, rows in results.table(table).items()} for table in TABLES}
        return tables, results.provenance, results.program_version


def test_genes_come_back_as_they_were_written(sample):
    def unnamed(genes):
        return [replace(gene, transcripts=[replace(t, name="", gene="") for t in gene.transcripts]) for gene in genes]

    with Results(sample.path) as results:
        assert results.genomes == list(sample.genes)
        for genome, genes in sample.genes.items():
            assert unnamed(results.genes(genome)) == unnamed(genes)


def test_sequences_agree_with_biopython(sample):
    with Results(sample.path) as results:
        for genome, genes in sample.genes.items():
            transcripts, gene_set = [t for gene in genes for t in gene.transcripts], results.gene_set(genome)
            assert results.proteins(gene_set) == [sample.protein(genome, t).encode() for t in transcripts]
            assert results.coding_sequences(gene_set) == [sample.cds(genome, t).encode() for t in transcripts]


@pytest.mark.parametrize(("table", "protein"), [(1, b"MXXAK"), (6, b"MQXAK")])
def test_proteins_follow_the_genetic_code_and_hold_only_letters(tmp_path, table, protein):
    genes = {"a": [Gene([Transcript("c", 1, [(0, 18)])])]}
    with Results(write_sample(tmp_path, {"a": {"c": "ATGTAAANAGCNaaaTGA"}}, genes, table).path) as results:
        assert results.proteins(results.gene_set("a")) == [protein]


def test_plain_h5py_reads_one_row_for_each_region(sample):
    with h5py.File(sample.path) as file:
        assert file.attrs["format_version"] == 1
        assert file["convergence/iterations"][:].tolist() == [3, 0, 2]
        assert file["convergence/exact"][:].tolist() == [True, True, False]
        assert (file["convergence/dual"][:] - file["convergence/primal"][:]).tolist() == [0, 0, 1.5]
        assert file["traces/region"][:].tolist() == [0, 0, 0, 2, 2]
        assert file["genes/id"][:3].tolist() == [b"ant.g1", b"G", b"ant.g2"]


def test_streaming_in_small_pieces_changes_nothing(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "BUFFER_BYTES", 100)
    assert read_everything(write_clade(tmp_path).path) == read_everything(sample.path)


def test_a_failed_write_leaves_the_earlier_result(sample, tmp_path):
    shutil.copy(sample.path, tmp_path)
    with pytest.raises(ZeroDivisionError):
        write_sample(tmp_path, sample.sequences, sample.genes, timings=lambda: 1 / 0)
    assert [path.read_bytes() for path in tmp_path.glob("*.h5")] == [sample.path.read_bytes()]


def test_a_file_of_format_1_opens():
    with Results(FORMAT_1) as results:
        assert results.genomes == ["ant", "bee", "fly"]
        assert [gene.transcripts[0].name for gene in results.genes("ant")][:3] == ["ant.g1.t1", "G-RA", "ant.g2.t1"]
        assert results.genes("bee")[1].source == "ant:G"
        assert results.proteins(results.gene_set("fly"))[0].startswith(b"M")
    read_everything(FORMAT_1)


def test_other_files_are_refused_with_the_reason(sample, tmp_path):
    (tmp_path / "text").write_text("##gff-version 3\n")
    (tmp_path / "truncated").write_bytes(sample.path.read_bytes()[:-2000])
    h5py.File(tmp_path / "foreign", "w").close()
    with h5py.File(shutil.copy(sample.path, tmp_path / "newer"), "r+") as file:
        file.attrs["format_version"] = 2
    reasons = {"text": "not a result", "truncated": "damaged", "foreign": "not a result", "newer": "upgrade"}
    for name, reason in (reasons | {"absent": "no such file"}).items():
        with pytest.raises(InputError, match=f"{name}.*{reason}"):
            Results(tmp_path / name)


def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path):
    original, expected, rng = FORMAT_1.read_bytes(), read_everything(FORMAT_1), random.Random(0)
    for attempt in range(150):
        damaged = bytearray(original)
        damaged[rng.randrange(len(damaged))] ^= 1 << rng.randrange(8)
        (path := tmp_path / f"{attempt}.h5").write_bytes(damaged)
        with contextlib.suppress(InputError):
            assert read_everything(path) == expected


def test_every_column_is_documented():
    page = MANUAL.read_text()
    for table, columns in TABLES.items():
        section = page.split(f"### `/{table}`")[1].split("\n#")[0]
        assert [name for name in columns if f"`{name}`" not in section] == []


def identifiers(genomes):
    """`genomes` gives each one's genes as (name, transcript names)."""
    batches = [
        (
            number,
            typed_columns("genes", id=[name for name, _ in genes], transcript_count=[len(names) for _, names in genes])
            | typed_columns("transcripts", id=[name for _, names in genes for name in names]),
        )
        for number, members in enumerate(genomes.values())
        for genes in (members[:1], members[1:])
    ]
    namings = plan_identifiers(list(genomes), [(genome, list_names(columns)) for genome, columns in batches])
    named = [identifier_columns(columns, naming) for (_, columns), naming in zip(batches, namings, strict=True)]
    return tuple([name for each in named for name in texts_of(each[path])] for path in ("genes/id", "transcripts/id"))


def test_predictions_are_numbered_past_trusted_genes_from_an_earlier_run():
    genomes = {"a": [("", ["", ""]), ("a.g7", ["a.g7.t1", ""])], "b c": [("", [""])]}
    assert identifiers(genomes) == (
        ["a.g8", "a.g7", "b_c.g1"],
        ["a.g8.t1", "a.g8.t2", "a.g7.t1", "a.g7.t2", "b_c.g1.t1"],
    )


def test_only_clashing_trusted_names_change():
    genomes = {"a": [("g1", ["t1"]), ("NM_1", ["NM_1"])], "b": [("g1", ["t2"]), ("g1", ["t3"])]}
    assert identifiers(genomes) == (["g1", "NM_1", "b.g1", "b.g1_2"], ["t1", "a.NM_1", "t2", "t3"])


NAMES = st.sampled_from(["", "", "g1", "g1.t1", "a.g1", "a.g1.t1", "a.g2", "a_.g1", "a.g1_2", "é", "a.a.g1"])
GENES = st.lists(st.tuples(NAMES, st.lists(NAMES, min_size=1, max_size=3)), max_size=5)


@given(st.dictionaries(st.sampled_from(["a", "a_", "a ", "a;", "a.g1", "a.a"]), GENES, min_size=1))
def test_identifiers_are_unique_and_no_trusted_name_is_lost(genomes):
    genes, transcripts = identifiers(genomes)
    assert len({*genes, *transcripts} - {""}) == len(genes) + len(transcripts)
    given_names = {name for members in genomes.values() for gene, names in members for name in [gene, *names]}
    assert given_names - {""} <= {*genes, *transcripts}


def test_the_documented_examples_run(sample, monkeypatch):
    monkeypatch.chdir(sample.path.parent)
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        exec(example, {})
