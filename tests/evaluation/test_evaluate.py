import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgp_mpi.cli.main import main
from cgp_mpi.core.genes import Transcript
from cgp_mpi.evaluation.accuracy import evaluate, total_accuracy

BOUNDS = st.lists(st.integers(0, 7), min_size=2, max_size=6, unique=True).map(sorted)
SPANS = BOUNDS.map(lambda bounds: list(zip(bounds[::2], bounds[1::2], strict=False)))
TRANSCRIPTS = st.lists(
    st.builds(Transcript, st.sampled_from("ab"), st.sampled_from([1, -1]), SPANS, gene=st.sampled_from("xyz"))
)


def naive_evaluate(predicted, reference, unknown, isoforms):
    def bases(each):
        return {(each.contig, each.strand, base) for span in each.cds for base in range(*span)}

    def exons(each):
        return {(each.contig, each.strand, span) for span in each.cds}

    def level(features):
        truth, ours = (set().union(*map(features, side)) for side in (reference, predicted))
        return len(truth & ours), len(truth), len(truth & ours), len(ours)

    def genes(side, other):
        matched = [each for each in side if exons(each) in map(exons, other)]
        return tuple(len({(each.contig, each.gene) for each in some}) for some in (matched, side))

    def is_judged(each):
        hidden = {base for span in unknown.get(each.contig, []) for base in range(*span)}
        touches = any(bases(each) & bases(other) for other in reference)
        return touches or hidden.isdisjoint(range(each.cds[0][0], each.cds[-1][1]))

    keys = [(each.contig, each.gene) for each in predicted]
    predicted = [each for i, each in enumerate(predicted) if (isoforms or keys[i] not in keys[:i]) and is_judged(each)]
    gene = genes(reference, predicted) + genes(predicted, reference)
    return gene, level(lambda each: {frozenset(exons(each))}), level(exons), level(bases)


@given(TRANSCRIPTS, TRANSCRIPTS, st.dictionaries(st.sampled_from("ab"), SPANS), st.booleans())
def test_counts_agree_with_sets_of_single_bases(predicted, reference, unknown, isoforms):
    assert evaluate(predicted, reference, unknown, isoforms) == naive_evaluate(predicted, reference, unknown, isoforms)


@given(TRANSCRIPTS, TRANSCRIPTS)
def test_contigs_add_up(predicted, reference):
    parts = [evaluate(*([each for each in side if each.contig == c] for side in (predicted, reference))) for c in "ab"]
    assert total_accuracy(parts) == evaluate(predicted, reference)


def test_unnamed_predictions_are_separate_genes():
    reference = [Transcript("a", 1, [(0, 9)], gene="x"), Transcript("a", 1, [(20, 29)], gene="y")]
    assert evaluate([replace(each, gene="") for each in reference], reference).gene.f1 == 1


def gtf(*rows):
    return "".join(
        f'chr1\tx\tCDS\t{first}\t{last}\t.\t+\t0\tgene_id "{name[0]}"; transcript_id "{name}";\n'
        for name, first, last in rows
    )


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reference.gtf").write_text(gtf(("a1", 1, 30), ("b1", 101, 130)))
    (tmp_path / "ours.gtf").write_text(gtf(("x1", 1, 30), ("y1", 116, 130), ("y2", 101, 130), ("z1", 201, 230)))
    (tmp_path / "ignore.bed").write_text("chr1\t190\t300\n")
    (tmp_path / "empty.gff3").write_text("##gff-version 3\n")
    (tmp_path / "other.gtf").write_text(gtf(("a1", 1, 30)).replace("chr1", "1"))
    return lambda command: (main(["evaluate", *command.split()]), capsys.readouterr().out)


def test_the_command_prints_a_table(run):
    status, table = run("ours.gtf reference.gtf")
    rows = [" ".join(row.split()) for row in table.splitlines()]
    assert status == 0
    assert (rows[1], rows[4]) == ("gene 50.0 33.3 40.0 2 3", "base 75.0 60.0 66.7 60 75")


def test_options_add_isoforms_and_leave_out_the_unknown(run):
    result = json.loads(run("ours.gtf reference.gtf --isoforms --ignore ignore.bed --json")[1])
    assert (result["gene"]["f1"], result["transcript"]["specificity"]) == (100, 66.67)


def test_an_empty_prediction_scores_zero(run):
    assert json.loads(run("empty.gff3 reference.gtf --json")[1])["exon"]["f1"] == 0


@pytest.mark.parametrize("files", ["ours.gtf empty.gff3", "other.gtf reference.gtf", "missing.gtf reference.gtf"])
def test_files_that_cannot_be_compared_are_bad_input(run, files):
    assert run(files) == (2, "")
