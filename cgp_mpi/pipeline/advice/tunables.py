"""Which of our settings advising varies, and how far."""

from collections.abc import Sequence
from dataclasses import replace

from cgp_mpi.advising.space import Parameter, Space, Vector, all_values
from cgp_mpi.config.advisor_set import SHIPPED_FOLDER
from cgp_mpi.config.settings import Settings
from cgp_mpi.evidence.features import Kind, Source
from cgp_mpi.pipeline.inputs import Inputs
from cgp_mpi.synteny.plan import RegionPlan

SHIPPED_SET = SHIPPED_FOLDER / "cgp-mpi.set.yaml"


def _setting(name: str, low: float, high: float, step: float, logarithmic: bool = False) -> Parameter:
    return Parameter(name, getattr(Settings, name), low, high, step, step / 2, logarithmic=logarithmic)


OF_GENES = [
    _setting("exon_bias", -8, 8, 1),
    _setting("intron_bias", -8, 8, 1),
    _setting("temperature", 0.5, 4, 1, logarithmic=True),
]
OF_ALIGNMENT = [
    _setting("alignment_weight", 0, 4, 0.5),
    _setting("phylogeny_weight", 0, 4, 0.5),
    _setting("gain_rate", 1 / 64, 64, 3, logarithmic=True),
    _setting("loss_rate", 1 / 64, 64, 3, logarithmic=True),
]
OF_RNA = [_setting(name, 0, 4, 0.5) for name in ("junction_weight", "contradiction_weight", "expression_weight")]
OF_HINTS = [_setting("hint_weight", 0, 4, 0.5)]
SPACE = [*OF_GENES, *OF_ALIGNMENT, *OF_RNA, *OF_HINTS]


def relevant_space(inputs: Inputs, plans: Sequence[RegionPlan]) -> list[Parameter]:
    """The settings that can matter in these regions."""
    has_rna = has_hints = False
    readers = {genome: store.reader() for genome, store in inputs.evidence.stores.items()}
    for genome, *interval in (segment for plan in plans for segment in plan.owned.tolist()):
        if genome in readers:
            features, depths, _ = readers[genome].read(*interval)
            is_junction = (features["kind"] == Kind.INTRON) & (features["source"] == Source.RNA)
            has_rna = has_rna or is_junction.any() or any(depth.values.any() for depth in depths)
            has_hints = has_hints or not is_junction.all()
    groups = [(True, OF_GENES), (inputs.index, OF_ALIGNMENT), (has_rna, OF_RNA), (has_hints, OF_HINTS)]
    return [parameter for matters, group in groups if matters for parameter in group]


def with_vector(settings: Settings, space: Space, vector: Vector) -> Settings:
    """Settings outside the space stay as they are."""
    values: dict = all_values(space, vector)
    return replace(settings, **values)
