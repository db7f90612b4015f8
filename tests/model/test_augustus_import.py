"""AUGUSTUS species folders: scores against the products that define them, variants, damage, and Debian's species."""

import logging
import subprocess
from math import log, prod
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.config.load import load_config
from cgp_mpi.core.dna import encode, genetic_code
from cgp_mpi.core.errors import InputError
from cgp_mpi.crf.exons import CODING_TERM, MASKED_TERM, exon_terms, exons_of_cds
from cgp_mpi.crf.parameters import ACCEPTOR, DONOR, INITIAL, INTERNAL, SINGLE, START, STOP, TERMINAL
from cgp_mpi.crf.strand import make_piece, read_strands
from cgp_mpi.model.augustus.convert import COUNTED, EXON_LENGTH_BONUS, INTRON_BASE_BONUS
from cgp_mpi.model.files import load_model, save_model
from cgp_mpi.model.validation import check_model
from cgp_mpi.pipeline.annotate import load_given_model
from tests.formats.mutation import damaged
from tests.model.species_folder import ORDER, write_species
from tests.prediction.running import make_predictor, predict, structures
from tests.simulate import simulate_clade

DEBIAN = Path("/usr/share/augustus/config/species")
needs_debian = pytest.mark.skipif(not DEBIAN.is_dir(), reason="needs Debian's augustus-data")
CDS = [(30, 70), (130, 180)]


def gene_text(seed, gc):
    random = np.random.default_rng(seed)
    letters = random.choice(list("ACGT"), 220, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2)
    for at, signal in [(30, "ATG"), (70, "GT"), (128, "AG"), (177, "TAG")]:
        letters[at : at + len(signal)] = list(signal)
    return "".join(letters)


def gene_terms(model, text):
    strands = read_strands(make_piece(encode(text), 0), model.genes.content)
    return exon_terms(strands, model.genes.motifs, genetic_code(1).is_stop, exons_of_cds(CDS, False, True, True, 0))


def emitted(text, chains, first, order=ORDER):
    """The probability of the bases from `first` on, each under its own chain."""
    return prod(chain[text[at - order : at + 1]] for at, chain in enumerate(chains, first))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("variant", ["current", "old", "binned", "untied"])
def test_scores_are_augustus_probabilities_over_the_intergenic_ones(tmp_path, seed, variant):
    options = "tieIgenicIntron false\n" * (variant == "untied")
    truth = write_species(tmp_path / "renamed", options, old=variant == "old", bins=variant == "binned")
    model, text = load_model(tmp_path / "renamed"), gene_text(seed, [0.3, 0.7][seed % 2])
    tables, (first, last) = truth.classes[seed % 2], gene_terms(model, text)

    def odds(probability, start, end):
        background = tables.intergenic if variant == "untied" else tables.intron
        return log(probability / emitted(text, [background] * (end - start), start))

    donor = truth.donor[text[69] + text[72:74]]
    donor = donor if variant != "binned" else 0.001 if donor < 0.01 else 0.02 if donor < 0.02 else 0.05
    acceptor = truth.acceptor.get(text[126:128] + text[130], 0.5 / (100 + 0.5 * 64))
    sites = {
        START: odds((1 if variant == "old" else 0.9) * emitted(text, tables.start, 26, 1), 26, 33),
        DONOR: odds(donor, 69, 74),
        ACCEPTOR: odds(acceptor * emitted(text, tables.acceptor, 121, 1), 121, 131),
        STOP: odds(0.2, 177, 180),
    }
    for kind, expected in sites.items():
        assert (first + last)[kind] == pytest.approx(max(expected, model.genes.motifs.floor[kind]), abs=1e-4)
    assert first[CODING_TERM] == pytest.approx(odds(emitted(text, tables.coding * 12, 33), 33, 69), abs=0.02)
    assert last[CODING_TERM] == pytest.approx(odds(emitted(text, (tables.coding * 16)[2:], 131), 131, 177), abs=0.02)


def test_the_first_codons_have_their_own_chain(tmp_path):
    tables, text = write_species(tmp_path / "plain").classes[0], gene_text(0, 0.3)
    write_species(tmp_path / "special", "/Constant/init_coding_len 7\n")
    plain, special = (gene_terms(load_model(tmp_path / name), text)[0, START] for name in ("plain", "special"))
    ratio = emitted(text, (tables.initial * 3)[2:], 35) / emitted(text, (tables.coding * 3)[2:], 35)
    assert special - plain == pytest.approx(COUNTED.coding_weight * log(ratio), abs=1e-4)


def test_length_scores_follow_the_tables_and_their_tails(tmp_path):
    truth = write_species(tmp_path / "species")
    _, _, exons, introns, *_ = load_model(tmp_path / "species").genes
    for length in (40, 90, 91, 5000):
        probability = 0.7 * truth.intron_lengths[length] if length <= 90 else 0.3 / 500 * 0.998 ** (length - 91)
        score = introns.length[min(length, len(introns.length) - 1)] + length * introns.per_base[0]
        assert score == pytest.approx(log(probability) + length * (INTRON_BASE_BONUS - log(0.9999)))
    for kind, table in zip([SINGLE, INITIAL, INTERNAL, TERMINAL], truth.exon_lengths, strict=True):
        expected = log(table[300] / table[150]) - 150 * log(0.9999) + EXON_LENGTH_BONUS * log(2)
        assert exons.length[kind, 300] - exons.length[kind, 150] == pytest.approx(expected)
        assert exons.length_slope[kind] == pytest.approx(log((1 - 2 * table[300]) / 0.9999))


