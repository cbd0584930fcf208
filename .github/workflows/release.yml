# A tag such as v0.2.0 builds everything and attaches it to a draft release. Nothing is published to a registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-14, target: aarch64-apple-darwin }
          - { os: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out wheels
      - name: The installed wheel finds a fault
        run: |
          pip install --no-index --find-links wheels stridewise
          stridewise check --fail-on never examples/composition_breaks_its_law.py | grep inadmissible-composition
      - name: Pack the wheel's binary
        env:
          TARGET: ${{ matrix.target }}
        run: |
          mkdir dist
          cp wheels/*.whl dist
          python -m zipfile --extract wheels/*.whl unpacked
          mv unpacked/*.data/scripts "stridewise-$TARGET"
          chmod +x "stridewise-$TARGET"/*
          cp LICENSE "stridewise-$TARGET"
          tar -czf "dist/stridewise-$TARGET.tar.gz" "stridewise-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  vscode:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci && npm run package
        working-directory: lsp/editors/vscode
      - uses: actions/upload-artifact@v4
        with:
          name: vscode
          path: lsp/editors/vscode/stridewise.vsix

  draft:
    if: github.ref_type == 'tag'
    needs: [build, vscode]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
