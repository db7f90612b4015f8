"""`cgp-mpi train` and `model: auto`, as users run them, on simulated clades."""

import json

import numpy as np
import pytest

from cgp_mpi.evaluation.accuracy import evaluate
from cgp_mpi.formats.annotation import read_annotation
from cgp_mpi.model.files import load_model
from tests.launchers import execute, mpich
from tests.simulate import simulate_clade


def run(*command, folder, status=0):
    done = execute(*command, cwd=folder)
    assert done.returncode == status, done.stderr
    return done.stderr


def write_config(folder, name, clade, genomes=1, **keys):
    names = clade.names[:genomes]
    config = {"genomes": {each: str(clade.fastas[each]) for each in names}, "output": f"{name}.h5"}
    if genomes > 1:
        config |= {"alignment": str(clade.alignment), "tree": str(clade.tree)}
    (folder / f"{name}.yaml").write_text(json.dumps(config | keys))
    return f"{name}.yaml"


def exon_f1(folder, name, clade, **keys):
    """Of the first genome, predicted alone; and the log."""
    log = run("cgp-mpi", write_config(folder, name, clade, **keys), folder=folder)
    run("h5-to-gff", f"{name}.h5", "-o", name, folder=folder)
    predicted = read_annotation(folder / name / f"{clade.names[0]}.gff3").transcripts
    return evaluate(predicted, clade.transcripts[clade.names[0]]).exon.f1, log


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return simulate_clade(tmp_path_factory.mktemp("large"), genomes=3, genes=300, seed=1)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return simulate_clade(tmp_path_factory.mktemp("small"), genomes=2, genes=40, seed=2)


@pytest.fixture(scope="module")
def trusted(large):
    return {large.names[0]: str(large.annotations[large.names[0]])}


def test_a_trained_model_finds_unseen_genes_and_is_the_same_on_any_ranks(tmp_path, large, small, trusted):
    config = write_config(tmp_path, "training", large, annotations=trusted)
    assert "Held-out accuracy" in run("cgp-mpi", "train", config, "-o", "one.model", folder=tmp_path)
    run(*mpich(3), "cgp-mpi", "train", config, "-o", "three.model", folder=tmp_path)
    assert (tmp_path / "one.model").read_bytes() == (tmp_path / "three.model").read_bytes()
    assert load_model(tmp_path / "one.model").provenance["annotations"] == {
        large.names[0]: [large.annotations[large.names[0]].name]
    }
    assert exon_f1(tmp_path, "unseen", small, model="one.model")[0] > 0.9
    assert "--force" in run("cgp-mpi", "train", config, "-o", "one.model", folder=tmp_path, status=2)


def test_auto_adapts_a_foreign_model_and_stores_it(tmp_path, large):
    before, _ = exon_f1(tmp_path, "foreign", large, model="human")
    after, log = exon_f1(tmp_path, "auto", large, start_from=["human"])
    assert "Adapted the human model" in log
    assert after > max(before, 0.9)
    assert exon_f1(tmp_path, "again", large, model="auto.model.h5")[0] == after


def test_auto_keeps_a_shipped_model_on_little_sequence(tmp_path, small):
    assert "too few to adapt" in exon_f1(tmp_path, "auto", small)[1]


def test_auto_with_its_trusted_genes_excluded_does_not_train_on_them(tmp_path, small):
    (tmp_path / "all.bed").write_text("".join(f"{contig}\t0\t9999999\n" for contig in small.sequences[small.names[0]]))
    keys = {
        "annotations": {small.names[0]: str(small.annotations[small.names[0]])},
        "training_exclude": {small.names[0]: "all.bed"},
    }
    log = run("cgp-mpi", "train", write_config(tmp_path, "training", small, **keys), "-o", "model", folder=tmp_path)
    assert "0 trusted genes are too few" in log


def test_comparative_training_changes_only_the_comparative_parameters(tmp_path, small):
    keys = {"annotations": {small.names[0]: str(small.annotations[small.names[0]])}, "model": "fly"}
    config = write_config(tmp_path, "clade", small, genomes=2, **keys)
    run("cgp-mpi", "train", config, "--comparative", "-o", "model", folder=tmp_path)
    model, fly = load_model(tmp_path / "model"), load_model("fly")
    assert np.array_equal(model.genes.content.table, fly.genes.content.table)
    assert not np.array_equal(model.comparative.network.linear, fly.comparative.network.linear)
    assert model.provenance["comparative"]["clades"][0]["genomes"] == small.names
    alone = write_config(tmp_path, "alone", small, **keys)
    assert "needs an `alignment`" in run(
        "cgp-mpi", "train", alone, "--comparative", "-o", "x", folder=tmp_path, status=2
    )


def test_auto_finds_genes_whose_codon_usage_no_shipped_model_knows(tmp_path):
    random, letters, stops = np.random.default_rng(0), "", set()
    codons = ["AAT", "AAA", "ATA", "TTA", "TAT", "GAA", "GAT", "TTT", "ATT", "TCA", "ACA", "GTA", "CAA", "AGA", "GGT"]
    for _ in range(160):
        letters += "".join(random.choice(list("ACGT"), 800, p=[0.44, 0.06, 0.06, 0.44]))
        letters += "ATG" + "".join(random.choice(codons, random.integers(150, 700))) + "TAA"
        stops.add(len(letters))
    (tmp_path / "rich.fa").write_text(f">contig\n{letters}{'AT' * 200}\n")
    (tmp_path / "config.yaml").write_text("genomes: {rich: rich.fa}")
    assert "long open reading frames" in run("cgp-mpi", "config.yaml", folder=tmp_path)
    run("h5-to-gff", "results.h5", "-o", ".", folder=tmp_path)
    found = {each.cds[-1][1] for each in read_annotation(tmp_path / "rich.gff3").transcripts if each.strand > 0}
    assert len(found & stops) > 0.9 * len(stops | found)
