"""Every credential in one repository file, for `check`."""

from typing import NamedTuple

from spillgate.errors import Unreadable
from spillgate.policy.model import Policy
from spillgate.repo.trees import Tree
from spillgate.secrets.decode.containers import Sealed
from spillgate.secrets.dismissals import Dismissals
from spillgate.secrets.layers import Layers
from spillgate.secrets.scanner import Scanner, canonical, place


class Credential(NamedTuple):
    """`fingerprint` tells values apart within this process, and means nothing outside it."""

    rule: str
    line: int
    column: int
    fingerprint: int


class CredentialFinder:
    """Credentials and `secret_patterns`, less what is dismissed. See `Classifier` for `change` and `base`."""

    def __init__(
        self, policy: Policy, baseline_tree: Tree, *, change: Policy | None = None, base: Tree | None = None
    ) -> None:
        self._scanner = Scanner(policy, change)
        self._dismissals = Dismissals(self._scanner, baseline_tree, base)

    @property
    def baseline_problem(self) -> str | None:
        """Why the baseline could not be read, if it was needed."""
        return self._dismissals.baseline.problem

    def find(self, path: str, data: bytes) -> list[Credential]:
        """Raises `Unreadable` if the scan fails or meets a limit. Images and the like are no failure."""
        try:
            layers = Layers(self._scanner.without_own_patterns(path, data))
            found = list(self._scanner.findings(layers))
            placed = self._dismissals.remaining(path, layers.text, place(found, layers.text)) if found else []
        except Unreadable:
            raise
        except Exception as error:  # Its message could quote the file.
            raise Unreadable(f"the scanner failed ({type(error).__name__})") from None
        for doubt in layers.doubts:
            if not isinstance(doubt, Sealed):
                raise doubt
        return [
            Credential(rule, line, column, hash(canonical(value))) for rule, line, column, value in placed
        ]
