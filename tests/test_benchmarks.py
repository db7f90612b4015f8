"""The benchmark scripts, on a simulated set."""

import json
import shutil
import sys

import pytest

from benchmarks.ablation import agreement
from benchmarks.jobs import Bench
from benchmarks.pages import BENCHMARKS_PAGE, ROOT, renew
from benchmarks.publish import publish
from benchmarks.run import FIGURES, run_job
from benchmarks.sets import DataSet, save_config
from benchmarks.subsets import cut_to_contig
from benchmarks.timing import run_once
from tests.simulate import simulate_clade

needs_time = pytest.mark.skipif(not shutil.which("time"), reason="GNU time is missing: install Debian's time")


def lay_out(clade, folder, names):
    for part in ("genomes", "truth"):
        (folder / part).mkdir(parents=True)
    for name in names:
        shutil.copy(clade.fastas[name], folder / "genomes")
    shutil.copy(clade.annotations[names[0]], folder / "truth")
    (folder / "truth" / f"{names[0]}.ignore.bed").write_text("elsewhere\t0\t1\n")
    for path in (clade.alignment, clade.tree) if names[1:] else ():
        shutil.copy(path, folder)
    return DataSet(folder)


@pytest.fixture(scope="module")
def clade(tmp_path_factory):
    return simulate_clade(tmp_path_factory.mktemp("clade"), genomes=3, genes=8, inversions=2, contig_breaks=1)


@needs_time
def test_peak_memory_is_the_commands_own(tmp_path):
    small, large = (run_once(tmp_path, sys.executable, "-c", f"b'x' * {size}").peak_mb for size in (1, 200 << 20))
    assert large - small == pytest.approx(200, abs=5)


@needs_time
@pytest.mark.skipif(not shutil.which("augustus"), reason="AUGUSTUS is missing: install Debian's augustus")
def test_figures_of_both_programs_accumulate_and_reach_the_pages(clade, tmp_path):
    lay_out(clade, tmp_path / "fly", clade.names[:1])
    for job in ("annotate/fly", "augustus/fly"):
        run_job(job, Bench(tmp_path, tmp_path / "work", None))
    figures = json.loads((tmp_path / "work" / FIGURES).read_text())
    pages = [shutil.copy(page, tmp_path / page.name) for page in (BENCHMARKS_PAGE, ROOT / "README.md")]
    publish(figures, *pages)
    for job in ("annotate/fly", "augustus/fly"):
        gene, exon = figures[job]["f1"][clade.names[0]]
        assert exon > 70
        assert all(f"{gene:.1f} / {exon:.1f}" in page.read_text("utf-8") for page in pages)


def test_renewing_replaces_only_the_named_part(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- generated: a -->\nold\n<!-- end -->\nprose\n<!-- generated: b -->\nkept\n<!-- end -->\n")
    renew(page, "a", r"new \1")
    assert [line for line in page.read_text().splitlines() if line[:1].isalpha()] == [r"new \1", "prose", "kept"]
    with pytest.raises(ValueError, match="'c'"):
        renew(page, "c", "")


def test_true_genes_agree_and_a_missing_one_does_not(clade):
    source, other = clade.names[:2]
    assert list(agreement(clade.alignment, source, clade.transcripts)) == [1, 1]
    genes, exons = agreement(clade.alignment, source, clade.transcripts | {other: clade.transcripts[other][1:]})
    assert genes == 15 / 16 and exons < 1


@needs_time
def test_a_set_cut_to_one_contig_still_matches_its_alignment(clade, tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.subsets.MARGIN", 10)
    genome, cut = clade.names[1], DataSet(tmp_path / "cut")
    whole = lay_out(clade, tmp_path / "whole", [genome, clade.names[0], clade.names[2]])
    contig = list(clade.sequences[genome])[-1]
    cut_to_contig(whole, genome, contig, cut.folder)
    assert cut.fastas[genome].read_text().split() == [f">{contig}", clade.sequences[genome][contig]]
    run_once(tmp_path, "cgp-mpi", "check", save_config(cut.config("fly"), tmp_path))
