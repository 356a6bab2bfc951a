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
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.11"
      - run: .ci/run ${{ matrix.triton }}

  # The README's commands as a newcomer meets them, with the newest Python. Only Linux has
  # Triton, so elsewhere the site is built without it.
  newcomer:
    name: the site on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.15"
      - if: runner.os == 'Linux'
        run: uv run triton-measured doctor
      - run: uv run mkdocs build --strict

  # The bounds in pyproject.toml would hide a new release, so this job steps past them.
  unbounded:
    name: the latest torch and Triton, whatever they are
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.12"
      - run: uv sync && uv pip install --upgrade torch
      - run: uv run --no-sync pytest -q --full tests/kernels tests/ops tests/simulator docs
