name: simcli

on: [push, pull_request]

permissions:
  contents: read

env:
  # The package named simcli on PyPI is another project, so simcli is installed from a URL.
  SIMCLI_SOURCE: "" # FILL IN: where pip finds simcli, such as git+https://HOST/OWNER/simcli.git@COMMIT
  SIMCLI_CACHE_DIR: ${{ github.workspace }}/.simcli-cache

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # simcli reads older goldens and assets from git

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        id: install
        run: |
          python -m pip install "${SIMCLI_SOURCE:?is empty; set it at the top of this workflow}" pytest
          # Compiled kernels hold for one Python, one set of packages and one kind of CPU.
          key=$({ python --version; python -m pip freeze; grep -m1 'model name' /proc/cpuinfo || true; } | sha256sum)
          echo "cache-key=simcli-${RUNNER_ARCH}-${key:0:16}" >> "$GITHUB_OUTPUT"

      - name: Restore the compiled kernels
        id: cache
        uses: actions/cache/restore@v6
        with:
          path: ${{ env.SIMCLI_CACHE_DIR }}
          key: ${{ steps.install.outputs.cache-key }}

      - name: Compile them
        if: steps.cache.outputs.cache-hit != 'true'
        run: simcli warm

      # Saved before the tests, so that a failing run keeps them too.
      - name: Save them
        if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          path: ${{ env.SIMCLI_CACHE_DIR }}
          key: ${{ steps.install.outputs.cache-key }}

      - name: Check the scenes
        run: simcli test

      - name: Run the tests
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: pytest

      # HEAD merges the pull request into its base. Status 1 only says that goldens changed.
      - name: Explain the change of goldens
        id: diff
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event_name == 'pull_request' }}
        run: simcli diff HEAD^1 || { [ $? -eq 1 ] && echo "changed=true" >> "$GITHUB_OUTPUT"; }

      # To accept a change, download this and run: simcli accept --results simcli-results.zip
      - name: Upload the report
        if: ${{ failure() || steps.diff.outputs.changed }}
        uses: actions/upload-artifact@v7
        with:
          name: simcli-results
          path: simcli-results/
          if-no-files-found: ignore
