import re
from xml.etree import ElementTree

import pytest

from cgp_mpi.cli.main import main
from cgp_mpi.results.reader import Results
from cgp_mpi.results.report import loci
from cgp_mpi.results.report.outliers import flag_outliers
from cgp_mpi.results.report.summary import summarize
from cgp_mpi.results.selection import Selection
from tests.results.chromium import open_chromium
from tests.results.sample import write_clade, write_sample


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with open_chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


def open_report(browser, sample, folder, *options):
    assert main(["report", str(sample.path), "-o", str(folder / "report.html"), *options]) == 0
    browser.open(folder / "report.html")
    browser.wait_until("!byId('search').disabled")


def text_of(browser, selector):
    return browser.evaluate(f"document.querySelector('{selector}').textContent")


def click(browser, selector):
    browser.evaluate(f"document.querySelector('{selector}').click()")


def search(browser, query):
    browser.evaluate("byId('found').textContent = ''; byId('search').focus(); byId('search').select()")
    browser.call("Input.insertText", text=query)
    browser.wait_until("byId('found').textContent")
    return text_of(browser, "#found")


def save_picture(browser):
    saved = browser.download("#save")
    assert "NaN" not in saved
    return ElementTree.fromstring(saved)


def of_class(element, name):
    return element.findall(f".//*[@class='{name}']")


def test_the_panels_show_the_run_without_loading_anything(browser, sample, tmp_path):
    open_report(browser, sample, tmp_path)
    assert "antbeeflymoth" in re.sub("[^a-z]", "", text_of(browser, "#genomes"))
    assert "reads used1,234" in text_of(browser, "#evidence")
    assert "75.0% of aligned bases" in text_of(browser, "#convergence")
    assert "regions2.003.00" in text_of(browser, "#time")
    assert [url for url in browser.requests() if not url.startswith("data:")] == [(tmp_path / "report.html").as_uri()]


def test_loci_are_found_by_group_transcript_and_position(browser, sample, tmp_path):
    open_report(browser, sample, tmp_path)
    click(browser, "#next")
    assert text_of(browser, "#found") == "Locus 2 of 18."
    position = sample.genes["ant"][10].transcripts[0].cds[0][0] + 1
    for query, group in {"og1": 1, "BEE.g3.t2": 3, "G-RA": 2, f"chr2:{position:,}": 11}.items():
        search(browser, query)
        assert text_of(browser, "#picture desc").startswith(f"Locus OG{group}:")
    assert search(browser, "nothing") == "No locus matches."
    browser.evaluate("location.hash = '#locus=fly.g7'")
    browser.wait_until("byId('picture').textContent.includes('OG7')")


def test_the_saved_picture_shows_posteriors_links_and_losses(browser, sample, tmp_path):
    open_report(browser, sample, tmp_path)
    saved = save_picture(browser)
    for row, genes in zip(of_class(saved, "genome"), sample.genes.values(), strict=True):
        transcript = genes[0].transcripts[0]
        boxes = sorted(of_class(row, "CDS"), key=lambda box: float(box.get("x")))
        assert [float(box.get("height")) / 20 for box in boxes] == transcript.cds_posteriors[:: transcript.strand]
    assert len(of_class(saved, "link")) == 3 * 6 - 1
    assert "1 exon lost on this branch" in "".join(saved.itertext())


def test_utrs_and_isoforms_are_drawn(browser, sample, tmp_path):
    open_report(browser, sample, tmp_path)
    click(browser, "#next")
    assert len(of_class(save_picture(browser), "UTR")) == 12
    click(browser, "#hits tbody tr:nth-child(3)")
    assert len(of_class(save_picture(browser), "transcript")) == 8
    click(browser, "#isoforms")
    assert len(of_class(save_picture(browser), "transcript")) == 4


def test_markup_in_names_stays_text(browser, tmp_path):
    genomes, contig, gene = ("</script><i>a", "<!--<script>$data", "\"'&amp;"), "<img/src=x>", "<i>é</i>"
    open_report(browser, write_clade(tmp_path, genomes, (contig,), trusted=f"{gene}\x01", loci=3), tmp_path)
    assert search(browser, gene) == "Locus 1 of 1."
    assert browser.evaluate("document.querySelectorAll('img, i').length") == 0
    assert all(name in text_of(browser, "#genomes") for name in genomes)
    text = "".join(save_picture(browser).itertext())
    assert all(name in text for name in [*genomes, contig, gene])


def test_one_genome_without_genes_has_a_report(browser, tmp_path):
    open_report(browser, write_sample(tmp_path, {"a": {"c": "NNNN"}}, {"a": []}), tmp_path)
    assert text_of(browser, "#found") == "No locus matches."
    assert "NaN" not in text_of(browser, "main")


def test_a_page_over_budget_keeps_whole_loci_and_says_so(browser, sample, tmp_path, monkeypatch):
    monkeypatch.setattr(loci, "PAGE_BUDGET", 1000)
    open_report(browser, sample, tmp_path, "--genome", "fly", "--interval", "chr2")
    shown, omitted = re.match(r"Locus 1 of (\d+). This page has no room for (\d+)", text_of(browser, "#found")).groups()
    assert int(shown) + int(omitted) == 9
    assert text_of(browser, "#picture desc") == "Locus OG10: 4 genes in 4 of 4 genomes"


def test_loci_that_take_more_than_expected_are_cut_to_the_limit(sample, monkeypatch):
    def size(packed):
        return sum(len(column["gzip"]) for column in packed["columns"].values())

    with Results(sample.path) as results:
        limit = size(loci.pack_loci(results, Selection())) - 500
        monkeypatch.setattr(loci, "_sizes", lambda gene_set: 1)
        monkeypatch.setattr(loci, "PAGE_BUDGET", limit - 100)
        monkeypatch.setattr(loci, "PAGE_LIMIT", limit)
        packed = loci.pack_loci(results, Selection())
    assert size(packed) <= limit
    assert 0 < packed["omitted"] < 18


def test_the_report_does_not_replace_the_results(sample):
    assert main(["report", str(sample.path), "-o", str(sample.path)]) == 2


def test_regions_that_have_ended_keep_their_final_gap(sample):
    with Results(sample.path) as results:
        curve = summarize(results)["convergence"]["curve"]
    assert [(point["gap"], point["exact"]) for point in curve] == [(21, 0), (3.5, 0), (1.5, 0.5)]


def test_only_large_and_worrying_differences_are_outliers():
    usual = {"median_cds": 1200, "exons_per_gene": None, "partial": 0.01, "with_orthologs": 0.9, "posterior": 0.9}
    figures = [(10000, 0.99), (10000, 0.6), (10000, 0.6), (10400, 0.6), (4000, 0.1)]
    genomes = [usual | {"genes": genes, "aligned": aligned} for genes, aligned in figures]
    flag_outliers(genomes)
    assert [genome["outliers"] for genome in genomes] == [{}] * 4 + [{"genes": 10000, "aligned": 0.6}]
