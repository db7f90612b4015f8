"""Genes are the same on the reverse complement, and wherever regions are cut."""

import numpy as np
import pytest

from cgp_mpi.model.files import load_model
from cgp_mpi.prediction.region import predict_region
from tests.crf.naive import turned
from tests.prediction.running import clade_tree, load_regions, make_predictor, open_frame, predict, stitch, structures
from tests.simulate import simulate_clade


@pytest.fixture(scope="module")
def predictor():
    return make_predictor(load_model("fly"))


@pytest.fixture(scope="module")
def lone(tmp_path_factory):
    return simulate_clade(tmp_path_factory.mktemp("lone"), genomes=1, genes=25)


def predict_in_pieces(predictor, text, folder, **settings):
    (folder / "genome.fa").write_text(f">chr1\n{text}\n")
    regions = load_regions({"genome": folder / "genome.fa"}, folder, **settings)
    assert len(regions) > 2
    return stitch([predict_region(region, predictor) for region in reversed(regions)], predictor)


def test_simulated_genes_are_found(lone, predictor):
    found = predict(predictor, lone.sequences["species1"]["chr1"])
    assert len(set(structures(found)) & set(structures(lone.transcripts["species1"]))) >= 18


@pytest.mark.parametrize("name", ["fly", "human", "zymoseptoria"])
def test_the_reverse_complement_has_the_mirrored_genes(lone, name):
    text, predictor = lone.sequences["species1"]["chr1"][1200:], make_predictor(load_model(name))
    text = text[:9000] + "N" * 50 + text[9000:15000].lower() + "N" + text[15000:]
    genes, mirrored = predict(predictor, text), predict(predictor, turned(text))
    mirrored.sort(key=lambda image: -image.cds[-1][1])
    assert len(genes) > 5
    for gene, image in zip(genes, mirrored, strict=True):
        assert gene.cds == [(len(text) - end, len(text) - start) for start, end in image.cds[::-1]]
        assert (gene.strand, gene.phase, gene.has_start, gene.has_stop) == (
            -image.strand,
            image.phase,
            image.has_start,
            image.has_stop,
        )
        assert gene.cds_posteriors == pytest.approx(image.cds_posteriors[::-1], abs=0.05)


def test_a_contigs_genes_do_not_depend_on_its_neighbours(lone, predictor):
    text = lone.sequences["species1"]["chr1"]
    contigs = [text[start : start + 3333] for start in range(0, 30_000, 3333)]
    alone = [(each.strand, each.cds) for contig in contigs for each in predict(predictor, contig)]
    assert [(each.strand, each.cds) for each in predict(predictor, *contigs)] == alone


@pytest.mark.parametrize("size", [1000, 3700, 11_000])
def test_genes_do_not_depend_on_seams(lone, predictor, tmp_path, size):
    """With flanks that hold all that the networks see, and one GC class: its steps count from a segment's start."""
    genes = predictor.model.genes
    content = genes.content._replace(gc_bounds=np.array([0.0, 0.0, 2.0]))
    predictor = make_predictor(predictor.model._replace(genes=genes._replace(content=content)))
    text = lone.sequences["species1"]["chr1"]
    whole = predict(predictor, text)
    cut = predict_in_pieces(predictor, text, tmp_path, region_size=size, segment_size=size, flank_size=6000)
    assert structures(cut) == structures(whole)
    assert [each.posterior for each in cut] == pytest.approx([each.posterior for each in whole], abs=0.1)


@pytest.mark.parametrize("reverse", [False, True])
def test_an_intron_may_span_many_regions(lone, tmp_path, reverse):
    model, text = load_model("fly"), lone.sequences["species1"]["chr1"]
    introns = model.genes.introns._replace(per_base=np.array([1e-4, 0, 0, 0, 0]))
    predictor = make_predictor(model._replace(genes=model.genes._replace(introns=introns, refinement=None)))
    gene = max((each for each in lone.transcripts["species1"] if each.strand > 0), key=lambda each: len(each.cds))
    middle, filler = gene.introns[1][0] + 15, "".join(np.random.default_rng(0).choice(list("AT"), 12_000))
    text = text[gene.cds[0][0] - 300 : middle] + filler + text[middle : gene.cds[-1][1] + 300]
    text = turned(text) if reverse else text
    cut = predict_in_pieces(predictor, text, tmp_path, region_size=2000, segment_size=2000)
    assert structures(cut) == structures(predict(predictor, text))
    assert max(end - start for each in cut for start, end in each.introns) > len(filler)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("ending", ["TAA" + "ATTA" * 100, ""], ids=["complete", "off the contig"])
def test_an_exon_may_span_many_regions(predictor, tmp_path, reverse, ending):
    predictor = make_predictor(predictor.model, intron_bias=-20)
    text = "ATTA" * 100 + "CAAAATG" + open_frame(3000) + ending
    text = turned(text) if reverse else text
    cut = predict_in_pieces(predictor, text, tmp_path, region_size=2000, segment_size=2000)
    assert structures(cut) == structures(predict(predictor, text))
    assert max(end - start for each in cut for start, end in each.cds) > 5000


@pytest.mark.parametrize("size", [20_000, 2_000_000])
def test_every_genome_of_a_rearranged_clade_gets_its_genes(tmp_path, size):
    clade = simulate_clade(tmp_path, genomes=4, genes=12, inversions=3, contig_breaks=2, duplications=1)
    predictor = make_predictor(load_model("fly"), clade_tree(clade))
    regions = load_regions(clade.fastas, tmp_path, clade.alignment, region_size=size, region_size_per_genome=0)
    results = [predict_region(region, predictor) for region in regions]
    assert all(result.convergence.exact and result.convergence.iterations for result in results)
    columns = {}
    for genome, name in enumerate(clade.names):
        truth = dict(zip(structures(clade.transcripts[name]), clade.transcripts[name], strict=True))
        found = stitch(results, predictor, genome)
        right = [(each, truth[key]) for each, key in zip(found, structures(found), strict=True) if key in truth]
        assert len(right) >= 0.7 * len(truth)
        for each, true in right:
            ends = [column for span in each.cds_columns for column in span][:: each.strand]
            assert columns.setdefault(true.gene.removesuffix(".copy"), ends) == ends
