#!/usr/bin/env bash
# Annotate a clade in short or preemptible slots, and export the genes:
#
#   sbatch --partition=PREEMPTIBLE jobs/preemptible.sbatch config.yaml results.h5
#
# Slurm requeues the job when it is preempted. Two minutes before its time limit, the job stops and
# requeues itself. Either way it resumes from its checkpoints.
#
#SBATCH --job-name=cgp-mpi
#SBATCH --ntasks=64
#SBATCH --mem-per-cpu=2G
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --open-mode=append
set -euo pipefail
config=${1:?usage: sbatch preemptible.sbatch CONFIG RESULTS}
results=${2:?usage: sbatch preemptible.sbatch CONFIG RESULTS}
max_restarts=50

# Unless you submit from a shell that has them, load MPI and activate cgp-mpi's environment here.

requeue() {
    if ((${SLURM_RESTART_COUNT:-0} >= max_restarts)); then
        echo "Not finished after $max_restarts restarts; submit the job again to go on." >&2
    else
        scontrol requeue "$SLURM_JOB_ID"
    fi
    exit 75
}

# Run a command in the background, because the shell handles signals only while it waits.
# Slurm warns this shell alone; not every mpirun would get the warning otherwise.
run_until_warned() {
    local child status=0 warned=false
    "$@" &
    child=$!
    trap 'warned=true; kill -USR1 "$child" 2> /dev/null || true' USR1
    wait "$child" || status=$?
    if $warned; then
        wait "$child" || true
        requeue
    fi
    ((status != 75)) || requeue
    return "$status"
}

run_until_warned mpirun -n "$SLURM_NTASKS" cgp-mpi "$config" --output "$results"
run_until_warned h5-to-gff "$results" -o "${results%.h5}-gff"
