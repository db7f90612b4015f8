"""Whole runs: on any ranks, after any failure, the same genes."""

import re
import resource
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from benchmarks.kills import export, kill_repeatedly
from cgp_mpi.pipeline.work import open_work_folder, work_folder_of
from cgp_mpi.results.reader import Results
from tests.launchers import execute, mpich, open_mpi

MISHAPS = (sys.executable, Path(__file__).with_name("mishaps.py"))


def shards(results):
    return sorted(work_folder_of(results).glob("regions.*/region*"))


def add_setting(config):
    config.write_text(config.read_text() + "  min_cds_length: 900\n")


def mask_a_genome(config):
    """A change that keeps the file's size."""
    fasta = sorted(config.parent.rglob("*.fa"))[0]
    text = fasta.read_text()
    half = len(text) // 2
    fasta.write_text(text[:half] + text[half:].lower())


@pytest.mark.parametrize(("launcher", "ranks"), [(mpich, 4), (open_mpi, 2)])
def test_several_ranks_give_the_gff3_of_one(config, results, reference, launcher, ranks):
    process = execute(*launcher(ranks), "cgp-mpi", config)
    assert (process.returncode, process.stdout) == (0, ""), process.stderr
    assert process.stderr.count("Genomes: 4") == 1
    assert export(results) == reference.gff
    assert {path.name for path in config.parent.iterdir()} - {path.name for path in reference.folder.iterdir()} == {
        "results.h5"
    }


def test_the_result_records_its_inputs_and_where_the_time_went(reference):
    with Results(reference.results) as results:
        provenance, tasks = results.provenance, results.table("tasks")
        stages = results.column("timings", "stage").tolist()
    assert provenance["config"]["model"] == "fly"
    assert len(provenance["inputs"]) == 5
    assert stages[-3:] == [b"regions", b"stitching", b"writing"]
    assert (tasks["stage"] == stages.index(b"regions")).sum() == reference.regions


def test_kills_at_random_moments_lose_nothing_and_change_nothing(config, tmp_path):
    mpich(2)
    if not Path("/proc/self/task").exists():
        pytest.skip("finding the ranks needs Linux's /proc")
    assert kill_repeatedly(config, tmp_path.resolve(), kills=3, seed=1).total() == 3


@pytest.mark.parametrize("mishap", ["stop", "terminate_launcher"])
def test_a_stopped_run_resumes_on_other_ranks(config, results, reference, mishap):
    stopped = execute(*mpich(2), *MISHAPS, mishap, 3, config)
    assert "the same command resumes" in stopped.stderr
    assert stopped.returncode == 75
    assert not results.exists()
    kept = len(shards(results))
    resumed = execute("cgp-mpi", config)
    assert not kept or f"{kept} of {reference.regions} regions are already done" in resumed.stderr
    assert export(results) == reference.gff


def test_a_failed_region_is_named_and_can_be_rerun_alone(config, results, reference):
    failed = execute(*mpich(2), *MISHAPS, "crash", 2, config)
    assert failed.returncode == 1
    assert re.search(r"region 2 \(.* bases: .*\): ZeroDivisionError: on purpose", failed.stderr)
    assert len(shards(results)) == reference.regions - 1

    rerun = execute(*shlex.split(re.search("To rerun one region alone: (.*)", failed.stderr)[1]))
    assert (rerun.returncode, len(shards(results)), results.exists()) == (75, reference.regions, False)
    assert execute(*MISHAPS, "crash", 2, config).returncode == 0  # it predicts nothing any more
    assert export(results) == reference.gff


