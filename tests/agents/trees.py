"""A tree in memory, and findings in a form that fits a table."""

import json

import msgspec
from support import POLICY

from spillgate.checks.agents import agent_findings
from spillgate.errors import Missing
from spillgate.policy.model import Policy

ROUTER = "http://127.0.0.1:7466"
V1 = f"{ROUTER}/v1"
AWAY = "https://llm.example.com/v1"


class Files:
    def __init__(self, files):
        self.files = {path: as_bytes(content) for path, content in files.items()}
        self.paths = list(files)

    def read(self, path, limit=None):
        if path not in self.files:
            raise Missing
        return self.files[path]


def as_bytes(content):
    if isinstance(content, dict):
        content = json.dumps(content, indent=2) + "\n"
    return content.encode() if isinstance(content, str) else content


def policy(**changes):
    return msgspec.convert(POLICY | changes, Policy)


def findings(files, **changes):
    return agent_findings(Files(files), policy(**changes))[0]


def verdict(files, **changes):
    """Each finding as its rule and host."""
    return "; ".join(f"{f.rule} {f.host or ''}".strip() for f in findings(files, **changes))


def places(files, **changes):
    return [f"{finding.path}:{finding.line}" for finding in findings(files, **changes)]
