# Annotates pull requests with what they bring in.
name: check
on: [push, pull_request]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 2 # the base branch too
      - uses: your-org/spillgate@v0.1.0
        with:
          sarif-file: spillgate.sarif
