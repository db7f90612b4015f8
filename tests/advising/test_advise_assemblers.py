"""`cgp-mpi advise --tool`, with a pretend assembler and with StringTie."""

import shutil
import sys
from pathlib import Path

import pysam
import pytest
import yaml

from cgp_mpi.cli.main import main
from cgp_mpi.config.advisor_set import read_advisor_set
from cgp_mpi.config.tool import SHIPPED_TOOLS, load_tool
from cgp_mpi.core.errors import InputError
from cgp_mpi.formats.chains import read_ranked_chains, read_reference_chains
from tests.advising import assembler
from tests.advising.assembler import transcript_lines
from tests.launchers import execute, mpich

GENES = 6
FOUND = {"option": "--found", "type": "integer", "default": 1, "min": 0, "max": GENES, "step": 2}
FATE = {"option": "--fate=", "type": "integer", "default": 0, "min": 0, "max": 5, "step": 1}
needs_stringtie = pytest.mark.skipif(not shutil.which("stringtie"), reason="install Debian's stringtie")


def write_reads(path, tags=(("XS", "+", "A"),)):
    """Reads of the reference's transcripts. Those of odd genes cover less than StringTie's default length."""
    header = {"HD": {"VN": "1.6", "SO": "coordinate"}, "SQ": [{"SN": "chr1", "LN": 1000 * GENES}]}
    with pysam.AlignmentFile(path, "wb", header=header) as file:
        for gene in range(GENES):
            shapes = [(100, "150M250N150M")] if gene % 2 == 0 else [(190, "60M250N60M")]
            for copy, (start, cigar) in enumerate(shapes * 10):
                read = pysam.AlignedSegment(file.header)
                read.query_name, read.reference_id, read.reference_start = f"{gene}.{copy}", 0, 1000 * gene + start
                read.cigarstring, read.mapping_quality = cigar, 60
                read.set_tags([*tags, ("NH", 1, "i")])
                file.write(read)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "it's $HOME; {output}"
    folder.mkdir()
    monkeypatch.chdir(folder)
    write_reads("reads.bam")
    Path("reference.gtf").write_text("".join(map(transcript_lines, range(GENES))))
    write_tool(tmp_path)
    return tmp_path


def write_tool(folder, output=("-o", "{output}"), **changes):
    arguments = ["-S", assembler.__file__, str(folder), "{reads}", *output, "{parameters}"]
    tool = {"program": sys.executable, "arguments": arguments, "parameters": {"found": FOUND, "fate": FATE}}
    Path("tool.yaml").write_text(yaml.safe_dump(tool | changes, sort_keys=False))


def arguments(*more, vectors=None, tool="tool.yaml", output="best.gtf"):
    if vectors is not None:
        Path("set.yaml").write_text(yaml.safe_dump({"vectors": vectors}))
        more = (*more, "--set", "set.yaml")
    return ["advise", "--tool", tool, "reads.bam", *more, "--reference", "reference.gtf", "-o", output]


def found(path="best.gtf"):
    return len(read_reference_chains(Path(path)) & read_reference_chains(Path("reference.gtf")))


def test_a_failed_trial_loses_only_itself_and_leaves_no_process(folder, caplog):
    vectors = [*({"found": 6, "fate": fate} for fate in range(1, 6)), {"found": 4}, {"found": 2}]
    assert main(arguments("--timeout", "3", vectors=vectors)) == 0
    assert found() == 4
    for words in ("Killed", "timed out after 3 s", "not a GFF or GTF line", "no usable assembly", "out of memory"):
        assert words in caplog.text
    status = Path(f"/proc/{(folder / 'child').read_text()}/status")
    assert not status.exists() or "zombie" in status.read_text()
    assert not Path("best.gtf.work").exists()


def test_a_tool_without_a_set_is_climbed_and_may_write_to_standard_output(folder):
    write_tool(folder, output=(), parameters={"found": FOUND})
    assert main(arguments()) == 0
    assert found() == GENES


def test_an_interrupted_search_resumes_without_repeating_a_finished_trial(folder):
    command = ["cgp-mpi", *arguments(vectors=[{"found": 5}, {"found": 3}, {"found": 2}])]
    (folder / "stop-at-3").touch()
    assert execute(*command).returncode == 75
    assert not Path("best.gtf").exists()
    assert execute(*command).returncode == 0
    assert (folder / "calls").read_text().split() == ["1", "5", "3", "3", "2"]
    assert found() == 5


