"""`cgp-mpi advise config.yaml` and the `advise` key, on a simulated clade."""

from dataclasses import replace
from itertools import combinations

import pytest
import yaml

from cgp_mpi.advising.scoreboard import REJECTED
from cgp_mpi.advising.space import DEFAULTS
from cgp_mpi.cli.main import main
from cgp_mpi.config.advisor_set import read_advisor_set
from cgp_mpi.config.load import load_config
from cgp_mpi.config.schema import SETTINGS
from cgp_mpi.core.genes import Transcript
from cgp_mpi.core.spans import clip_spans
from cgp_mpi.evaluation.accuracy import Reference
from cgp_mpi.model.files import load_model
from cgp_mpi.parallel.pool import SerialPool
from cgp_mpi.pipeline.advice import own_settings, predictions
from cgp_mpi.pipeline.advice.outcomes import choose_beyond_chance, is_clearly_better, judge_prediction
from cgp_mpi.pipeline.advice.own_settings import Subject
from cgp_mpi.pipeline.advice.tunables import SHIPPED_SET, SPACE
from cgp_mpi.pipeline.examples import trusted_transcripts
from cgp_mpi.pipeline.inputs import prepare_inputs
from cgp_mpi.results.reader import Results
from tests.launchers import execute, mpich
from tests.simulate import simulate_clade

GENOME = "species1"
SPOILED = {"exon_bias": -20, "intron_bias": -20, "advice_trials": 5}


@pytest.fixture(scope="module")
def clade(tmp_path_factory):
    return simulate_clade(tmp_path_factory.mktemp("clade"), genomes=3, genes=36, seed=2)


@pytest.fixture
def write_config(clade, tmp_path):
    def write(name="config.yaml", **changes):
        config = {
            "genomes": {name: str(path) for name, path in clade.fastas.items()},
            "alignment": str(clade.alignment),
            "model": "fly",
            "advise": {GENOME: str(clade.annotations[GENOME])},
        }
        (tmp_path / name).write_text(yaml.safe_dump(config | changes))
        return tmp_path / name

    return write


@pytest.fixture
def subject_of(write_config, tmp_path_factory):
    def make(**changes):
        config, work = load_config(write_config(**changes)), tmp_path_factory.mktemp("work")
        model = None if config.model == "auto" else load_model(config.model)
        return Subject(config, prepare_inputs(config, SerialPool(), work), model, SerialPool(), work)

    return make


def advise(config, *more):
    return main(["advise", str(config), "-o", str(config.with_name("advised.yaml")), *map(str, more)])


def test_spoiled_settings_are_mended_alike_by_the_command_on_ranks_and_by_the_key(clade, write_config, tmp_path):
    config = write_config(advise=None, settings=SPOILED)
    reference = ["--reference", f"{GENOME}={clade.annotations[GENOME]}"]
    assert advise(config, *reference) == 0
    advised = load_config(tmp_path / "advised.yaml")
    assert advised.settings.exon_bias > -20 and advised == replace(load_config(config), settings=advised.settings)
    assert "# Checked on another" in (tmp_path / "advised.yaml").read_text()

    process = execute(*mpich(3), "cgp-mpi", "advise", config, *reference, "-o", tmp_path / "ranks.yaml")
    assert process.returncode == 0, process.stderr
    assert (tmp_path / "ranks.yaml").read_text() == (tmp_path / "advised.yaml").read_text()

    assert main([str(tmp_path / "advised.yaml")]) == 0
    assert main([str(write_config("key.yaml", settings=SPOILED, output="key.h5"))]) == 0
    with Results(tmp_path / "results.h5") as first, Results(tmp_path / "key.h5") as second:
        assert second.provenance["advised_settings"] == vars(advised.settings)
        assert first.column("genes", "posterior").tolist() == second.column("genes", "posterior").tolist() != []


def test_one_small_region_is_split_into_blocks_that_share_no_base(subject_of):
    subject = subject_of()
    blocks = subject.choosing + subject.checking
    assert len(subject.choosing) > len(subject.checking) > 0
    assert sum(block.genes for block in blocks) >= 27
    for first, second in combinations(blocks, 2):
        for contig, spans in first.spans.items():
            assert not any(clip_spans(second.spans.get(contig, []), *span) for span in spans)


def test_a_reference_that_is_also_trusted_does_not_reach_the_trials(clade, subject_of):
    settings, annotations = {"exon_bias": -20}, {GENOME: str(clade.annotations[GENOME])}
    plain, trusting = subject_of(settings=settings), subject_of(settings=settings, annotations=annotations)
    assert plain.estimate([plain.start]) == trusting.estimate([plain.start])
    assert plain.outcomes == trusting.outcomes


def test_auto_does_not_train_on_the_sampled_genes(clade, subject_of, monkeypatch):
    seen = []

    def train(config, inputs, pool, work):
        seen.extend(trusted_transcripts(inputs, 0))
        return load_model("fly")

    monkeypatch.setattr(own_settings, "choose_model", train)
    subject = subject_of(model="auto", annotations={GENOME: str(clade.annotations[GENOME])})
    sampled = sum(block.genes for block in subject.choosing + subject.checking)
    assert len(seen) == 36 - sampled and 0 < sampled < 24


def test_the_advised_config_names_the_model_that_auto_made(write_config, tmp_path, monkeypatch):
    monkeypatch.setattr(own_settings, "choose_model", lambda *_: load_model("fly"))
    assert advise(write_config(model="auto", start_from=["human"]), "--trials", 1) == 0
    assert load_model(load_config(tmp_path / "advised.yaml").model).provenance == load_model("fly").provenance


