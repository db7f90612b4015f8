"""A source genome and an edited copy of it, aligned by construction, and running the product on a config."""

import csv
import re
from typing import NamedTuple

import yaml

from benchmarks.liftover import COMPLEMENT
from cgp_mpi.cli.main import main
from cgp_mpi.core.genes import Gene
from cgp_mpi.results.reader import Results
from tests.launchers import execute


class Run(NamedTuple):
    genes: dict[str, list[Gene]]  # by genome
    table: list[dict[str, str]]  # liftover.tsv
    gff: dict[str, bytes]

    def lifted(self, genome, source):
        return [gene for gene in self.genes[genome] if gene.source == source]

    def rows(self, genome, source):
        return [
            (row["status"], row["reason"])
            for row in self.table
            if (row["target_genome"], row["source_gene"]) == (genome, source)
        ]


def run(config, **changes):
    """Run a config, with some keys changed, into a result of its own."""
    name = f"run{len(list(config.parent.glob('run*.yaml')))}"
    path, results, folder = (config.with_name(name + suffix) for suffix in (".yaml", ".h5", ""))
    path.write_text(
        yaml.safe_dump(yaml.safe_load(config.read_text()) | changes | {"output": results.name}, sort_keys=False)
    )
    assert main([str(path)]) == 0
    process = execute("h5-to-gff", results, "-o", folder, "--liftover")
    assert process.returncode == 0, process.stderr
    with Results(results) as opened, (folder / "liftover.tsv").open() as table:
        genes = {genome: opened.genes(genome) for genome in opened.genomes}
        gff = {each.name: each.read_bytes() for each in folder.glob("*.gff3")}
        return Run(genes, list(csv.DictReader(table, delimiter="\t")), gff)


def write_gff3(path, transcripts):
    lines = ["##gff-version 3\n"]
    for each in transcripts:
        spans = each.exons or each.cds
        features = [("mRNA", (spans[0][0], spans[-1][1]), ".", f"ID={each.name};Parent={each.gene}")]
        features += [("exon", span, ".", f"Parent={each.name}") for span in each.exons]
        done = -each.phase
        for start, end in each.cds[:: each.strand]:
            features.append(("CDS", (start, end), -done % 3, f"Parent={each.name}"))
            done += end - start
        for kind, (start, end), phase, attributes in features:
            lines.append(
                f"{each.contig}\t.\t{kind}\t{start + 1}\t{end}\t.\t{'-+'[each.strand > 0]}\t{phase}\t{attributes}\n"
            )
    path.write_text("".join(lines))


class Pair:
    """`source` has a letter for each base; `target` has what became of it: nothing, a letter, or a letter and more."""

    def __init__(self, sequence):
        self.source, self.target, self.unaligned = list(sequence), list(sequence), set()

    def put(self, strand, position, letters, both=False):
        """Overwrite bases from an oriented position on: x on the plus strand, -x on the minus strand."""
        for step, letter in enumerate(letters):
            base, letter = (
                (position + step, letter) if strand > 0 else (~(position + step), letter.translate(COMPLEMENT))
            )
            self.target[base] = letter
            if both:
                self.source[base] = letter

    def delete(self, start, end):
        self.target[start:end] = [""] * (end - start)

    def in_target(self, spans):
        return [tuple(len("".join(self.target[:at])) for at in span) for span in spans]

    def write(self, folder):
        source, target = "".join(self.source), "".join(self.target)
        (folder / "source.fa").write_text(f">chr1\n{source}\n")
        (folder / "target.fa").write_text(f">chr1\n{target}\n")
        flags = "".join("-" if base in self.unaligned else "+" for base in range(len(source)))
        blocks = []
        for start, end in (match.span() for match in re.finditer(r"\+{1,500}", flags)):
            pairs = list(zip(self.source[start:end], self.target[start:end], strict=True))
            upper, lower = ("".join(pair[side].ljust(max(len(pair[1]), 1), "-") for pair in pairs) for side in (0, 1))
            low, high = self.in_target([(start, end)])[0]
            blocks.append(
                f"a\ns source.chr1 {start} {end - start} + {len(source)} {upper}\n"
                f"s target.chr1 {low} {high - low} + {len(target)} {lower}\n\n"
            )
        (folder / "alignment.maf").write_text("##maf version=1\n" + "".join(blocks))
        (folder / "tree.nwk").write_text("(source:0.1,target:0.1);\n")
        config = {"genomes": {"source": "source.fa", "target": "target.fa"}, "alignment": "alignment.maf"}
        config |= {"tree": "tree.nwk", "model": "fly", "annotations": {"source": "source.gff3"}}
        (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return folder / "config.yaml"
