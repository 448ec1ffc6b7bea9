# The tests that `make test-windows` runs under Wine, on Windows itself and with the real Rtools.
name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    name: R ${{ matrix.r }}
    runs-on: windows-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        r: ["4.2", release]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # This also installs the Rtools that goes with the version of R.
      - uses: r-lib/actions/setup-r@v2
        with:
          r-version: ${{ matrix.r }}
          use-public-rspm: true

      - name: Install what the tests need
        shell: Rscript {0}
        run: |
          wanted <- c("Rcpp", "jsonlite", "testthat")
          install.packages(wanted)
          for (name in wanted) loadNamespace(name)

      # In PowerShell, a bare R is an alias of Invoke-History.
      - name: Install mixprof
        run: R.exe CMD INSTALL .

      - name: Test
        run: Rscript.exe tests/windows/run.R
