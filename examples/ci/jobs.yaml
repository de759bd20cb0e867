jobs:
  - name: proofread
    surface: nightly
    prompt_file: prompts/proofread.md
    paths: [docs]
    seconds: 1800
    tools: [Read, Edit]
  - name: fixtures
    surface: nightly
    prompt_file: prompts/fixtures.md
    paths: [fixtures]
