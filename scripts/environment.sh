# Sourced by the other scripts. `enter_environment EXTRAS` goes to the checkout, installs it into
# .venv with those extras unless that is up to date, and puts .venv first on PATH, so that
# `mpiexec` is the one that matches the MPI library in it. $PYTHON chooses the interpreter.

find_python() {
    local candidate
    for candidate in ${PYTHON:+"$PYTHON"} python3 python3.14 python3.13 python3.12 python3.11; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "Python 3.11 or later was not found; install it, or set PYTHON to it." >&2
    return 1
}

enter_environment() {
    local extras=$1 python
    local stamp=".venv/installed-$extras"
    cd "$(dirname "${BASH_SOURCE[0]}")/.."
    if [[ ! -x .venv/bin/pip ]]; then
        python=$(find_python)
        "$python" -m venv .venv
    fi
    if [[ ! $stamp -nt setup.cfg ]]; then
        echo "Installing cgp-mpi[$extras] into $PWD/.venv" >&2
        .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable ".[$extras]"
        touch "$stamp"
    fi
    export PATH="$PWD/.venv/bin:$PATH"
    unset MPI4PY_LIBMPI
}
