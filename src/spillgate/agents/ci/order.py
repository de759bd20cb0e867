"""The order in which a pipeline's jobs are followed."""

from graphlib import CycleError, TopologicalSorter


def needed_first(needs: dict[str, set[str]]) -> list[str]:
    """The jobs, each after those that it needs. In a cycle, no decision reaches a job anyway."""
    try:
        return [name for name in TopologicalSorter(needs).static_order() if name in needs]
    except CycleError:
        return list(needs)
