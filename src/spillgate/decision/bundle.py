"""A bundle: exactly the bytes that were classified, and the same archive for the same input."""

import gzip
import hashlib
import io
import json
import tarfile
from collections.abc import Sequence
from pathlib import Path

from spillgate.decision.payload import Payload
from spillgate.files import replacing
from spillgate.state.records import Decision

FORMAT_VERSION = 1


def write_bundle(out: Path, decision: Decision, payload: Payload, copy: Path, tools: Sequence[str]) -> None:
    """`copy` is the folder that the cleared files were written to. Links without content are not in it."""
    names = (name for name in sorted(payload.files) if (copy / name).is_file())
    members = {f"files/{name}": (copy / name).read_bytes() for name in names}
    if payload.prompt and decision.lane != "split":
        members["prompt.txt"] = payload.prompt
    manifest = {
        "version": FORMAT_VERSION,
        "surface": decision.surface,
        "policy_sha256": decision.policy_sha256,
        "allowed_tools": sorted(set(tools)),
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in members.items()},
    }
    members = {"manifest.json": json.dumps(manifest, indent=2).encode() + b"\n"} | members
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(out) as file,
        gzip.GzipFile(filename="", fileobj=file, mode="wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT, encoding="utf-8") as archive,
    ):
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            # From the content, since a checkout's modes differ between machines.
            entry.size, entry.mode = len(data), 0o755 if data.startswith(b"#!") else 0o644
            archive.addfile(entry, io.BytesIO(data))
