#!/usr/bin/env bash
# Annotate a clade on 256 cores anywhere in the cluster, and export the genes:
#
#   sbatch jobs/many-nodes.sbatch config.yaml results.h5
#
# Every node must see the inputs and the folder of the results. If the job ends early, submit it again.
#
#SBATCH --job-name=cgp-mpi
#SBATCH --ntasks=256
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
set -euo pipefail
config=${1:?usage: sbatch many-nodes.sbatch CONFIG RESULTS}
results=${2:?usage: sbatch many-nodes.sbatch CONFIG RESULTS}

# Unless you submit from a shell that has them, load MPI and activate cgp-mpi's environment here.
# If your site's default does not fit your MPI (`srun --mpi=list`), choose one of:
#   export SLURM_MPI_TYPE=pmi2    # MPICH and its relatives
#   export SLURM_MPI_TYPE=pmix    # Open MPI

srun --kill-on-bad-exit=1 cgp-mpi "$config" --output "$results"
h5-to-gff "$results" -o "${results%.h5}-gff"
