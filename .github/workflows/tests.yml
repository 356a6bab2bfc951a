name: Tests

on:
  workflow_call: # by publish.yml, on each push to main
  pull_request:
  schedule:
    - cron: "17 4 * * 1" # weekly, to catch a dependency that has moved
  workflow_dispatch:

permissions:
  contents: read

jobs:
  cpu:
    name: ${{ matrix.triton }} Triton, no GPU
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        triton: [oldest, newest]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - run: .ci/run ${{ matrix.triton }}

  # The bounds in pyproject.toml would hide a new release, so this job steps past them.
  unbounded:
    name: the latest torch and Triton, whatever they are
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.12"
      - run: uv sync && uv pip install --upgrade torch
      - run: uv run --no-sync pytest -q --full tests/kernels tests/ops tests/simulator docs