def test_a_run_that_cannot_write_resumes_once_it_can(config, results, reference):
    def fail_to_write(file_size):
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (file_size, file_size))
        process = execute("cgp-mpi", config, preexec_fn=limit)
        assert (process.returncode, results.exists()) == (74, False), process.stderr
        assert "Traceback" not in process.stderr

    fail_to_write(1000)  # in the first store
    execute(*MISHAPS, "crash", 0, config)
    fail_to_write(reference.results.stat().st_size // 2)  # in the result
    assert list(work_folder_of(results).glob("genes.*/batch*"))
    assert execute("cgp-mpi", config).returncode == 0
    assert export(results) == reference.gff


@pytest.mark.parametrize(("change", "converts_again"), [(add_setting, False), (mask_a_genome, True)])
def test_a_change_never_meets_old_checkpoints(config, results, reference, change, converts_again):
    execute(*MISHAPS, "crash", 0, config)
    change(config)
    resumed = execute("cgp-mpi", config)
    assert "already done" not in resumed.stderr
    assert ("checkpoints of genomes" in resumed.stderr) == converts_again
    execute("cgp-mpi", config, "--output", results.with_name("fresh.h5"))
    assert export(results) == export(results.with_name("fresh.h5")) != reference.gff


def test_a_genome_that_was_spoilt_and_restored_is_no_obstacle(config, results):
    fasta = sorted(config.parent.rglob("*.fa"))[0]
    config.with_name("hints.gff").write_text("chr1\tb2h\texonpart\t101\t200\t0\t.\t.\tsrc=E\n")
    config.write_text(config.read_text() + f"evidence:\n  {fasta.stem}: hints.gff\n")
    good = fasta.read_text()
    for text, options, status in ((good, ["--region", 0], 75), (good + "AC!G", [], 2), (good, [], 0)):
        fasta.write_text(text)
        process = execute("cgp-mpi", config, *options)
        assert process.returncode == status, process.stderr


def test_a_damaged_checkpoint_is_named_and_can_be_deleted(config, results, reference):
    execute(*MISHAPS, "crash", 0, config)
    shard = shards(results)[0]
    shard.write_bytes(b"x" + shard.read_bytes()[1:])
    refused = execute("cgp-mpi", config)
    assert refused.returncode == 2
    assert f"{shard}: this checkpoint is damaged" in refused.stderr
    shard.unlink()
    execute("cgp-mpi", config)
    assert export(results) == reference.gff


def test_a_finished_result_is_kept_unless_forced(config, results, reference):
    shutil.copy(reference.results, results)
    again = execute("cgp-mpi", config)
    assert (again.returncode, "already done" in again.stderr) == (0, True)

    add_setting(config)
    refused = execute("cgp-mpi", config)
    assert refused.returncode == 2
    assert re.search("other settings.*--force", refused.stderr)
    assert not work_folder_of(results).exists()

    execute(*MISHAPS, "kill", 1, config, "--force")
    assert results.read_bytes() == reference.results.read_bytes()
    assert execute("cgp-mpi", config, "--force").returncode == 0
    assert export(results) != reference.gff


def test_another_file_in_the_place_of_the_output_is_kept(config, results):
    results.write_text("my notes")
    process = execute("cgp-mpi", config)
    assert (process.returncode, results.read_text()) == (2, "my notes")


def test_an_input_cannot_be_the_output(config):
    process = execute("cgp-mpi", config, "--force", "--output", next(config.parent.rglob("*.fa")))
    assert (process.returncode, "is an input" in process.stderr) == (2, True)


def test_two_runs_cannot_share_an_output(config, results):
    with open_work_folder(results) as work:
        process = execute("cgp-mpi", config)
        assert work.exists()
    assert (process.returncode, "another run" in process.stderr) == (2, True)


def test_the_model_of_auto_is_stored_and_gives_the_same_genes_again(config, results):
    config.write_text(config.read_text().replace("model: fly", "model: auto"))
    execute("cgp-mpi", config, check=True)
    config.write_text(config.read_text().replace("model: auto", "model: results.model.h5"))
    execute("cgp-mpi", config, "--output", results.with_name("again.h5"), check=True)
    assert export(results.with_name("again.h5")) == export(results)
