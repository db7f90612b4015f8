"""`cgp-mpi evaluate`: compare predicted genes with a reference annotation."""

import argparse
import json
import logging
from pathlib import Path

from cgp_mpi.core.errors import InputError
from cgp_mpi.core.genes import Transcript
from cgp_mpi.evaluation.accuracy import evaluate
from cgp_mpi.evaluation.summary import accuracy_data, accuracy_table
from cgp_mpi.formats.names import require_common_contig

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prediction", metavar="PREDICTION", type=Path, help="GFF3, GTF or GenBank")
    parser.add_argument("reference", metavar="REFERENCE", type=Path, help="GFF3, GTF or GenBank")
    parser.add_argument(
        "--ignore",
        metavar="BED",
        type=Path,
        help="stretches whose genes are unknown; predictions there count only if they touch a reference CDS",
    )
    parser.add_argument("--isoforms", action="store_true", help="score all predicted transcripts, not one per gene")
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")


def run(args: argparse.Namespace) -> int:
    from cgp_mpi.formats.bed import read_bed

    unknown = read_bed(args.ignore) if args.ignore else {}
    predicted, reference = _read(args.prediction), _read(args.reference)
    if not reference:
        raise InputError(f"{args.reference}: has no CDS; the reference must list coding genes")
    if not predicted:
        logger.warning("%s: has no CDS", args.prediction)
    require_common_contig(args.prediction, _contigs(predicted), _contigs(reference), str(args.reference))
    if unknown and unknown.keys().isdisjoint(_contigs(predicted + reference)):
        logger.warning("%s: has no effect, for it names no contig that has genes; check the spelling", args.ignore)
    accuracy = evaluate(predicted, reference, unknown, args.isoforms)
    print(json.dumps(accuracy_data(accuracy), indent=2) if args.json else accuracy_table(accuracy))
    return 0


def _read(path: Path) -> list[Transcript]:
    from cgp_mpi.formats.annotation import describe_skipped, read_annotation

    annotation = read_annotation(path)
    if annotation.skipped:
        logger.info("%s: skipped transcripts (%s)", path, describe_skipped(annotation.skipped))
    return annotation.transcripts


def _contigs(transcripts: list[Transcript]) -> dict[str, None]:
    return dict.fromkeys(transcript.contig for transcript in transcripts)
