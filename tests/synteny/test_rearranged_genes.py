"""Whole runs on rearranged genomes: however the alignment jumps, each genome keeps its genes."""

import subprocess

import pytest

from cgp_mpi.cli.main import main
from cgp_mpi.core.dna import genetic_code
from cgp_mpi.formats.annotation import read_annotation
from tests.simulate import simulate_clade


def hop_between_copies(text):
    """Of a genome's two copies in a block, keep the first and the second by turns."""
    paragraphs = [paragraph.splitlines() for paragraph in text.split("\n\n")]
    for number, lines in enumerate(paragraphs):
        rows = lines[1:] if number % 2 else lines[:0:-1]
        lines[2:] = [row for row in {row.split(".")[0]: row for row in rows}.values() if row != lines[1]]
    return "\n\n".join("\n".join(lines) for lines in paragraphs) + "\n"


def without_second_half(text):
    return text[: text.index("\na", len(text) // 2)]


@pytest.mark.parametrize("edit", [str, hop_between_copies, without_second_half])
def test_inverted_copied_and_unaligned_genes_are_found_whole(tmp_path, edit):
    settings = {"region_size": 40_000, "region_size_per_genome": 0, "segment_size": 5000}
    clade = simulate_clade(
        tmp_path, 3, 16, inversions=4, contig_breaks=3, duplications=6, config={"settings": settings}
    )
    clade.alignment.write_text(edit(clade.alignment.read_text()))
    assert main([str(clade.config)]) == 0
    subprocess.run(["h5-to-gff", tmp_path / "results.h5", "-o", tmp_path], check=True)

    found = {"original": [], "copy": []}
    for name in clade.names:
        predicted = read_annotation(tmp_path / f"{name}.gff3", None, genetic_code(1)).transcripts
        structures = [(transcript.contig, transcript.strand, *transcript.cds) for transcript in predicted]
        assert len(set(structures)) == len(structures)
        for true in clade.transcripts[name]:
            kind = "copy" if true.gene.endswith("copy") else "original"
            found[kind].append((true.contig, true.strand, *true.cds) in structures)
    assert all(sum(hits) >= 0.7 * len(hits) for hits in found.values())
