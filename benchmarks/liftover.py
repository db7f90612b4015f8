"""How many trusted genes that are aligned and intact in another genome come out there as that same gene.

usage: python -m benchmarks.liftover DATA WORK --source GENOME --model MODEL

DATA has genomes/*.fa, alignment.maf[.gz] and train/GENOME.gtf (CDS lines, stop codon included). The
expected genes are worked out here, base by base from the MAF's text, with no code of cgp-mpi. A
transcript is expected in a genome if every base of its CDS is aligned there, in order on one strand
of one contig, and the exons between the images of its exon ends are an open reading frame from ATG
to a stop, with GT or GC and AG, or the source's own bases, at each splice site.
"""

import argparse
import gzip
import json
import subprocess
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import numpy as np

STOPS = {"TAA", "TAG", "TGA"}
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def read_fasta(path):
    records = (record.partition("\n") for record in path.read_text()[1:].split("\n>"))
    return {header.split()[0]: bases.replace("\n", "") for header, _, bases in records}


def read_gtf(path):
    """{(gene, transcript, contig, strand): ascending CDS spans}"""
    transcripts = defaultdict(list)
    for line in path.read_text().splitlines():
        contig, _, kind, first, last, _, strand, _, attributes = line.split("\t")
        if kind == "CDS":
            names = [attributes.split(f'{key} "')[1].split('"')[0] for key in ("gene_id", "transcript_id")]
            transcripts[*names, contig, strand].append((int(first) - 1, int(last)))
    return {key: sorted(spans) for key, spans in transcripts.items()}


def read_gff3(path):
    """{(contig, strand, CDS spans): the attributes of its gene}"""
    features, spans = {}, defaultdict(list)
    for line in path.read_text().splitlines():
        if not line.startswith("#"):
            contig, _, kind, first, last, _, strand, _, text = line.split("\t")
            attributes = {key: unquote(value) for key, value in (pair.split("=") for pair in text.split(";"))}
            if kind == "CDS":
                spans[attributes["Parent"], contig, strand].append((int(first) - 1, int(last)))
            elif "ID" in attributes:
                features[attributes["ID"]] = attributes
    return {
        (contig, strand, tuple(sorted(cds))): features[features[name]["Parent"]]
        for (name, contig, strand), cds in spans.items()
    }


def maf_blocks(path):
    block = []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        for line in lines:
            if line.startswith("a"):
                yield block
                block = []
            elif line.startswith("s"):
                block.append(line.split()[1:])
    yield block


def row_positions(row):
    """The forward-strand position in each column, or -1."""
    _, start, _, strand, length, text = row
    is_base = np.frombuffer(text.encode(), np.uint8) != ord("-")
    along = int(start) + np.cumsum(is_base) - 1
    return np.where(is_base, along if strand == "+" else int(length) - 1 - along, -1)


def map_bases(maf, source, transcripts):
    """{(source contig, genome): (target sequence name and strand, position) of each coding base}"""
    coding = defaultdict(set)
    for (_, _, contig, _), spans in transcripts.items():
        coding[f"{source}.{contig}"].update(base for span in spans for base in range(*span))
    coding = {name: np.array(sorted(bases)) for name, bases in coding.items()}
    places, images = {}, {}
    for block in maf_blocks(maf):
        for row in (row for row in block if row[0] in coding):
            bases, own = coding[row[0]], row_positions(row)
            slots = np.searchsorted(bases, own).clip(max=len(bases) - 1)
            wanted = bases[slots] == own
            for other in block if wanted.any() else []:
                genome, _, contig = other[0].partition(".")
                image = images.setdefault((row[0], genome), np.full((2, len(bases)), -1, np.int32))
                image[0, slots[wanted]] = places.setdefault((contig, other[3] == row[3]), len(places))
                image[1, slots[wanted]] = row_positions(other)[wanted]
    return coding, list(places), images


def spell(sequence, spans, strand):
    letters = "".join(sequence[start:end] for start, end in spans).upper()
    return letters if strand == "+" else letters[::-1].translate(COMPLEMENT)


