import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings

from cgp_mpi.config.load import load_config
from cgp_mpi.config.reference import with_current_settings
from cgp_mpi.config.schema import KEYS, SETTINGS, Config
from cgp_mpi.config.settings import Settings
from cgp_mpi.config.write import write_config
from cgp_mpi.core.errors import InputError
from tests.formats.mutation import damaged

PAGE = Path(__file__).parents[2] / "docs/config.md"
FILES = "g/b.fa g/L.sativa.fna.gz g/b.fa.fai g/._b.fa 2.maf 1.maf t.nwk r.bam r.bam.bai a.gtf x.bed m.model"
FULL = """\
genomes:  # Müller's
  no: g/b.fa
  2.10: g/L.sativa.fna.gz
  1: my data [new]/é.fa
alignment: '*.maf'
tree: t.nwk
model: auto
start_from: [human, m.model, species]
evidence:
  no: [r.*, a.gtf, r.bam]
  1:
annotations: {2.10: a.gtf}
training_exclude:
  2.10: x.bed
advise:
  no: a.gtf
alternatives: few
genetic_code: 6
seed: 010
output: out/r.h5
settings:
  exon_bias: -1e-1
  min_cds_length: 150
"""
ONE = "genomes: {a: g/b.fa}\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a [folder]")
    for name in [*FILES.split(), "my data [new]/é.fa", "species/x_parameters.cfg"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module")
def load(folder):
    def load(content):
        (folder / "config.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(folder / "config.yaml")

    return load


def test_every_key_is_read_and_names_stay_text(load, folder):
    config = load(FULL)
    assert (config.settings.exon_bias, config.settings.min_cds_length) == (-0.1, 150)
    assert list(config.genomes) == ["no", "2.10", "1"]
    assert config == Config(
        genomes={"no": folder / "g/b.fa", "2.10": folder / "g/L.sativa.fna.gz", "1": folder / "my data [new]/é.fa"},
        alignment=(folder / "1.maf", folder / "2.maf"),
        tree=folder / "t.nwk",
        start_from=("human", folder / "m.model", folder / "species"),
        evidence={"no": (folder / "r.bam", folder / "a.gtf")},
        annotations={"2.10": (folder / "a.gtf",)},
        training_exclude={"2.10": (folder / "x.bed",)},
        advise={"no": folder / "a.gtf"},
        alternatives="few",
        genetic_code=6,
        seed=10,
        output=folder / "out/r.h5",
        settings=config.settings,
    )


def test_only_genomes_is_required(load, folder):
    expected = Config({"a": folder / "g/b.fa"}, output=folder / "results.h5")
    assert load(ONE) == load(ONE + "tree: ~\nalignment: []\nevidence:\nsettings:\n") == expected


@pytest.mark.parametrize("value", ["g", "g/", "g/*", "[g/L*, g/b.fa]", "g\\*"])
def test_genomes_are_named_after_their_files(load, folder, value):
    genomes = load(f"genomes: {value}").genomes
    assert list(genomes.items()) == [("L.sativa", folder / "g/L.sativa.fna.gz"), ("b", folder / "g/b.fa")]


def test_a_tilde_is_the_home_folder(load, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder / "g"))
    assert load("genomes: ~/b*").genomes == {"b": folder / "g/b.fa"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_the_same(load, encoding):
    assert load(FULL.replace("\n", "\r\n").replace("/", "\\").encode(encoding)) == load(FULL)


@pytest.mark.parametrize("layout", [{"indent": "\t"}, {"separators": (",", ":")}])
def test_the_resolved_config_loads_as_json(load, layout):
    config = load(FULL)
    assert load(json.dumps(config.as_dict(), **layout)) == config


def test_a_written_config_runs_from_another_folder(load, tmp_path):
    config = load(FULL)
    config = replace(config, settings=replace(config.settings, gain_rate=1 / 3))
    write_config(config, tmp_path / "new/advised.yaml", "two\nlines: here")
    assert load_config(tmp_path / "new/advised.yaml") == config
    assert "temperature" not in (tmp_path / "new/advised.yaml").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (">chr1\nACGT", "not valid YAML"),
        ("- a", "expected `name: value`"),
        ("seed: 1", "`genomes` is missing"),
        ("genomes: {}", "lists no genome"),
        ("genomes:\n\ta: g/b.fa", "line 2: .*not tabs"),
        ("genomes: species", "has no .fa"),
        ("genomes:\n  a: g/b.fa\n  a: g/b.fa", "line 3: .*'a' is given twice, first on line 2"),
        ("genomes:\n  a: g/b.fa\n  A: g/b.fa", "line 3: .*more than case"),
        ("genomes: {../a: g/b.fa}", "cannot name an output file"),
        ("genomes: {'': g/b.fa}", "cannot name an output file"),
        ("genomes:\n  a:\n", "line 2: genomes: a: expected a path"),
        ("genomes:\n  a: c.fa", "line 2: .*c.fa does not exist"),
        (ONE + "seed: 1\nseed: 2", "line 3: .*given twice"),
        (ONE + "alignments: 1.maf", "line 2: .*did you mean 'alignment'"),
        (ONE + "alignment: *.maf", "quotes"),
        (ONE + "alignment: x*.maf", "no file matches"),
        (ONE + "alignment: g", "is a folder"),
        (ONE + "tree: [t.nwk]", "expected one value"),
        (ONE + "evidence: {A: r.bam}", "unknown genome; did you mean 'a'"),
        (ONE + "evidence: r.bam", "expected `name: value`"),
        (ONE + "model: lost.model", "does not exist"),
        (ONE + "model: fly\nstart_from: human", "only to `model: auto`"),
        (ONE + "start_from: auto", "cannot start from itself"),
        (ONE + "alternatives: mny", "did you mean 'many'"),
        (ONE + "genetic_code: 7", "line 2: genetic_code: 7 is not an NCBI table"),
        (ONE + "seed: -1", "out of range"),
        (ONE + "seed: 1.5", "not a whole number"),
        (ONE + "output: g", "is a folder"),
        (ONE + "output: g/../g/b.fa", "also an input"),
        (ONE + "exon_bias: 1", "under `settings:`"),
        (ONE + "settings: {alternatives: few}", "top level"),
        (ONE + "settings: {exonbias: 1}", "did you mean 'exon_bias'"),
        (ONE + "settings:\n  exon_bias: 0,5", "line 3: .*not a number"),
        (ONE + "settings: {exon_bias: nan}", "not a number"),
        (ONE + "settings: {temperature: 0}", "out of range"),
        pytest.param("- " * 100_000, "deep", id="nesting"),
    ],
)
def test_mistakes_are_refused_with_place_and_fix(load, text, message):
    with pytest.raises(InputError, match=rf"config\.yaml.*{message}"):
        load(text)


def test_every_default_is_accepted_when_written_out(load):
    defaults = {name: setting.default for name, setting in SETTINGS.items()}
    assert load(ONE + "settings: " + json.dumps(defaults)).settings == Settings()


def test_no_two_packages_declare_one_setting():
    names = [name for group in Settings.__bases__ for name in group.__annotations__]
    assert len(names) == len(set(names))


def test_the_manual_has_every_key_and_the_current_settings():
    page = PAGE.read_text("utf-8")
    assert all(f"| `{key}` |" in page for key in KEYS)
    assert page == with_current_settings(page), "run: python -m cgp_mpi.config.reference docs/config.md"


@settings(max_examples=400)
@given(damaged(FULL.encode()))
def test_any_damage_gives_a_config_or_a_clear_error(load, content):
    with suppress(InputError):
        load(content)