def test_a_built_set_serves_the_advisor(folder):
    write_tool(folder, parameters={"found": FOUND})
    shutil.copy("reads.bam", "more.bam")
    assert main(arguments("more.bam", "--build-set", output="mine.yaml")) == 0
    assert yaml.safe_load(Path("mine.yaml").read_text()) == {"vectors": [{"found": GENES}]}
    assert main(arguments("--set", "mine.yaml")) == 0
    assert found() == GENES


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"program": "no-such-assembler"}, "'no-such-assembler' is not installed"),
        ({"program": "false"}, "every trial failed"),
        ({"confidence": "TPM"}, "has no `TPM`"),
        ({"arguments": "{reads} -o {output} {parameters}"}, "no shell splits it"),
        ({"arguments": ["{reads}", "{parameters}", "{out}"]}, "{out} cannot stand here"),
        ({"paramters": {}}, "did you mean 'parameters'"),
        ({"parameters": {"found": FOUND | {"default": 7}}}, "out of range"),
        ({"parameters": {"found": FOUND | {"step": 0}}}, "must be above 0"),
        ({"parameters": {"found": FOUND | {"scale": "log"}}}, "must be above 0"),
        ({"parameters": {"found": FOUND | {"max": None}}}, "`max` is missing"),
        ({"parameters": {"fate": FATE}}, "set.yaml, line 2: vectors: found: unknown parameter"),
    ],
)
def test_a_bad_tool_file_is_refused_with_its_fix(folder, capsys, changes, message):
    write_tool(folder, **changes)
    assert main(arguments(vectors=[{"found": 2}])) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("reference.gtf", transcript_lines(0).replace("chr1", "1"), "no contig name in common"),
        ("reference.gtf", transcript_lines(0).splitlines()[0], "no transcript with an intron"),
        ("reads.bam", "not reads", "cannot read the alignments"),
        ("best.gtf", "precious", "--force"),
    ],
)
def test_bad_files_are_refused_before_any_trial(folder, capsys, file, text, message):
    Path(file).write_text(text)
    assert main(arguments()) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "calls").exists()


def test_an_input_is_never_the_output(folder):
    assert main(arguments("--force", output="reference.gtf")) == 2


def test_chains_ignore_transcript_ends_and_unspliced_transcripts(tmp_path):
    lines = [
        "mRNA\t5\t90\t7.5\t-\t.\tID=a",
        "exon\t60\t90\t1\t-\t.\tParent=a",
        "exon\t5\t20\t1\t-\t.\tParent=a",
        "exon\t200\t900\t99\t-\t.\tParent=b",
    ]
    (path := tmp_path / "assembly.gff3").write_text("".join(f"c\tx\t{line}\n" for line in lines))
    assert read_ranked_chains(path, "score") == [(7.5, ("c", -1, ((20, 59),)))]
    with pytest.raises(InputError, match="not a number"):
        read_ranked_chains(path, "ID")


@pytest.mark.parametrize("name", SHIPPED_TOOLS)
def test_shipped_tools_run_as_they_come_at_their_defaults(name):
    tool = load_tool(name)
    assert not set(tool.options.values()) & set(tool.command(Path("reads.bam"), "out.gtf", ()))
    assert not tool.advisor_set or read_advisor_set(tool.advisor_set, tool.space)


@needs_stringtie
def test_stringtie_accepts_both_ends_of_every_range(folder, caplog):
    space = load_tool("stringtie").space
    vectors = [{each.name: each.allowed(getattr(each, end)) for each in space} for end in ("low", "high")]
    assert main(arguments(tool="stringtie", vectors=vectors)) == 0
    assert "lost" not in caplog.text


@needs_stringtie
def test_stringtie_is_advised_to_keep_short_transcripts_on_any_number_of_ranks(folder):
    assert execute("stringtie", "reads.bam", "-o", "default.gtf").returncode == 0
    assert main(arguments("--trials", "40", tool="stringtie")) == 0
    assert (found("default.gtf"), found()) == (GENES // 2, GENES)
    process = execute(*mpich(3), "cgp-mpi", *arguments("--trials", "40", tool="stringtie", output="ranks.gtf"))
    assert process.returncode == 0, process.stderr
    assert Path("ranks.gtf").read_bytes() == Path("best.gtf").read_bytes()


@needs_stringtie
def test_reads_without_a_strand_are_explained_and_get_it_from_the_genome(folder, caplog):
    write_reads("reads.bam", tags=())
    assert main(arguments("--trials", "1", tool="stringtie")) == 0
    assert "--genome" in caplog.text

    introns = ["GT" + "A" * 246 + "AG", "CT" + "A" * 246 + "AC", "A" * 250]  # forward, reverse and neither
    Path("genome.fa").write_text(">chr1\n" + "".join("C" * 250 + each + "C" * 500 for each in introns * 2))
    assert main(arguments("--trials", "40", "--genome", "genome.fa", "--force", tool="stringtie")) == 0
    chains = {(introns[0][0], strand) for _, strand, introns in read_reference_chains(Path("best.gtf"))}
    assert {(250, 1), (3250, 1)} <= chains <= {(250, 1), (3250, 1), (1250, -1), (4250, -1)}
