name: Package

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Qt's libraries and torch's CPU build
        if: runner.os == 'Linux'
        run: |
          python -c "from training_tools.setup_and import install_qt_libraries as i; i()"
          pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
      - run: pip install --editable ".[package]"
      - run: python -m training_tools.package
      - name: Translate with the packaged app
        run: |
          program=$(find "dist/Desktop MT" -maxdepth 4 -type f \( -name desktop-mt -o -name desktop-mt.exe \))
          echo "Der Hund ist alt." | "$program" translate --from de --to en | grep dog
      - uses: actions/upload-artifact@v4
        with:
          name: desktop-mt-${{ runner.os }}
          path: dist/desktop-mt-*
