"""The ignored folders of installed packages, which a sandboxed command needs in order to run the tests."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from spillgate.policy.globs import GlobSet
from spillgate.runner.isolate import ScratchCopy

# Not caches such as __pycache__ or .turbo. They are made from the project's files, withheld ones included.
_PACKAGE_FOLDERS = frozenset(
    (
        "node_modules",
        "bower_components",
        "jspm_packages",
        ".yarn",
        ".venv",
        "venv",
        "__pypackages__",
        "vendor",
    )
)
CACHES = (".cache", ".vite", ".vitest")
"""Such caches inside a package folder."""


def package_folders(copy: ScratchCopy, exclude: Sequence[str]) -> list[str]:
    """Those beside a part of the project that is in the copy. A link to one elsewhere counts too."""
    root, inventory, excluded = copy.repo.root, copy.listing.inventory, GlobSet(exclude)
    ignored_links = set(inventory.links).intersection(inventory.ignored)
    return [
        name
        for name in (*inventory.dependency_folders, *sorted(ignored_links))
        if _holds_packages(root, name)
        and (copy.root / _project_folder(name)).is_dir()
        and not excluded.matches(f"{name}/*")
    ]


def _holds_packages(root: Path, name: str) -> bool:
    # A link is judged by where it leads, so that one named `vendor` cannot bring in just any folder.
    real = Path(os.path.realpath(root / name))
    parts = PurePosixPath(name).parts if real == root / name else (real.name,)
    return real.is_dir() and (not _PACKAGE_FOLDERS.isdisjoint(parts) or (real / "pyvenv.cfg").is_file())


def _project_folder(name: str) -> str:
    """`web` for `web/node_modules`, and for `web/vendor/bundle`."""
    parts = name.split("/")
    depth = next((depth for depth, part in enumerate(parts) if part in _PACKAGE_FOLDERS), len(parts) - 1)
    return "/".join(parts[:depth])
