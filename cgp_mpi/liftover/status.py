"""How a predicted transcript relates to a lift."""

from cgp_mpi.core.genes import Transcript
from cgp_mpi.liftover.lifts import Frame, Lift, frames_length, reading_frames, shared_bases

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
    changes = lift.faults or ["other exon boundaries"]
    if share < WHOLE_SHARE:
        return PARTIAL, ", ".join([*changes, f"has {int(100 * share)}% of the source"])
    return CHANGED if transcript.has_start and transcript.has_stop else PARTIAL, ", ".join(changes)