def splice_sites(sequence, spans, strand):
    introns = [spell(sequence, [(left[1], right[0])], strand) for left, right in pairwise(spans)]
    return [(intron[:2], intron[-2:], len(intron)) for intron in introns[:: 1 if strand == "+" else -1]]


def is_intact(sequence, spans, strand, source_sites):
    cds = spell(sequence, spans, strand)
    codons = [cds[at : at + 3] for at in range(0, len(cds), 3)]
    is_open = codons[0] == "ATG" and codons[-1] in STOPS and not STOPS & set(codons[:-1]) and set(cds) <= set("ACGT")
    return is_open and all(
        donor in ("GT", "GC", theirs[0]) and acceptor in ("AG", theirs[1]) and length >= 20
        for (donor, acceptor, length), theirs in zip(splice_sites(sequence, spans, strand), source_sites, strict=True)
    )


def project(spans, strand, bases, places, image):
    """The contig, strand and spans of a wholly aligned transcript, or None."""
    exons = [image[:, slice(*np.searchsorted(bases, span))] for span in spans]
    place, position = np.concatenate(exons, axis=1)
    if position.min() < 0 or place.min() != place.max():
        return None
    contig, same_way = places[place[0]]
    if (np.diff(position) * (1 if same_way else -1) <= 0).any():
        return None
    lifted = sorted((int(exon[1].min()), int(exon[1].max()) + 1) for exon in exons)
    return contig, "+" if (strand == "+") == same_way else "-", tuple(lifted)


def compare(fastas, maf, source, gtf, gff_folder):
    """For each genome, how many transcripts are expected, come out exactly, and also name their source."""
    transcripts, own = read_gtf(gtf), read_fasta(fastas[source])
    coding, places, images = map_bases(maf, source, transcripts)
    counts = {}
    for genome, fasta in fastas.items():
        sequences, found, counts[genome] = read_fasta(fasta), read_gff3(gff_folder / f"{genome}.gff3"), Counter()
        for (gene, _, contig, strand), spans in transcripts.items():
            name = f"{source}.{contig}"
            lifted = (name, genome) in images and project(spans, strand, coding[name], places, images[name, genome])
            if genome == source:
                lifted = contig, strand, tuple(spans)
            if lifted and is_intact(
                sequences[lifted[0]], lifted[2], lifted[1], splice_sites(own[contig], spans, strand)
            ):
                attributes = found.get(lifted, {})
                named = attributes.get("source_gene") == f"{source}:{gene}" or attributes.get("ID") == gene
                counts[genome].update(expected=1, exact=int(lifted in found), named=int(named))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="a folder for the run; a finished one there is used again")
    parser.add_argument("--source", required=True)
    parser.add_argument("--model", required=True)
    args = parser.parse_args()
    data = args.data.resolve()
    fastas = {path.stem: path for path in sorted(data.glob("genomes/*.fa"))}
    maf, gtf = next(data.glob("alignment.maf*")), data / "train" / f"{args.source}.gtf"
    if not (args.work / "gff").exists():
        args.work.mkdir(parents=True, exist_ok=True)
        config = {"genomes": fastas, "alignment": maf, "annotations": {args.source: gtf}, "model": args.model}
        (args.work / "config.yaml").write_text(json.dumps(config, default=str, indent=1))
        for command in ["cgp-mpi", "config.yaml"], ["h5-to-gff", "results.h5", "-o", "gff", "--liftover"]:
            subprocess.run(command, cwd=args.work, check=True)
    counts = compare(fastas, maf, args.source, gtf, args.work / "gff")
    counts["all targets"] = sum((count for genome, count in counts.items() if genome != args.source), Counter())
    print("genome\taligned and intact\tsame CDS\tand named after its source\tshare")
    for genome, count in counts.items():
        share = count["named"] / max(count["expected"], 1)
        print(f"{genome}\t{count['expected']}\t{count['exact']}\t{count['named']}\t{share:.3%}")


if __name__ == "__main__":
    main()
