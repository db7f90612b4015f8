"""A small AUGUSTUS species folder with random probabilities, and those probabilities by word."""

from itertools import product
from types import SimpleNamespace

import numpy as np

ORDER = 2
CLASSES = 2
OPTIONS = """# a comment
/Constant/trans_init_window 4
/Constant/ass_upwindow_size 5
/Constant/ass_start 2
/Constant/ass_end 1
/Constant/dss_start 9 # the last value counts
/Constant/dss_start 1
/Constant/dss_end 2
/Constant/init_coding_len 0
/Constant/decomp_num_steps 2
/Constant/gc_range_min 0.2
/Constant/gc_range_max 0.8
/Constant/amberprob 0.2 # TAG
/Constant/ochreprob 0.5
/Constant/opalprob 0.3
/ExonModel/k 2
/ExonModel/infile BUSCO_run_exon_probs.pbl
/IntronModel/infile BUSCO_run_intron_probs.pbl
/IGenicModel/infile BUSCO_run_igenic_probs.pbl
"""


def words(length):
    return ["".join(letters) for letters in product("ACGT", repeat=length)]


def write_species(folder, options="", old=False, bins=False):
    """An `old` folder has joint probabilities only, followed by a stray table."""
    random = np.random.default_rng(0)

    def chain(order=ORDER):
        return dict(zip(words(order + 1), random.dirichlet([9] * 4, 4**order).ravel(), strict=True))

    def joint(length):
        return dict(zip(words(length), random.dirichlet([2] * 4**length), strict=True))

    classes = [
        SimpleNamespace(
            coding=[chain() for _ in range(3)],
            initial=[chain() for _ in range(3)],
            intron=chain(),
            intergenic=chain(),
            start=[chain(1) for _ in range(4)],
            acceptor=[chain(1) for _ in range(5)],
        )
        for _ in range(CLASSES)
    ]
    truth = SimpleNamespace(classes=classes, donor=joint(3), acceptor=dict(list(joint(3).items())[::2]))
    truth.exon_lengths, truth.intron_lengths = random.dirichlet([50] * 301, 4), random.dirichlet([50] * 91)
    folder.mkdir(parents=True)
    (folder / "BUSCO_run_parameters.cfg").write_text(OPTIONS + options)
    (folder / "BUSCO_run_metaparameters.cfg").write_text("")
    (folder / "BUSCO_run_exon_probs.pbl").write_text(exon_file(truth, old))
    (folder / "BUSCO_run_intron_probs.pbl").write_text(intron_file(truth, bins))
    (folder / "BUSCO_run_igenic_probs.pbl").write_text(intergenic_file(truth, old))
    return truth


def rows(*columns, scale=1):
    return "".join(f"{word.lower()}\t{' '.join(str(scale * each[word]) for each in columns)}\n" for word in columns[0])


def emission(name, *columns):
    return f"[{name}]\n# size\n{4 ** (ORDER + 1)}\n# k\n{ORDER}\n5\n{rows(*columns)}"


def joint_tables(*columns):
    short = [f"{n}\n{rows(*[dict.fromkeys(words(n + 1), 0.25 ** (n + 1))] * len(columns))}" for n in range(ORDER)]
    return f"[P_ls]\n{''.join(short)}{ORDER}\n{rows(*columns, scale=4**-ORDER)}"


def motif(name, chains):
    lines = [f"{number} {' '.join(map(str, chain.values()))}\n" for number, chain in enumerate(chains)]
    return f"[{name}]\n{len(chains)}\n1\n{''.join(lines)}"


def exon_file(truth, old):
    text = "" if old else "[STARTCODONS]\n2\nATG 0.9\nCTG 0.1\n"
    text += "[LENGTH]\n300\n0.3\n8\n99 99 99 99\n49 49 49 49\n"
    text += "".join(f"{n} {' '.join(map(str, 1000 * row))}\n" for n, row in enumerate(truth.exon_lengths.T))
    for number, each in enumerate(truth.classes, 1):
        text += f"[{number}]\n{joint_tables(*each.coding)}" + "0\nA 12 15 3\n#[EMISSION]\n64\n" * old
        text += motif("TRANSINIT", each.start) + ("" if old else emission("EMISSION", *each.coding))
        text += emission("INITEMISSION", *each.initial)
    return text


def intron_file(truth, bins):
    text = f"[ASS]\n64\n100\n0.5\n{rows(truth.acceptor, scale=1000)}"
    text += (
        f"[DSS]\n64\n100\n0.5\n{rows(truth.donor, scale=1000)}" + "[DSSBIN]\n3\n0.001\n0.01 0.02\n0.02 0.05\n" * bins
    )
    text += "[LENGTH]\n90\n" + "".join(f"{1000 * each}\n" for each in truth.intron_lengths)
    for number, each in enumerate(truth.classes, 1):
        text += f"[{number}]\n[TRANSITION]\n0.7\n500\n{emission('EMISSION', each.intron)}"
        text += motif("ASSMOTIF", each.acceptor)
    return text


def intergenic_file(truth, old):
    return "".join(
        f"[{number}]\n{ORDER}\n{joint_tables(each.intergenic)}" + f"[EMISSION]\n64\n{rows(each.intergenic)}" * (not old)
        for number, each in enumerate(truth.classes, 1)
    )
