"""Where this copy of spillgate came from, for the hook and the workflows that `init` prints."""

import json
import re
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from spillgate.repo.git import GitError, Repo

_PLACEHOLDER = "your-org/spillgate"
_GITHUB_ARCHIVE = r"(https://github\.com/[^/]+/[^/]+)/(?:archive|releases)/.*"


class InstallSource(NamedTuple):
    url: str
    revision: str

    @property
    def action(self) -> str:
        """What follows `uses:`. GitHub takes an action only from one of its own repositories."""
        name = re.fullmatch(r"https://github\.[\w.-]+/([\w.-]+/[\w.-]+)", self.url)
        return f"{name[1] if name else _PLACEHOLDER}@{self.revision}"


def install_source() -> InstallSource:
    """Installers record it in direct_url.json (packaging.python.org, "Direct URL Data Structure")."""
    installed = distribution("spillgate")
    tag = f"v{installed.version}"
    with suppress(ValueError, KeyError, TypeError, GitError):
        record = json.loads(installed.read_text("direct_url.json") or "{}")
        if url := _without_credentials(_repository(record)):
            vcs = record.get("vcs_info", {})
            # pre-commit never updates a branch that it has once cloned, so a branch becomes its commit.
            is_tag = re.fullmatch(r"v?\d+(\.\d+)+", vcs.get("requested_revision", ""))
            return InstallSource(url, is_tag[0] if is_tag else vcs.get("commit_id", tag))
    return InstallSource(f"https://github.com/{_PLACEHOLDER}", tag)


def _repository(record: dict[str, Any]) -> str:
    url: str = record["url"]
    if url.startswith("file:"):
        clone = Path(url2pathname(urlsplit(url).path))
        has_git = (clone / ".git").exists()
        return Repo(clone).git("config", "remote.origin.url").decode().strip() if has_git else ""
    if "vcs_info" in record:
        return url
    archive = re.fullmatch(_GITHUB_ARCHIVE, _without_credentials(url))
    return archive[1] if archive else ""


def _without_credentials(address: str) -> str:
    """As an https URL with no user, password or query. Empty for what others could not clone, like a path."""
    parts = urlsplit(re.sub(r"^([\w.-]+@[\w.-]+):(?!//)", r"ssh://\1/", address))
    if parts.scheme not in ("https", "http", "ssh", "git") or not parts.hostname:
        return ""
    is_web = parts.scheme in ("https", "http")
    port = f":{parts.port}" if parts.port and is_web else ""
    path = parts.path.rstrip("/").removesuffix(".git")
    url = f"{parts.scheme if is_web else 'https'}://{parts.hostname}{port}{path}"
    return url if re.fullmatch(r"[\w:/.~%+-]+", url) else ""
