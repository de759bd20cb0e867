"""Writes the files that are generated from the code. A test fails when they are stale."""

import json
from pathlib import Path

from spillgate.output.explanation import rules_page
from spillgate.policy.model import json_schema

PROJECT = Path(__file__).parent.parent
GENERATED = {
    "docs/rules.md": rules_page(),
    "docs/turn_deadline.schema.json": json.dumps(json_schema(), indent=2) + "\n",
}

if __name__ == "__main__":
    for name, text in GENERATED.items():
        (PROJECT / name).write_text(text, encoding="utf-8", newline="\n")
