name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

concurrency: release

jobs:
  prepare:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pages: read
    outputs:
      page-url: ${{ steps.pages.outputs.base_url }}
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the crate's version
        run: grep -xF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - id: pages
        uses: actions/configure-pages@v5
      - name: Check that the app will be served over HTTPS
        run: '[[ $PAGE_URL == https://* ]]'
        env:
          PAGE_URL: ${{ steps.pages.outputs.base_url }}

  build:
    needs: prepare
    uses: ./.github/workflows/build.yml
    with:
      page-url: ${{ needs.prepare.outputs.page-url }}/
      repository-url: ${{ github.server_url }}/${{ github.repository }}
      release-url: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}

  # The app goes first, because the binaries' pairing links point at it.
  app:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: x86_64-unknown-linux-musl
      - run: chmod +x ccn && ./ccn page site
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4

  publish:
    needs: app
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/SHA256SUMS
      - name: Publish, with the newest section of the changelog as notes
        run: |
          awk '/^## / { sections++; next } sections == 1' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --title "ccn ${GITHUB_REF_NAME#v}" --notes-file notes.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
