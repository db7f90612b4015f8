"""`cgp-mpi check`, reading everything or only the starts of the files."""

import pytest

from cgp_mpi.config.load import load_config
from cgp_mpi.core.errors import InputError
from cgp_mpi.parallel.pool import SerialPool
from cgp_mpi.pipeline import survey
from cgp_mpi.pipeline.findings import describe_findings
from tests.launchers import execute
from tests.simulate import simulate_clade

NAMES = ["ant", "bee", "wasp"]


@pytest.fixture
def clade(tmp_path):
    extras = {"annotations": {"ant": "ant.gtf"}, "training_exclude": {"ant": "unknown.bed"}, "model": "fly"}
    clade = simulate_clade(tmp_path, NAMES, genes=3, config=extras)
    (tmp_path / "unknown.bed").write_text(f"{next(iter(clade.sequences['ant']))}\t0\t10\n")
    return clade


@pytest.fixture(params=["whole", "starts"])
def check(request, monkeypatch, clade):
    if request.param == "starts":
        monkeypatch.setattr(survey, "FULL_CHECK_BYTES", 0)

    def run():
        config = load_config(clade.config)
        return describe_findings(config, survey.survey_inputs(config, SerialPool(), full=False))

    return run


def test_it_says_what_it_understood_and_leaves_nothing_behind(check, clade):
    before = set(clade.folder.iterdir())
    lines = check().splitlines()
    for line, name in zip(lines[1:], NAMES, strict=False):
        assert line.split()[:2] == [name, f"{sum(map(len, clade.sequences[name].values())):,}"]
    topics = {line.partition(":")[0] for line in lines}
    assert topics >= {"alignment", "tree", "annotation of ant", "model", "expected CPU time", "expected memory"}
    assert set(clade.folder.iterdir()) == before


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("bee.fa", lambda text: text + "MEQL\n", "bee.fa, line .*protein"),
        ("bee.fa", lambda text: text + "ACGT\n", "alignment.maf.*give the FASTA"),
        ("alignment.maf", lambda text: text.replace("wasp.", "hornet."), "no row of genome 'wasp'"),
        ("tree.nwk", lambda text: text.replace("wasp", "hornet"), "tree.nwk.*wasp"),
        ("ant.gtf", lambda text: text.replace("CDS", "exon"), "ant.gtf: has no CDS"),
        ("unknown.bed", lambda text: "chr1\tten\t20\n" * 2, "unknown.bed"),
    ],
)
def test_a_fault_in_any_input_is_refused(check, clade, file, change, message):
    (clade.folder / file).write_text(change((clade.folder / file).read_text()))
    with pytest.raises(InputError, match=message):
        check()


def test_the_command_refuses_an_unknown_model_as_a_run_does(clade):
    assert "expected CPU time" in execute("cgp-mpi", "check", clade.config, check=True).stdout
    clade.config.write_text(clade.config.read_text().replace("model: fly", "model: hman"))
    for command in ("check", "run"):
        process = execute("cgp-mpi", command, clade.config)
        assert (process.returncode, "human" in process.stderr, "Genomes" in process.stderr) == (2, True, False)
