# Annotates pull requests with what they bring in.
name: check
on: [push, pull_request, merge_group]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # the base too, however many commits a merge group has
      - uses: your-org/spillgate@v0.2.0
        with:
          sarif-file: spillgate.sarif
