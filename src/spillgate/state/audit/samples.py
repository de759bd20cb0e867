"""What the ledger shows of one surface."""

from collections import Counter

from spillgate.state.records import Decision


class Samples(Counter[float]):
    """Kept to three digits, so that a million samples take no more room than a thousand."""

    def add(self, value: float | None) -> None:
        if value is not None:
            self[float(f"{max(value, 0):.3g}")] += 1

    def p95(self) -> float | None:
        above = self.total() // 20
        for value in sorted(self, reverse=True):
            above -= self[value]
            if above < 0:
                return value
        return None


class SurfaceSamples:
    def __init__(self, latest: Decision) -> None:
        self.latest = latest
        self.rulings: Counter[tuple[str, str]] = Counter()
        """By lane and reason."""
        self.fallbacks = 0
        self.prework_ms = Samples()
        self.path_ms = Samples()
        self.remote_generation_ms = Samples()
        self.local_generation_ms = Samples()
        self.estimated_seconds = Samples()
        self.seconds = Samples()
