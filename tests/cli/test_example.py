"""`cgp-mpi example`."""

import shlex

from cgp_mpi.cli.main import main
from cgp_mpi.config.load import load_config
from cgp_mpi.formats.fasta import index_genome
from cgp_mpi.formats.maf import index_alignment
from cgp_mpi.formats.newick import read_tree


def test_the_example_is_small_credited_and_consistent(tmp_path, capsys):
    folder = tmp_path / "my example"
    assert main(["example", str(folder)]) == 0
    assert f"cgp-mpi {shlex.quote(str(folder / 'config.yaml'))}" in capsys.readouterr().out
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 1_000_000
    assert "augustus-doc" in (folder / "CREDITS.txt").read_text("utf-8")

    config = load_config(folder / "config.yaml")
    genomes = [index_genome(fasta, tmp_path / name) for name, fasta in config.genomes.items()]
    index = index_alignment(config.alignment, list(config.genomes), genomes, tmp_path)
    assert len(genomes) == 8
    assert index.aligned_bases.min() > 5000
    assert read_tree(config.tree, list(config.genomes))[1]


def test_a_changed_file_is_replaced_only_on_request(tmp_path, capsys):
    assert main(["example", str(tmp_path)]) == main(["example", str(tmp_path)]) == 0
    (tmp_path / "tree.nwk").write_text("mine")
    (tmp_path / "config.yaml").unlink()
    assert main(["example", str(tmp_path)]) == 2
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "tree.nwk").read_text() == "mine"
    assert not (tmp_path / "config.yaml").exists()
    assert main(["example", str(tmp_path), "--force"]) == 0
    assert "hg38" in (tmp_path / "tree.nwk").read_text()


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "taken").touch()
    assert main(["example", str(tmp_path / "taken")]) == 2
