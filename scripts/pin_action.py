"""Writes the versions that the Action installs. Run it with the oldest supported Python."""

import json
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parent.parent
# colorama is what click adds on Windows.
WANTED = [".[router]", "hatchling", "colorama"]
# It has no release for the versions of Python that have zstd built in.
MARKERS = {"backports.zstd": '; python_version < "3.14"'}

command = [
    sys.executable,
    "-m",
    "pip",
    "install",
    "--quiet",
    "--dry-run",
    "--ignore-installed",
    "--report",
    "-",
]
report = json.loads(subprocess.check_output([*command, *WANTED], cwd=PROJECT))
versions = {item["metadata"]["name"].lower(): item["metadata"]["version"] for item in report["install"]}
del versions["spillgate"]
lines = [f"{name}=={version}{MARKERS.get(name, '')}\n" for name, version in sorted(versions.items())]
(PROJECT / "action/pins.txt").write_text("".join(["# Written by `make pins`.\n", *lines]), newline="\n")
