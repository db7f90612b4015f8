"""How a predicted transcript relates to a lift."""

from cgp_mpi.core.genes import Transcript
from cgp_mpi.core.spans import oriented
from cgp_mpi.liftover.lifts import Frame, Lift, frames_length, overlap, reading_frames, shared_bases

IDENTICAL, CHANGED, PARTIAL = "identical", "changed", "partial"

COUNTERPART_SHARE = 0.5  # of the transcript, or of the lift's aligned bases, that both read in the same frame
WHOLE_SHARE = 0.8  # of the source's CDS that a changed gene reads in frame


def is_counterpart(frames: list[Frame], lift: Lift) -> bool:
    return shared_bases(frames, lift.frames) >= COUNTERPART_SHARE * min(frames_length(frames), lift.aligned)


def similarity(frames: list[Frame], lift: Lift) -> float:
    """The shared part of a transcript's and a source's CDS, from 0 to 1, discounted by their divergence."""
    shared = shared_bases(frames, lift.frames)
    return (
        shared
        / (frames_length(frames) + lift.source_length - shared)
        * lift.identity
        * lift.source_length
        / lift.aligned
    )


def describe_lift(transcript: Transcript, lift: Lift) -> tuple[str, str]:
    """The status of a transcript that is not the intact lift itself, and what differs from the source."""
    share = shared_bases(reading_frames(transcript), lift.frames) / lift.source_length
    shortfalls = {
        "no start codon": not transcript.has_start,
        "no stop codon": not transcript.has_stop,
        "intron in place of coding bases": bool(lift.faults) and _splices_out_coding_bases(transcript, lift),
        f"has {int(100 * share)}% of the source": share < WHOLE_SHARE,
    }
    lacks = [text for text, applies in shortfalls.items() if applies]
    return PARTIAL if lacks else CHANGED, ", ".join(lift.faults + lacks) or "other exon boundaries"


def _splices_out_coding_bases(transcript: Transcript, lift: Lift) -> bool:
    """Whether an intron is mostly the source's CDS: that is how a decoder steps over a frameshift or a stop."""
    coding = [frame[:2] for frame in lift.frames]
    introns = oriented(transcript.introns, transcript.strand)
    return any(2 * overlap([intron], coding) > intron[1] - intron[0] for intron in introns)
