"""Self-training: a model's own confident genes as examples, and how well a model fits them."""

from functools import partial
from statistics import fmean

import numpy as np

from cgp_mpi.core.dna import MASKED, UNKNOWN
from cgp_mpi.core.genes import Transcript
from cgp_mpi.core.region import Region
from cgp_mpi.core.tasks import RunTasks
from cgp_mpi.crf.exons import exon_keys, exon_lengths, exons_of_cds
from cgp_mpi.crf.parameters import CONTENT_SCALE, Content
from cgp_mpi.crf.strand import INTRON, make_piece
from cgp_mpi.prediction.genes import decode_genes
from cgp_mpi.prediction.region import predict_region
from cgp_mpi.prediction.task import Predictor
from cgp_mpi.training.counting import Counts, add_counts, count_words
from cgp_mpi.training.examples import ContigGenes, Example, intron_lengths, label_piece
from cgp_mpi.training.tables import estimate_content

SHORTEST_CDS = 300  # bases: shorter genes are too often chance
LEAST_POSTERIOR = 0.3  # mean over the gene's exons, the alignment's scores included
FEWEST_INTRONS = 100
MOST_MASKED = 0.3  # share of the CDS: transposons must not set the codon usage


def predicted_example(region: Region, predictor: Predictor) -> Example:
    """What a region's one segment owns, with its confident genes. Other genes are unknown, or if masked intergenic."""
    (segment,) = region.segments
    tables = predict_region(region, predictor).tables
    transcripts = [gene.transcripts[0] for gene in decode_genes(tables, [""] * (segment["contig"] + 1), predictor)]
    start, end, shift = (
        int(segment["owned_start"]),
        int(segment["owned_end"]),
        int(segment["offset"] - segment["start"]),
    )
    genes, unknown = [], []
    for each in transcripts:
        masked = sum(np.count_nonzero(region.sequence[low + shift : high + shift] & MASKED) for low, high in each.cds)
        if masked > MOST_MASKED * each.cds_length:
            continue
        if _is_confident(each):
            genes.append([exons_of_cds(each.cds, each.strand < 0, each.has_start, each.has_stop, each.phase)])
        else:
            unknown.append((each.cds[0][0], each.cds[-1][1]))
    piece = make_piece(region.sequence[start + shift : end + shift].copy(), 0)
    return label_piece(piece, ContigGenes.of(genes, unknown), -start)


def sequence_likelihood(content: Content, example: Example) -> float:
    """Nats for all counted bases of one strand: as background, but coding ones by their codon position."""
    counts = count_words(content.gc_bounds, example)
    background = np.sum(counts.content.sum(axis=2) * content.background, dtype=float) / 2
    return float(background + _coding_odds(content, counts))


def adaptation_gain(content: Content, folds: list[Counts], run: RunTasks) -> float:
    """Nats per coding base by which tables from the other folds explain each fold's genes better than `content`."""
    gains = run(partial(_gain_of_fold, content, folds), range(len(folds)))
    return float(sum(gains) / max(1, add_counts(folds).content[..., :INTRON].sum()))


def retained_share(before: list[Example], after: list[Example]) -> float:
    """Of the exons of one round, the share that the next has too, on the windows that both predicted."""
    kept = [np.isin(exon_keys(old.exons), exon_keys(new.exons)) for old, new in zip(before, after, strict=False)]
    return float(np.concatenate([*kept, [False]]).mean())


def coding_share(examples: list[Example]) -> float:
    """Of the known, unmasked bases."""
    unmasked = sum(np.count_nonzero(each.piece.sequence < UNKNOWN) for each in examples)
    return sum(int(exon_lengths(each.exons).sum()) for each in examples) / max(int(unmasked), 1)


def median_intron(examples: list[Example]) -> int | None:
    """In bases, if there are enough introns to tell."""
    lengths = intron_lengths(examples)
    return int(np.median(lengths)) if len(lengths) >= FEWEST_INTRONS else None


def _gain_of_fold(content: Content, folds: list[Counts], number: int) -> float:
    fold, others = folds[number], add_counts(folds[:number] + folds[number + 1 :])
    adapted, coding = estimate_content(others, content.gc_bounds), fold.content[..., :INTRON].sum(axis=2)
    background = np.sum(coding * (adapted.background - content.background))
    return _coding_odds(adapted, fold) - _coding_odds(content, fold) + background


def _coding_odds(content: Content, counts: Counts) -> float:
    return float(np.sum(counts.content[..., :INTRON] * (content.table[..., :INTRON] / CONTENT_SCALE)))


def _is_confident(transcript: Transcript) -> bool:
    return transcript.cds_length >= SHORTEST_CDS and fmean(transcript.cds_posteriors) >= LEAST_POSTERIOR
