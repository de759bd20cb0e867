"""Folders that look writable, while the writes go to memory. Test runners write into node_modules.

bubblewrap has overlays only from 0.11 on, so they are mounted just before it starts, in a namespace that
ends with it. Linux allows that without root from 5.11 on.
"""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# The real folders are reached through numbered links, since mount's options cannot spell every name.
_MOUNT_ALL = """
set -e
cd "$0"
mount -n -t tmpfs tmpfs writes
for lower in lower/*; do
    n=${lower#lower/}
    mkdir "writes/$n" "writes/$n.work"
    layers="lowerdir=$lower,upperdir=writes/$n,workdir=writes/$n.work"
    mount -n -t overlay -o "userxattr,$layers" overlay "merged/$n"
done
exec "$@"
"""


class Overlays(NamedTuple):
    launcher: list[str]
    """Goes before a command. Only that command sees the overlays."""
    merged: dict[Path, Path]
    """Where each folder's overlay is."""


def prepare_overlays(folders: Sequence[Path], scratch: Path) -> Overlays:
    """There are none if this machine does not allow them."""
    if not folders:
        return Overlays([], {})
    for part in ("lower", "writes", "merged"):
        (scratch / part).mkdir(parents=True)
    merged = {
        folder: scratch / "merged" / str(number) for number, folder in enumerate(dict.fromkeys(folders))
    }
    for folder, place in merged.items():
        place.mkdir()
        (scratch / "lower" / place.name).symlink_to(folder)
    launcher = ["unshare", "--map-root-user", "--mount", "/bin/sh", "-c", _MOUNT_ALL, str(scratch)]
    try:
        subprocess.run([*launcher, "true"], input=b"", capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return Overlays([], {})
    return Overlays(launcher, merged)
