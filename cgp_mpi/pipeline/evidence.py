"""Evidence in a run: reduced once, read by regions as a guide, and by stitching for UTRs."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from cgp_mpi.config.schema import Config
from cgp_mpi.core.dna import GeneticCode
from cgp_mpi.core.genes import Gene
from cgp_mpi.core.region import Region
from cgp_mpi.evidence.features import RELIABLE
from cgp_mpi.evidence.guide import EvidenceGuide
from cgp_mpi.evidence.settings import EvidenceSettings
from cgp_mpi.evidence.support import count_intron_reads
from cgp_mpi.evidence.utr_model import UtrModel
from cgp_mpi.evidence.utrs import Contig, add_utrs
from cgp_mpi.formats.evidence.reduce import Evidence, reduce_evidence
from cgp_mpi.formats.evidence.store import EvidenceStore
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.parallel.pool import Pool
from cgp_mpi.pipeline.resuming import build_in_tasks
from cgp_mpi.prediction.guide import Guide

logger = logging.getLogger(__name__)


def store_evidence(config: Config, genomes: Sequence[Genome], pool: Pool, folder: Path) -> Evidence:
    if not config.evidence:
        return Evidence({}, [])
    by_name = dict(zip(config.genomes, genomes, strict=True))
    evidence = build_in_tasks(folder, partial(reduce_evidence, config.evidence, by_name), pool)
    for library in evidence.libraries:
        logger.info(f"Evidence for {library}")
    for number, store in evidence.stores.items():
        if (reliability := store.calibration.reliability) < RELIABLE:
            logger.warning(
                f"The junctions of {list(by_name)[number]} mostly contradict each other, so its RNA counts "
                f"{reliability:.2f} times as much as usual; were the reads aligned to only a part of the genome?"
            )
    return evidence


def evidence_guides(
    region: Region, stores: Mapping[int, EvidenceStore], code: GeneticCode, settings: EvidenceSettings
) -> list[Guide]:
    readers = {genome: stores[genome].reader().read for genome in set(region.segments["genome"].tolist()) & set(stores)}
    return [EvidenceGuide(region, readers, code, settings)] if readers else []


def add_transcription(
    genes: Sequence[Gene],
    genome: Genome,
    store: EvidenceStore | None,
    utr_model: Mapping[str, np.ndarray],
    settings: EvidenceSettings,
) -> None:
    """Give genes, sorted by contig, their UTRs and the reads of their introns."""
    model, reader = UtrModel.from_arrays(utr_model), store.reader() if store else None
    for name, group in groupby(genes, lambda gene: gene.transcripts[0].contig):
        number, on_contig = genome.number_of(name), list(group)
        assert number is not None
        read = partial(reader.read, number) if reader else None
        if read:
            count_intron_reads(on_contig, read)
        if settings.utrs and (read or model):
            add_utrs(on_contig, Contig(int(genome.lengths[number]), partial(fetch_within, genome), read), model)


def fetch_within(genome: Genome, contig: str, start: int, end: int) -> np.ndarray:
    """Like a slice of the contig: it may end early."""
    number = genome.number_of(contig)
    assert number is not None
    return genome.fetch(number, start, min(end, int(genome.lengths[number])))
