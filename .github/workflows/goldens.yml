name: Goldens

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  goldens:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install, with no compiler
        run: python -m pip install --only-binary ":all:" .
      - name: Check the goldens with the numpy back end, then the compiled one
        run: |
          for backend in numpy compiled; do
            simcli test --backend "$backend"
            simcli test tests/portability/scenes --golden tests/portability/golden --backend "$backend"
            simcli test tests/frozen/format-1/scenes --golden tests/frozen/format-1/golden --backend "$backend"
          done
      - name: Keep what differed
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: simcli-results-${{ matrix.os }}-${{ matrix.python }}
          path: simcli-results
