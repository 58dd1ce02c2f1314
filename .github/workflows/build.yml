# Builds, tests and installs every released target on its own system. The result is the artifact "dist".
name: Build

on:
  workflow_call:
    inputs:
      page-url:
        description: Where the app is published
        type: string
      repository-url:
        description: The repository's address
        type: string
      release-url:
        description: Where the installers download from
        type: string

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, rustflags: -Ctarget-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.rustflags }}
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: scripts/cross-cargo.sh "$TARGET" test
      - run: scripts/cross-cargo.sh "$TARGET" build --release
        env:
          CCN_BUILD_PAGE_URL: ${{ inputs.page-url }}
          CCN_BUILD_REPOSITORY_URL: ${{ inputs.repository-url }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/cross/${{ matrix.target }}/release/ccn
            target/cross/${{ matrix.target }}/release/ccn.exe
          if-no-files-found: error

  package:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: '*-*-*'
          path: builds
      - run: |
          builds=()
          for binary in builds/*/ccn*; do builds+=("$(basename "$(dirname "$binary")")=$binary"); done
          scripts/package.sh dist "${builds[@]}"
        env:
          CCN_BUILD_RELEASE_URL: ${{ inputs.release-url }}
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  install:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    env:
      CCN_DOWNLOAD_BASE: dist
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - name: Install, and answer a question
        if: runner.os != 'Windows'
        run: |
          sh <dist/install.sh
          scripts/demo.sh ~/.local/bin/ccn | grep -F '"Which framework?":"React"'
      - name: Install with Windows PowerShell
        if: runner.os == 'Windows'
        shell: powershell
        run: Get-Content -Raw dist/install.ps1 | Invoke-Expression
      - name: Upgrade with PowerShell 7
        if: runner.os == 'Windows'
        shell: pwsh
        run: Get-Content -Raw dist/install.ps1 | Invoke-Expression
