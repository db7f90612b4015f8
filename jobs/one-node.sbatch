#!/usr/bin/env bash
# Annotate a clade on the cores of one node, and export the genes:
#
#   sbatch jobs/one-node.sbatch config.yaml results.h5
#
# `cgp-mpi check config.yaml` estimates the time and memory. If the job ends early, submit it again.
#
#SBATCH --job-name=cgp-mpi
#SBATCH --nodes=1
#SBATCH --ntasks=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
set -euo pipefail
config=${1:?usage: sbatch one-node.sbatch CONFIG RESULTS}
results=${2:?usage: sbatch one-node.sbatch CONFIG RESULTS}

# Unless you submit from a shell that has them, load MPI and activate cgp-mpi's environment here.

mpirun -n "$SLURM_NTASKS" cgp-mpi "$config" --output "$results"
h5-to-gff "$results" -o "${results%.h5}-gff"