@pytest.mark.parametrize("how", ["left out", "excluded"])
def test_genes_where_the_reference_is_silent_are_not_wrong(clade, subject_of, tmp_path, how):
    genes = sorted(clade.transcripts[GENOME], key=lambda each: each.cds[0])
    silent = genes[18:] if how == "left out" else genes[1::2]
    lines = clade.annotations[GENOME].read_text().splitlines(keepends=True)
    (tmp_path / "half.gtf").write_text("".join(x for x in lines if not any(f'"{t.name}"' in x for t in silent)))
    (tmp_path / "unknown.bed").write_text("".join(f"{t.contig}\t{t.cds[0][0]}\t{t.cds[-1][1]}\n" for t in silent))
    exclude = {GENOME: "unknown.bed"} if how == "excluded" else None
    subject = subject_of(advise={GENOME: "half.gtf"}, training_exclude=exclude)
    subject.estimate([DEFAULTS])
    assert subject.outcomes[DEFAULTS].accuracy.base.specificity > 0.85


def test_a_vector_that_adds_junk_is_rejected(subject_of):
    default, junk = subject_of().estimate([DEFAULTS, (("exon_bias", 20),)])
    assert default > 0 and junk == REJECTED


@pytest.mark.parametrize(("gained", "lost", "is_clear"), [(0, 0, False), (12, 8, False), (20, 4, True), (4, 20, False)])
def test_only_a_gain_beyond_chance_changes_the_settings(gained, lost, is_clear):
    genes = [Transcript("chr1", 1, [(1000 * n, 1000 * n + 300)]) for n in range(100)]
    reference = Reference(genes)
    before, after = (judge_prediction(each, reference, 0) for each in (genes[:60], genes[lost : 60 + gained]))
    assert is_clearly_better(after, before, 2) == is_clear


@pytest.mark.parametrize(("lost", "winner"), [(9, "more exons"), (20, "more genes")])
def test_exon_f1_settles_only_a_near_tie_in_auc(lost, winner):
    genes = [Transcript("chr1", 1, [(1000 * n, 1000 * n + 300), (1000 * n + 400, 1000 * n + 700)]) for n in range(200)]
    halves = [replace(gene, cds=gene.cds[:1], posterior=0.1) for gene in genes[100:]]
    predictions = {DEFAULTS: genes[:20], "more genes": genes[:80], "more exons": genes[lost:87] + halves}
    outcomes = {name: judge_prediction(each, Reference(genes), 0) for name, each in predictions.items()}
    assert outcomes["more genes"].auc > outcomes["more exons"].auc
    assert choose_beyond_chance(outcomes, DEFAULTS) == winner


def test_only_settings_that_can_matter_are_varied(clade, subject_of, tmp_path):
    def varied(source):
        gene = max(clade.transcripts[GENOME], key=lambda each: len(each.cds))
        lines = [
            f"{gene.contig}\tx\tintron\t{start + 1}\t{end}\t.\t{'+-'[each.strand < 0]}\t.\tsrc={source}\n"
            for each in clade.transcripts[GENOME]
            for start, end in each.introns
        ]
        (tmp_path / "hints.gff").write_text("".join(lines))
        return {each.name for each in subject_of(alignment=None, evidence={GENOME: "hints.gff"}).space}

    always = {"exon_bias", "intron_bias", "temperature"}
    assert varied("P") == always | {"hint_weight"}
    assert varied("E") == always | {"junction_weight", "contradiction_weight", "expression_weight"}


def test_an_interrupted_search_repeats_neither_candidates_nor_trials(write_config, monkeypatch):
    config, calls = write_config(settings=SPOILED), []

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(own_settings, "_comparison", interrupt)
        assert advise(config) != 0
    for name in ("find_candidates", "resolve_region", "decode_genes"):
        monkeypatch.setattr(predictions, name, lambda *_: calls.append(1))
    assert advise(config) == 0 and not calls


def test_a_set_is_built_from_several_configs(write_config, tmp_path):
    configs = [str(write_config(f"{model}.yaml", model=model, alignment=None)) for model in ("fly", "human")]
    assert main(["advise", *configs, "--build-set", "--trials", "8", "-o", str(tmp_path / "set.yaml")]) == 0
    assert read_advisor_set(tmp_path / "set.yaml", SPACE)
    assert advise(write_config(), "--set", tmp_path / "set.yaml", "--trials", 2) == 0


def test_the_shipped_set_and_all_ranges_are_valid_settings():
    assert read_advisor_set(SHIPPED_SET, SPACE)
    for parameter in SPACE:
        limits = SETTINGS[parameter.name].metadata
        assert limits["low"] <= parameter.low <= parameter.default <= parameter.high <= limits["high"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs a reference"),
        (["--reference", "genes.gtf"], "GENOME=FILE"),
        (["--reference", "specie1=genes.gtf"], "did you mean 'species1'"),
        (["--reference", "species1=missing.gtf"], "is not a file"),
        (["--trials", "0"], "above 0"),
        (["--timeout", "5"], "--tool"),
    ],
)
def test_bad_options_are_refused_with_their_fix(write_config, capsys, options, message):
    assert advise(write_config(advise=None), *options) == 2
    assert message in capsys.readouterr().err


def test_a_reference_of_one_gene_is_refused(clade, write_config, tmp_path, capsys):
    lines = clade.annotations[GENOME].read_text().splitlines(keepends=True)
    (tmp_path / "one.gtf").write_text("".join(x for x in lines if f'"{clade.transcripts[GENOME][0].name}"' in x))
    config = write_config(advise={GENOME: "one.gtf"})
    assert advise(config) == main(["check", str(config)]) == 2
    assert capsys.readouterr().err.count("too few genes") == 2
