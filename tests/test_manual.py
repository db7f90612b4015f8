"""The manual's commands run as printed, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from tests.launchers import execute, mpich

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def shell_blocks(page):
    return [code for language, code in CODE_BLOCK.findall((ROOT / page).read_text("utf-8")) if language == "sh"]


def run_blocks(blocks, folder):
    mpich(2)
    done = execute("bash", "-euo", "pipefail", "-c", "".join(blocks), cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_gives_genes_for_every_genome(tmp_path):
    scripts, *commands = shell_blocks("README.md")  # the scripts are what runs the tests
    assert all((ROOT / line.split()[0]).is_file() for line in scripts.splitlines())
    run_blocks(commands, tmp_path)
    assert ["\tCDS\t" in path.read_text() for path in tmp_path.glob("clade/gff/*.gff3")] == [True] * 8


def test_the_tutorial_runs_from_the_exported_alignment_to_lifted_genes(tmp_path):
    cactus, *commands = shell_blocks("docs/tutorial.md")
    assert cactus.startswith("cactus-hal2maf")
    run_blocks(commands, tmp_path)
    assert (tmp_path / "clade/confident/hg38.proteins.fa").read_text().startswith(">")
    assert "source_gene=hg38:" in (tmp_path / "clade/lifted/mm10.gff3").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
