name: Measure and publish

# Never on pull_request: a fork's code must not reach the self-hosted runner.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: publish

jobs:
  tests:
    uses: ./.github/workflows/tests.yml

  gpu:
    needs: tests
    if: vars.GPU_RUNNER == 'true'
    runs-on: [self-hosted, gpu]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - run: uv run --extra peers scripts/gpu_job.sh "$RUNNER_TEMP/records"
      - uses: actions/upload-artifact@v7
        with:
          name: records
          path: ${{ runner.temp }}/records
          if-no-files-found: error

  build:
    needs: [tests, gpu]
    # With no GPU runner that job is skipped, and the committed records are used.
    if: >-
      !cancelled() && needs.tests.result == 'success'
      && contains(fromJSON('["success", "skipped"]'), needs.gpu.result)
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - if: needs.gpu.result == 'success'
        uses: actions/download-artifact@v8
        with:
          name: records
          path: docs/results
      - run: uv run triton-measured results --require-fresh > /dev/null
      - run: uv run mkdocs build --strict
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    needs: build
    if: ${{ !cancelled() && needs.build.result == 'success' && github.ref == 'refs/heads/main' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
