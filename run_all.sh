#!/usr/bin/env bash
# Sets up .venv on first use, then runs the notebooks, the tests or JupyterLab.
set -euo pipefail

usage() {
  cat <<'EOF'
usage: run_all.sh                           regenerate every report from the records, and
                                            check a sample of them by retraining
       run_all.sh [OPTIONS] [NOTEBOOK...]   run these notebooks, or all
       run_all.sh test [PYTEST ARGS]        ruff, mypy, the direction of imports, pytest and nbval
       run_all.sh gpu                       check the CUDA path: tests, notebooks, benchmark
       run_all.sh lab [JUPYTER ARGS]        open JupyterLab

  -p NAME=VALUE               train a trial beside the records, as with -p epochs=10
  --preset smoke|quick|full   train at this size whatever is not yet recorded
  --refresh                   train from nothing, by default in full; earlier records stay
  --data PATH                 add an archive or a folder of datasets first
  --scheduler ADDRESS         train the folds on this Dask cluster
  --python EXE                use this environment instead of .venv
  --update-notebooks          keep the outputs in notebooks/, as --preset full does
EOF
}

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")" && pwd)
mode=run python="" args=() data=()
while (($#)); do
  case $1 in
    -h | --help) usage; exit ;;
    --python=* | --data=*) set -- "${1%%=*}" "${1#*=}" "${@:2}"; continue ;;
    --python | --data)
      (($# > 1)) || { echo "error: $1 needs a value" >&2; exit 2; }
      if [[ $1 == --python ]]; then python=$2; else data+=(--data "$2"); fi
      shift ;;
    test | gpu | lab) if [[ $mode == run ]]; then mode=$1; else args+=("$1"); fi ;;
    *) args+=("$1") ;;
  esac
  shift
done

if [[ -n $python ]]; then
  found=$(command -v "$python") || { echo "error: no such Python: $python" >&2; exit 2; }
  python=$(cd "$(dirname "$found")" && pwd)/$(basename "$found")
  export PYTHONPATH="$root/lib${PYTHONPATH:+:$PYTHONPATH}"
else
  python=$root/.venv/bin/python
  stamp=$(echo "$root" | cat - "$root/pyproject.toml" "$root/constraints.txt" | cksum)
  (
    # A second run_all.sh waits here for the first one's set-up.
    if command -v flock >/dev/null; then flock 9; fi
    if [[ $(cat "$root/.venv/installed" 2>/dev/null) != "$stamp" ]]; then
      python3 -c 'import sys; sys.exit(sys.version_info < (3, 11, 5) and
        "error: python3 is older than 3.11.5; see --python, or environment.yml")'
      echo "Setting up $root/.venv (a few minutes, once)" >&2
      if [[ $(uname) == Linux && ${PIP_EXTRA_INDEX_URL:-} != */whl/cpu* ]]; then
        cat >&2 <<EOF
PyPI's torch for Linux comes with CUDA, and is about 3 GB to download. Without an NVIDIA GPU,
you can stop now and get the much smaller build for CPUs:
  PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu $0
EOF
      fi
      python3 -m venv "$root/.venv"
      cd "$root"
      "$python" -m pip install -c constraints.txt -e ".[notebooks,test]" >&2
      echo "$stamp" >.venv/installed
    fi
  ) 9<"$root/pyproject.toml"
fi

if [[ $mode == run ]]; then
  exec "$python" -m gesturebook run ${data[@]+"${data[@]}"} ${args[@]+"${args[@]}"}
fi
for ((i = 1; i < ${#data[@]}; i += 2)); do "$python" -m gesturebook data add "${data[i]}"; done
if [[ $mode == lab ]]; then
  exec "$python" -m jupyterlab --notebook-dir "$root" \
    --LabApp.default_url=/lab/tree/notebooks/overview.ipynb ${args[@]+"${args[@]}"}
fi
cd "$root"
if [[ $mode == gpu ]]; then
  "$python" -c 'import sys, torch; sys.exit(not torch.cuda.is_available() and
    "error: torch sees no CUDA device" or 0)'
  "$python" -m pytest tests -m gpu
  "$python" -m gesturebook run --preset smoke
  exec "$python" -m gesturebook benchmark step
fi
"$python" -m ruff check
"$python" -m ruff format --check
"$python" -m mypy
"$python" -c 'from importlinter.cli import lint_imports_command as main; main()'
exec "$python" -m pytest --numprocesses 2 --dist loadfile ${args[@]+"${args[@]}"}
