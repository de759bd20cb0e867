"""The e-mail addresses that are the project's own, and so no customer's."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec

from spillgate.errors import SpillgateError
from spillgate.files import decode_text, read_regular, stamp
from spillgate.repo.git import Repo
from spillgate.repo.trees import GitTree, Tree, WorkingTree

_ADDRESS = r"(?<![\w.+-])\w[\w.+'-]{0,63}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}"
_CONTACT_PAGE = (
    r"(code[_-]?of[_-]?conduct|conduct|security)([._-][a-z]{2}([_-][a-z]{2,4})?)?(\.(md|rst|txt|adoc))?"
)
_MANIFEST = (
    r"(package|composer|bower|deno|jsr|codemeta)\.json|(pyproject|Cargo|Project)\.toml|setup\.(py|cfg)|(pom|package)\.xml"
    r"|(pubspec|Chart|package)\.yaml|build\.(gradle(\.kts)?|sbt)|mix\.exs|DESCRIPTION|CITATION\.cff"
    r"|.+\.(gemspec|podspec|nuspec|cabal|opam|rockspec)"
)
_CONTACT_FIELD = r"(?i)author|maintainer|contributor|developer|contact|bugs|support|\.email\b"
_FIELD_REACH = 300
_MOST_IN_A_FILE = 20
_MOST_COMMITS = 100_000
_MAX_ACCOUNT_BYTES = 50_000_000


class _Account(msgspec.Struct, rename="camel"):
    email_address: str = ""


class _ClaudeSettings(msgspec.Struct, rename="camel"):
    oauth_account: _Account | None = None


class OwnAddresses:
    """Thread-safe, and lazy: most payloads have no address. A failure only makes the set smaller.

    On a pull request the files and the commits are those of `base`, so that it cannot add its own.
    """

    def __init__(self, repo: Repo, base: GitTree | None, is_secret_file: Callable[[str], bool]) -> None:
        self._is_secret_file = is_secret_file
        self._repo = repo
        self._base = base
        self._known: tuple[object, frozenset[str]] | None = None

    def __contains__(self, address: str) -> bool:
        version = self._repo.git_dir and stamp(self._repo.git_dir / "logs" / "HEAD")
        if self._known is None or self._known[0] != version:
            found: list[str] = []
            for addresses in (self._user(), _claude_user(), self._authors(), self._contacts()):
                with suppress(SpillgateError, msgspec.DecodeError):
                    found += addresses
            self._known = version, frozenset(map(str.lower, found))
        return address.lower() in self._known[1]

    def _user(self) -> Iterator[str]:
        yield from (os.environ.get(name, "") for name in ("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL", "EMAIL"))
        yield from os.fsdecode(self._repo.git("config", "--get-all", "user.email", ok=(0, 1))).split()

    def _authors(self) -> Iterator[str]:
        if self._repo.is_git:
            tip = (self._base and self._base.commit) or "HEAD"
            log = ("log", f"--max-count={_MOST_COMMITS}", "--no-show-signature", "--format=%ae %aE %ce %cE")
            yield from set(os.fsdecode(self._repo.git(*log, tip, "--")).split())

    def _contacts(self) -> Iterator[str]:
        tree: Tree = self._base or WorkingTree(self._repo)
        # Only files that git has been given count, so a stray copy of a list cannot pass as one of them.
        listed = self._base or (GitTree(self._repo) if self._repo.is_git else tree)
        wanted = re.compile(f"(?i:{_CONTACT_PAGE})|(?P<manifest>{_MANIFEST})")
        for path in listed.paths:
            if (kind := wanted.fullmatch(path.rpartition("/")[2])) and not self._is_secret_file(path):
                with suppress(SpillgateError):
                    yield from _contacts_in(decode_text(tree.read(path), "replace"), bool(kind["manifest"]))


def _contacts_in(text: str, is_manifest: bool) -> set[str]:
    """A file with more than a project has contacts holds a list of some other kind."""
    found = {
        address[0]
        for address in re.finditer(_ADDRESS, text if "@" in text else "")
        if not is_manifest
        or _is_contact_field(text[max(address.start() - _FIELD_REACH, 0) : address.start()])
    }
    return found if len(found) <= _MOST_IN_A_FILE else set()


def _is_contact_field(before: str) -> bool:
    """A field such as `email`, or an item of a list, goes by what stands above it."""
    field = re.split(r"[,\n]", before)[-1]
    has_own_name = re.search("[:=]", field) and "mail" not in field.lower()
    return re.search(_CONTACT_FIELD, field if has_own_name else before) is not None


def _claude_user() -> Iterator[str]:
    """Claude Code puts the address that the user logged in with into each conversation."""
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
    source = read_regular(os.path.join(folder, ".claude.json"), _MAX_ACCOUNT_BYTES)
    if account := msgspec.json.decode(source, type=_ClaudeSettings).oauth_account:
        yield account.email_address
