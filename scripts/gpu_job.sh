#!/usr/bin/env bash
# The whole GPU job: the tests on the GPU, then the benchmarks into a folder.
#
#   scripts/gpu_job.sh FOLDER [SUITE...]
#
# FOLDER gets one subfolder for the card, laid out like docs/results. The job uses the
# `python` on the PATH, and JOBS processes (default: one a core, at most 12).
set -euo pipefail

if [ $# -lt 1 ]; then
  echo "usage: scripts/gpu_job.sh FOLDER [SUITE...]" >&2
  exit 2
fi
folder=$(realpath -m -- "$1")
shift
jobs=${JOBS:-$(($(nproc) < 12 ? $(nproc) : 12))}
cd "$(dirname "$0")/.."

# With no GPU the tests would pass on the interpreter, and prove nothing about a card.
python -c '
import sys
from snippets.runtime import DEVICE
sys.exit(0 if DEVICE == "cuda" else "gpu_job.sh needs a GPU, and TRITON_INTERPRET unset")'

# These two folders test the site, and import tools that this machine need not have.
OMP_NUM_THREADS=1 python -m pytest -q -n "$jobs" \
  --ignore tests/browser --ignore tests/scripts
# Of what --full adds, only the real weights gain from a GPU. Offline, they are skipped.
python -m pytest -q --full -m full tests/gpt2/test_pretrained.py

python -m snippets bench --out "$folder" --jobs "$jobs" "$@"
