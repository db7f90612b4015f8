"""Compare default, advised and random-set StringTie, and optionally rebuild the shipped advisor set.

usage: python -m benchmarks.advise_stringtie DATA [--ship]
"""

import argparse
import random
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from cgp_mpi.advising.advisor import advise, build_advisor_set
from cgp_mpi.advising.scoreboard import Scoreboard, Trial
from cgp_mpi.advising.space import DEFAULTS, Vector, random_vector
from cgp_mpi.config.tool import load_tool
from cgp_mpi.parallel.launch import open_pool
from cgp_mpi.pipeline.advice.assemblies import AssemblyTrials, Sample
from cgp_mpi.pipeline.advice.sets import save_built_set

RANDOM_VECTORS = 60  # random sets are drawn from so many
RANDOM_SETS = 1000
SMALL_SET = 2  # vectors besides the defaults
COLUMNS = ("Default", f"Greedy {SMALL_SET}", "Advised", "Random set", "Own ascent")


def short_reads(sets: Path) -> list[Sample]:
    fly, mouse = sets / "flybam/as-published/flybase.exons.gtf", sets / "vert8/as-published/ensembl.mm10.gff3"
    return [
        *(Sample(reads, fly) for reads in sorted(sets.glob("flybam/evidence/*.bam"))),
        *(
            Sample(reads, mouse, sets / "vert8/genomes/mm10.fa")
            for reads in sorted(sets.glob("vert8/evidence/mm10.*.bam"))
        ),
    ]


def fresh_board(known: Scoreboard, samples: list[int]) -> Scoreboard:
    """A board of some of the samples that has seen no trial, but runs none that `known` has."""
    spaces = [known.spaces[sample] for sample in samples]
    return Scoreboard(spaces, lambda trials: known.score([Trial(samples[number], each) for number, each in trials]))


def compare(known: Scoreboard, sample: int, advisor_set: list[Vector]) -> list[float]:
    """The AUCs of COLUMNS."""

    def advised(vectors: list[Vector], trials: int | None = None) -> float:
        board = fresh_board(known, [sample])
        return board.scores[0][advise(board, vectors, trials or len({DEFAULTS, *vectors}))]

    generator = random.Random(0)
    drawn = [random_vector(known.spaces[sample], generator) for _ in range(RANDOM_VECTORS)]
    by_chance = mean(advised(generator.sample(drawn, len(advisor_set))) for _ in range(RANDOM_SETS))
    return [advised([]), advised(advisor_set[:SMALL_SET]), advised(advisor_set), by_chance, advised([], 300)]


def print_table(rows: dict[str, list[float]]) -> None:
    print(f"| BAM | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for name, scores in rows.items():
        print(f"| {name} | {' | '.join(f'{100 * score:.2f}' for score in scores)} |")
    columns = list(zip(*rows.values(), strict=True))
    print(f"| Mean | {' | '.join(f'{100 * mean(column):.2f}' for column in columns)} |")
    gains = [median(new / old - 1 for new, old in zip(column, columns[0], strict=True) if old) for column in columns]
    print(f"| Median gain | | {' | '.join(f'{gain:+.0%}' for gain in gains[1:])} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", type=Path, metavar="DATA", help="the folder of benchmark sets")
    parser.add_argument("--ship", action="store_true", help="also rewrite the shipped advisor set")
    args = parser.parse_args()
    tool, samples = load_tool("stringtie"), short_reads(args.sets)
    everyone, rows = list(range(len(samples))), {}
    with open_pool() as pool, TemporaryDirectory() as work, TemporaryDirectory() as long_work:
        known = AssemblyTrials(tool, samples, pool, Path(work)).board
        if args.ship:
            save_built_set(fresh_board(known, everyone), [each.reads.name for each in samples], None, tool.advisor_set)
        for number, sample in enumerate(samples):
            vectors = build_advisor_set(fresh_board(known, [other for other in everyone if other != number]))
            rows[f"`{sample.reads.name}`, {len(vectors)} vectors"] = compare(known, number, vectors)
        files = ("evidence/hg38.isoseq.bam", "as-published/refseq.hg38.gtf", "genomes/hg38.fa")
        human = Sample(*(args.sets / "vert8" / name for name in files))
        long_reads = AssemblyTrials(tool._replace(fixed_options=["-L"]), [human], pool, Path(long_work)).board
        vectors = build_advisor_set(fresh_board(known, everyone))
        rows[f"`{human.reads.name}` with `-L`, {len(vectors)} vectors"] = compare(long_reads, 0, vectors)
        print_table(rows)


if __name__ == "__main__":
    main()
