"""Which files are secret: by the policy's globs, or by their name alone."""

import re

from spillgate.policy.globs import GlobSet, literal_glob
from spillgate.policy.model import Policy
from spillgate.repo.trees import WorkingTree

_KEY_SUFFIXES = (
    ".key", ".p12", ".pfx", ".p8", ".pkcs12", ".ppk", ".jks", ".keystore", ".keytab", ".kdbx", ".ovpn",
    ".tfstate", ".tfstate.backup", ".kubeconfig", ".env",
)  # fmt: skip
_NAMES = frozenset((
    ".netrc", "_netrc", ".pgpass", "pgpass.conf", ".mylogin.cnf", ".htpasswd", ".git-credentials", ".pypirc",
    ".s3cfg", ".boto", ".dockercfg", ".vault-token", ".vault_pass", ".dev.vars", ".secrets", "kubeconfig",
    "credentials.json", ".credentials.json", "credentials.tfrc.json", "application_default_credentials.json",
    "service-account.json", "service_account.json", "serviceaccountkey.json", "secring.gpg", "privkey.pem",
    "key.pem", "private.pem",
))  # fmt: skip
_PATH_ENDS = (
    "/.aws/credentials", "/.docker/config.json", "/.kube/config", "/.gem/credentials", "/.cargo/credentials",
    "/.cargo/credentials.toml", "/.streamlit/secrets.toml", "/.config/gh/hosts.yml", "/.codex/auth.json",
)  # fmt: skip
NAME_HINTS = (
    *_KEY_SUFFIXES,
    *_NAMES,
    *(end.rpartition("/")[2] for end in _PATH_ENDS),
    "key.pem",
    "id_",
    "client_secret",
)
"""Every name that is secret by convention holds one of these."""
_FAMILY_STARTS = (".env", "id_", "client_secret")
_FAMILIES = (
    r"\.env[._-].*|id_(rsa|dsa|ecdsa|ed25519)([_-][^.]*)?(\.(bak|old|pem))?|client_secrets?(_.*)?\.json"
)
_SUSPECT_ENDS = (*_KEY_SUFFIXES, "-key.pem", "_key.pem", ".key.pem")
_NOT_PRIVATE = frozenset(
    (
        "example",
        "examples",
        "sample",
        "template",
        "tmpl",
        "tpl",
        "dist",
        "defaults",
        "schema",
        "public",
        "pub",
    )
)


def is_secret_name(path: str) -> bool:
    """Whether a file of this name holds secrets by convention. Templates and public keys do not."""
    folded = f"/{path.lower()}"
    name = folded.rpartition("/")[2].removesuffix("~")
    if name in _NAMES or folded.endswith(_PATH_ENDS):
        return True
    suspect = name.endswith(_SUSPECT_ENDS) or (
        name.startswith(_FAMILY_STARTS) and re.fullmatch(_FAMILIES, name) is not None
    )
    return suspect and _NOT_PRIVATE.isdisjoint(re.split(r"[._-]", name))


class SecretFiles:
    """The secret files of a repository. A file is secret if any of the policies says so."""

    def __init__(self, *policies: Policy) -> None:
        self._globs = [GlobSet(policy.secret_globs) for policy in policies] or [GlobSet(())]
        self.patterns = [glob for policy in policies for glob in policy.secret_globs if glob[:1] != "!"]

    def is_secret(self, path: str) -> bool:
        for globs in self._globs:
            verdict = globs.verdict(path)
            if verdict or (verdict is None and is_secret_name(path)):
                return True
        return False

    def covers_folder(self, folder: str) -> bool:
        """Whether a file in it is secret whatever its name."""
        return any(globs.matches(f"{folder}/\0") for globs in self._globs)

    def is_uncovered(self, path: str) -> bool:
        """Secret by name, and no glob speaks of it."""
        return is_secret_name(path) and all(globs.verdict(path) is None for globs in self._globs)


def suggested_glob(path: str) -> str:
    """A glob that covers this secret file and its likely siblings, but no template."""
    name = path.rpartition("/")[2]
    for suffix in _KEY_SUFFIXES:
        if name.lower().endswith(suffix) and len(name) > len(suffix):
            return f"*{suffix}"
    if f"/{path.lower()}".endswith(_PATH_ENDS):
        return "**/" + literal_glob("/".join(path.split("/")[-2:]))
    return literal_glob(name).removeprefix("/")


def ignored_files(tree: WorkingTree) -> list[str]:
    """The files that git ignores, apart from those in dependency folders."""
    return tree.inventory.ignored
