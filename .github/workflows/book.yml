# Tests every change, and publishes main. In the repository's settings, set Pages' source to GitHub Actions.
name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.15  # Debian, for its Chromium
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - run: bash .ci/run
      - run: make pdf
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  elsewhere:  # the README's commands for a machine without make
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - run: pipx install uv
      - run: uv run pytest --nbval -n 2 --dist loadscope
      - run: uv run jupyter-book build .

  publish:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
