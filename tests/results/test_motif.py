import contextlib
import csv
import re

import numpy as np
import pytest
from Bio.Seq import Seq
from hypothesis import given, settings
from hypothesis import strategies as st

from cgp_mpi.cli.main import main
from cgp_mpi.core.errors import InputError
from cgp_mpi.results.motif.search import find_matches, parse_motif
from tests.results.sample import spliced

HYDROPHOBIN = "<{C}(17,85)-C-{C}(5,10)-C-C-{C}(11,44)-C-{C}(8,23)-C-{C}(5,9)-C-C-{C}(6,18)-C-{C}(2,13)>."


def spans(pattern, *proteins):
    matches = find_matches(parse_motif(pattern), [protein.encode() for protein in proteins])
    return [tuple(match) for match in np.transpose(matches).tolist()]


def test_the_hydrophobin_pattern_needs_eight_spaced_cysteines():
    def protein(*gaps):
        return "C".join("A" * gap for gap in gaps)

    shortest, longest = protein(17, 5, 0, 11, 8, 5, 0, 6, 2), protein(85, 10, 0, 44, 23, 9, 0, 18, 13)
    misses = shortest[1:], longest + "A", shortest + "C", protein(20, 5, 1, 11, 8, 5, 0, 6, 2)
    assert spans(HYDROPHOBIN, shortest, *misses, longest) == [(0, 0, len(shortest)), (5, 0, len(longest))]


@pytest.mark.parametrize(
    ("pattern", "protein", "expected"),
    [
        ("A-x(1,3)-C", "AGCDC", [(0, 5)]),
        ("N-{P}-[ST]-{P}.", "NNSSAP", [(0, 4), (1, 5)]),
        ("n {p} [st]", "NASNPS", [(0, 3)]),
        ("MASKE", "AMASKE", [(1, 6)]),
        ("R-L-[G>]", "RLGRLARL", [(0, 3), (6, 8)]),
        ("[<M]-K", "KAKMK", [(0, 1), (3, 5)]),
        ("<{C}*>", "MKV", [(0, 3)]),
        ("B-Z", "DENQDD", [(0, 2), (2, 4)]),
        ("A-x-{P}", "AXX", [(0, 3)]),
        ("^M.{2}(K|R)", "MAARK", [(0, 4)]),
        ("c..c", "ACAAC", [(1, 5)]),
        ("[K-N]P", "ALP", [(1, 3)]),
        ("K?", "AKA", [(1, 2)]),
    ],
)
def test_syntax(pattern, protein, expected):
    assert spans(pattern, protein) == [(0, *span) for span in expected]


CLASSES = st.sampled_from([("A", "A"), ("C", "C"), ("x", "."), ("[AD]", "[AD]"), ("{C}", "[^C]"), ("{AD}", "[^AD]")])
RANGES = st.builds(lambda low, more: (f"({low},{low + more})", f"{{{low},{low + more}}}"), *[st.integers(0, 7)] * 2)
REPEATS = st.sampled_from([("", ""), ("(2)", "{2}"), ("*", "*"), ("(0,2)", "{0,2}")]) | RANGES


@settings(max_examples=400)
@given(
    st.sampled_from([("", ""), ("<", "^"), ("[<A]-", "(?:A|^)")]),
    st.lists(st.tuples(CLASSES, REPEATS), min_size=1, max_size=4),
    st.sampled_from([("", ""), (">", "$"), ("-[C>]", "(?:C|$)")]),
    st.lists(st.text("AACD", max_size=30), max_size=4),
)
def test_prosite_agrees_with_a_backtracking_matcher(head, elements, tail, proteins):
    prosite, regex = (
        head[side] + dash.join(residues[side] + repeat[side] for residues, repeat in elements) + tail[side]
        for side, dash in enumerate(["-", ""])
    )
    expected = []
    for number, protein in enumerate(proteins):
        reach = 0
        for start in range(len(protein)):
            if (match := re.compile(regex).match(protein, start)) and match.end() > max(reach, start):
                expected.append((number, start, reach := match.end()))
    assert spans(prosite, *proteins) == expected


def test_patterns_that_make_backtracking_explode_finish():
    assert spans("x(0,50)-A-" * 60 + "C", "A" * 50_000) == []
    assert spans("A*-" * 40 + "x(0,999999999)-C", "A" * 50_000 + "C") == [(0, 0, 50_001)]
    assert spans("x(999999999)", "A" * 100) == []


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (" ", "empty"),
        ("C-x(4,2)-C", r"smaller number first: \(2,4\)"),
        ("C-x(2-C", "expected a count"),
        ("C--C", r"C--C\n    \^"),
        ("C-", "expected an amino acid"),
        ("N-{P-[ST]", "expected an amino acid"),
        ("A-[]-C", "expected an amino acid"),
        ("A-<C", "expected an amino acid"),
        ("A-[G>]-C", "only in the last"),
        ("A-[G>](2)", "cannot be repeated"),
        ("A-{X}", "excludes every"),
        ("(A|C", "malformed regular expression"),
    ],
)
def test_malformed_patterns_are_explained(pattern, message):
    with pytest.raises(InputError, match=message):
        parse_motif(pattern)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@settings(max_examples=500)
@given(st.text("ACx-[]{}()<>,.*012 ßé\\|", max_size=12))
def test_any_pattern_is_searched_or_refused(pattern):
    with contextlib.suppress(InputError):
        spans(pattern, "MACCA", "")


@pytest.mark.parametrize("pattern", ["[LS]-x(2,14)-[RG]", "[LS].{2,14}[RG]", "<x(3)", "x(3)>"])
def test_genome_positions_translate_to_the_match(sample, capsys, pattern):
    assert main(["motif", str(sample.path), pattern]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines(), delimiter="\t"))
    assert {row["strand"] for row in rows} == {"+", "-"}
    assert "ant.g2.t2" in {row["transcript"] for row in rows}
    for row in rows:
        blocks = [(int(first) - 1, int(last)) for first, last in re.findall(r"(\d+)-(\d+)", row["positions"])]
        coding = spliced(sample.sequences[row["genome"]][row["contig"]], blocks, int(row["strand"] + "1"))
        assert Seq(coding).translate() == row["match"]
        assert len(row["match"]) == int(row["last_residue"]) - int(row["first_residue"]) + 1


def test_no_match_is_a_result_and_a_bad_pattern_is_not(sample, capsys):
    assert main(["motif", str(sample.path), "W(20)"]) == 0
    assert capsys.readouterr().out.count("\n") == 1
    assert main(["motif", str(sample.path), "W(20"]) == 2
    assert not capsys.readouterr().out