def test_an_imported_model_shares_the_shipped_parts_and_can_be_saved(tmp_path):
    write_species(tmp_path / "species")
    model, shipped = load_model(tmp_path / "species"), load_model("human")
    np.testing.assert_equal(model.comparative, shipped.comparative)
    assert model.genes.exons.terms[MASKED_TERM] == shipped.genes.exons.terms[MASKED_TERM] < 0
    save_model(model, tmp_path / "model.h5")
    np.testing.assert_equal(load_model(tmp_path / "model.h5"), model)


@pytest.mark.parametrize(("newline", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "latin-1")])
def test_files_may_come_from_any_editor(tmp_path, newline, encoding):
    write_species(tmp_path / "a [b]")
    expected = load_model(tmp_path / "a [b]")
    for path in list((tmp_path / "a [b]").iterdir()):
        path.write_text(f"{path.read_text()}# Göttingen\n", encoding, newline=newline)
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
    np.testing.assert_equal(load_model(tmp_path / "a [b]"), expected)


def test_options_may_be_included_even_in_a_circle(tmp_path):
    write_species(tmp_path / "species", "include more.cfg\n")
    (tmp_path / "species/more.cfg").write_text("include BUSCO_run_parameters.cfg\ntranslation_table 6\n")
    assert load_model(tmp_path / "species").provenance["genetic_code"] == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("genemodel bacterium", "prokaryote"),
        ("/ExonModel/infile other.pbl", "'other.pbl', which is no file"),
        ("/Constant/decomp_num_steps 3", "of GC class 3 is missing"),
        ("/Constant/dss_end 3", r"\[DSS\] does not have the 1 \+ 3 bases"),
        ("/Constant/opalprob high", "opalprob is 'high'"),
        ("/ExonModel/k 6", "from 0 to 5"),
        ("include absent.cfg", "absent.cfg: cannot be read"),
    ],
)
def test_unusable_folders_are_refused_with_the_reason(tmp_path, options, message):
    write_species(tmp_path / "species", options)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "species")


def test_a_folder_of_species_is_refused(tmp_path):
    write_species(tmp_path / "species")
    with pytest.raises(InputError, match="holds one species"):
        load_model(tmp_path)


@pytest.mark.parametrize("name", ["parameters.cfg", "exon_probs.pbl", "intron_probs.pbl", "igenic_probs.pbl"])
def test_a_damaged_file_gives_a_valid_model_or_a_clear_error(tmp_path, name):
    write_species(tmp_path / "species", bins=True)
    path = tmp_path / "species" / f"BUSCO_run_{name}"
    original = path.read_bytes()

    @settings(max_examples=25)
    @given(st.data())
    def check(data):
        path.write_bytes(data.draw(damaged(original)))
        try:
            check_model(load_model(path.parent))
        except InputError as error:
            assert str(path.parent) in str(error)

    check()


def test_an_intronless_species_needs_no_intron_file_and_splices_nothing(tmp_path):
    write_species(tmp_path / "species", "genemodel intronless\n")
    (tmp_path / "species/BUSCO_run_intron_probs.pbl").unlink()
    text = simulate_clade(tmp_path, genomes=1, genes=5).sequences["species1"]["chr1"]
    transcripts = predict(make_predictor(load_model(tmp_path / "species"), exon_bias=15), text)
    assert transcripts and all(len(each.cds) == 1 for each in transcripts)


@pytest.mark.parametrize(("table", "warned"), [(1, True), (6, False)])
def test_another_genetic_code_than_the_species_is_warned_of(tmp_path, caplog, table, warned):
    write_species(tmp_path / "species", "translation_table 6\n")
    clade = simulate_clade(tmp_path, genomes=1, genes=1, config={"model": "species", "genetic_code": table})
    with caplog.at_level(logging.WARNING):
        load_given_model(load_config(clade.config))
    assert ("genetic_code: 6" in caplog.text) == warned


@pytest.mark.parametrize("keys", [{"model": "species"}, {"model": "auto", "start_from": ["species"]}])
def test_a_run_takes_a_folder(tmp_path, keys):
    write_species(tmp_path / "species")
    subprocess.run(["cgp-mpi", simulate_clade(tmp_path, genomes=2, genes=3, config=keys).config], check=True)
    assert (tmp_path / "results.h5").exists()


@needs_debian
def test_debians_eukaryotes_all_load_and_predict(tmp_path):
    text, refused, found = simulate_clade(tmp_path, genomes=1, genes=3).sequences["species1"]["chr1"], set(), 0
    for folder in sorted(DEBIAN.iterdir()):
        try:
            model = load_model(folder)
        except InputError as error:
            refused |= set() if "prokaryote" in str(error) else {folder.name}
            continue
        check_model(model)
        found += bool(predict(make_predictor(model, table=model.provenance["genetic_code"]), text))
    assert found >= 140  # the genes are a fly's, and too rich in GC for a few
    assert refused <= {"generic", "Xiphophorus_maculatus"}  # AUGUSTUS cannot load them either


@needs_debian
@pytest.mark.parametrize("species", ["fly", "aedes"])
def test_debians_insects_find_simulated_fly_genes(tmp_path, species):
    clade = simulate_clade(tmp_path, genomes=1, genes=25)
    found = predict(make_predictor(load_model(DEBIAN / species)), clade.sequences["species1"]["chr1"])
    assert len(set(structures(found)) & set(structures(clade.transcripts["species1"]))) >= 18
