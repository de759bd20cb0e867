"""Values that look private to the detectors, but in a sandbox are known to come from outside the project."""

import threading
from collections.abc import Iterable

from spillgate.decision.sandbox_review import SandboxReview
from spillgate.repo.folders import DEPENDENCY_FOLDERS
from spillgate.secrets.classifier import Classifier
from spillgate.secrets.match import Match, canonical
from spillgate.secrets.rules import kind_of

# More than these are a list of people, and no credits.
_MOST_CONTACTS = 20


class PublicValues:
    """Thread-safe. Only for a sandbox: elsewhere, the text around such a value could be a secret file's."""

    def __init__(self, classifier: Classifier, review: SandboxReview) -> None:
        self._classifier = classifier
        self._review = review
        self._answers: list[str] = []
        self._lock = threading.Lock()

    def note_remote_answer(self, texts: Iterable[str]) -> None:
        """Returns at once, so that it is done before the client's next request."""
        self._answers.extend(texts)

    def learn_from_answers(self) -> None:
        """The passwords and addresses that the remote's model makes up, as for a test, are no news to it.

        Vendors' tokens and the policy's own patterns stay held, whoever wrote them.
        """
        with self._lock:
            while self._answers:
                matches = self._matches(self._answers.pop())
                self._add(each for each in matches if kind_of(each.rule) not in (None, "format"))

    def learn_from_result(self, file: str, text: str) -> None:
        """An address in an installed package is its author's."""
        if not DEPENDENCY_FOLDERS.isdisjoint(file.split("/")):
            addresses = [each for each in self._matches(text) if each.rule == "email"]
            self._add(addresses if len(addresses) <= _MOST_CONTACTS else ())

    def _matches(self, text: str) -> list[Match]:
        return self._classifier.scanner.scan(text.encode(errors="replace")).matches

    def _add(self, matches: Iterable[Match]) -> None:
        values = [each.value for each in matches if not self._classifier.is_protected(each.value)]
        self._review.public_values.update(map(canonical, values))
