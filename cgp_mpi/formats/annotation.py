"""Reading coding transcripts from GTF, GFF3 or GenBank, and checking them against the genome."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import compress, pairwise
from pathlib import Path
from typing import NamedTuple

from cgp_mpi.core.dna import BASE_BITS, GeneticCode, decode, reverse_complement, translate
from cgp_mpi.core.errors import InputError
from cgp_mpi.core.genes import Span, Transcript
from cgp_mpi.core.spans import clip_spans, merge_spans, oriented
from cgp_mpi.formats.draft import Draft
from cgp_mpi.formats.fasta import Genome
from cgp_mpi.formats.genbank import is_genbank, read_genbank_drafts
from cgp_mpi.formats.gff_transcripts import read_gff_drafts
from cgp_mpi.formats.names import require_common_contig

MIN_INTRON_LENGTH = 20  # bases; annotations step over frameshifts with shorter gaps
_PARTIAL = "no start codon", "no stop codon", "unknown bases"  # such a transcript can still be read as a protein
_MISPLACED = "no single strand", "contig not in the genome", "beyond the contig's end"


class Annotation(NamedTuple):
    transcripts: list[Transcript]  # in the file's order
    skipped: Counter[str]  # transcripts by reason
    skipped_spans: dict[str, list[Span]]  # by contig, merged: the extent of each skipped CDS
    flawed: list[tuple[Transcript, str]]  # the skipped ones that lie in the genome, and why; no reason if only partial


def read_annotation(path: Path, genome: Genome | None = None, code: GeneticCode | None = None) -> Annotation:
    """The coding transcripts of a file.

    With a genome and its code, only intact and complete ones, their stop codon included however the
    file has it. Without, all that have a strand, joined to their stop_codon lines; `has_start` and
    `has_stop` then tell only whether the phase and the length allow one.
    """
    contigs = genome.names if genome else []
    drafts = read_genbank_drafts(path, set(contigs)) if is_genbank(path) else read_gff_drafts(path)
    require_common_contig(path, dict.fromkeys(draft.contig for draft in drafts), contigs)
    transcripts: list[Transcript] = []
    skipped: Counter[str] = Counter()
    skipped_spans, flawed = defaultdict(list), []
    for draft in drafts:
        if not draft.cds:
            skipped["non-coding"] += 1
            continue
        transcript = _transcript(draft)
        fault = "" if draft.strand else "no single strand"
        if genome and code:
            fault = fault or _structure_fault(draft, transcript, genome) or _complete(transcript, genome, code)
        transcript.exons = _exons_around_cds(transcript)
        if fault:
            skipped[fault] += 1
            skipped_spans[draft.contig].append((transcript.cds[0][0], transcript.cds[-1][1]))
            if fault not in _MISPLACED:
                flawed.append((transcript, "" if fault in _PARTIAL else fault))
        else:
            transcripts.append(transcript)
    if genome and not transcripts:
        raise _nothing_usable(path, skipped)
    merged = {contig: merge_spans(spans) for contig, spans in skipped_spans.items()}
    return Annotation(transcripts, skipped, merged, flawed)


def read_annotations(paths: Iterable[Path], genome: Genome, code: GeneticCode) -> Annotation:
    """Several files of one genome, as one annotation. A CDS that an earlier file has is left out."""
    joined = Annotation([], Counter(), {}, [])
    for path in paths:
        annotation = read_annotation(path, genome, code)
        earlier = {_cds_key(each) for each in joined.transcripts} | {_cds_key(each) for each, _ in joined.flawed}
        new = [each for each in annotation.transcripts if _cds_key(each) not in earlier]
        joined.flawed.extend(pair for pair in annotation.flawed if _cds_key(pair[0]) not in earlier)
        joined.transcripts.extend(new)
        joined.skipped.update(
            annotation.skipped + Counter({"in an earlier file": len(annotation.transcripts) - len(new)})
        )
        for contig, spans in annotation.skipped_spans.items():
            joined.skipped_spans[contig] = merge_spans(joined.skipped_spans.get(contig, []) + spans)
    return joined


def describe_skipped(skipped: Counter[str]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common())


def _cds_key(transcript: Transcript) -> tuple:
    return transcript.contig, transcript.strand, *transcript.cds


def _nothing_usable(path: Path, skipped: Counter[str]) -> InputError:
    if skipped.keys() <= {"non-coding"}:
        return InputError(f"{path}: has no CDS; give coding genes here, and assembled transcripts under `evidence`")
    return InputError(
        f"{path}: has no complete coding transcript ({describe_skipped(skipped)}); "
        "check that it belongs to this assembly, and check `genetic_code`"
    )


def _transcript(draft: Draft) -> Transcript:
    cds = merge_spans([part[:2] for part in draft.cds] + draft.stop_codon)
    phase = (min(draft.cds) if draft.strand > 0 else max(draft.cds))[2]
    transcript = Transcript(draft.contig, draft.strand, cds, merge_spans(draft.exons), phase)
    transcript.name, transcript.gene = draft.name, draft.gene
    transcript.has_start, transcript.has_stop = phase == 0, (transcript.cds_length - phase) % 3 == 0
    return transcript


def _structure_fault(draft: Draft, transcript: Transcript, genome: Genome) -> str:
    contig = genome.number_of(draft.contig)
    if contig is None:
        return "contig not in the genome"
    if transcript.cds[0][0] < 0 or transcript.cds[-1][1] > genome.lengths[contig]:
        return "beyond the contig's end"
    transcript.exons = clip_spans(transcript.exons, 0, int(genome.lengths[contig]))
    if draft.is_pseudogene:
        return "pseudogene"
    if any(left[1] > right[0] for left, right in pairwise(sorted({part[:2] for part in draft.cds}))):
        return "frameshift"
    if any(end - start < MIN_INTRON_LENGTH for start, end in transcript.introns):
        return f"intron under {MIN_INTRON_LENGTH} bases"
    return ""


def _complete(transcript: Transcript, genome: Genome, code: GeneticCode) -> str:
    """Settle the start and stop, adding a stop that the file left out. Returns the transcript's fault, if any."""
    contig = genome.number_of(transcript.contig)
    assert contig is not None
    length = int(genome.lengths[contig])
    next_codon = clip_spans(_next_codon(transcript), 0, length)
    extended = merge_spans(transcript.cds + next_codon)
    bases = genome.fetch_spans(contig, extended) & BASE_BITS
    if transcript.strand < 0:
        bases = reverse_complement(bases)
    protein, following = (
        translate(bases[transcript.phase : transcript.cds_length], code),
        translate(bases[transcript.cds_length :], code),
    )
    if "*" in (protein[:-1] if transcript.has_stop else protein):
        return "stop codon inside"
    transcript.has_start &= decode(bases[:3]) == "ATG"
    transcript.has_stop &= "*" in protein[-1:] + following
    if transcript.has_stop and not protein.endswith("*"):
        transcript.cds = extended
    flaws = not transcript.has_start, not transcript.has_stop, "X" in protein
    return next(compress(_PARTIAL, flaws), "")


def _next_codon(transcript: Transcript) -> list[Span]:
    """The three bases after the CDS: along the exons if they go that far, or else along the genome."""
    cds_end, exons = oriented(transcript.cds, transcript.strand)[-1][1], oriented(transcript.exons, transcript.strand)
    codon, missing = [], 3
    for start, end in exons if clip_spans(exons, cds_end - 1, cds_end) else []:  # bare UTR lines skip the stop
        start = max(start, cds_end)
        if missing and start < end:
            codon.append((start, min(end, start + missing)))
            missing -= codon[-1][1] - start
    return oriented([(cds_end, cds_end + 3)] if missing else codon, transcript.strand)


def _exons_around_cds(transcript: Transcript) -> list[Span]:
    """The exons, or none if they add no UTR or contradict the CDS."""
    cds = transcript.cds
    exons = merge_spans(transcript.exons + cds)
    return exons if exons != cds and clip_spans(exons, cds[0][0], cds[-1][1]) == cds else []
