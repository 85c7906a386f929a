# Builds and tests every platform. A tag such as v1.2.3 also publishes them, with the secret NPM_TOKEN.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.94.0

jobs:
  check:
    runs-on: ubuntu-24.04
    # The installers need Debian: Ubuntu's Chromium is a snap, and its arm64 packages are in another archive.
    container: rust:1.94.0-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-x64-musl, target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-arm64-musl, target: aarch64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { platform: darwin-x64, target: x86_64-apple-darwin, runner: macos-15 }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: win32-x64-msvc, target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component llvm-tools --target ${{ matrix.target }}
      - if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install -r scripts/dist/requirements.txt
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      - run: npm run dist -- ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/*.tgz
          if-no-files-found: error

  # The tests run on the very binary that is published, which the loader finds as an installed package.
  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24, 26]
        host:
          - { platform: linux-x64-gnu, runner: ubuntu-24.04 }
          - { platform: linux-x64-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.host.runner }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    env:
      TESTS: npm ci && npm install --no-save ./dist/*.tgz && node scripts/test.js --prebuilt
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: ${{ matrix.host.platform }}
          path: dist
      - if: ${{ !endsWith(matrix.host.platform, 'musl') }}
        uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - if: ${{ !endsWith(matrix.host.platform, 'musl') }}
        run: sh -c "$TESTS"
      - if: endsWith(matrix.host.platform, 'musl')
        run: docker run --rm -v "$PWD:/project" -w /project node:${{ matrix.node }}-alpine sh -c "$TESTS"

  publish:
    if: github.ref_type == 'tag'
    needs: [check, test]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - uses: actions/download-artifact@v5
        with:
          path: dist/platforms
          merge-multiple: true
      - run: npm run dist -- main
      # The main package goes last, so that nobody can install it before its binaries exist.
      - name: Publish whatever an earlier attempt did not
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NODE_AUTH_TOKEN"
          version=${GITHUB_REF_NAME#v}
          if [[ $version == *-* ]]; then tag=next; else tag=latest; fi
          for tarball in ./dist/platforms/*.tgz ./dist/*.tgz; do
            name=$(basename "$tarball" "-$version.tgz")
            if [ -z "$(npm view "$name@$version" version 2>/dev/null)" ]; then
              npm publish "$tarball" --provenance --access public --tag "$tag"
            fi
          done
