"""Queue gauges out of a runtime's `/metrics` page."""

import math
import re

QUEUE_GAUGES = {
    "llama.cpp": ("llamacpp:requests_processing", "llamacpp:requests_deferred"),
    "vllm": ("vllm:num_requests_running", "vllm:num_requests_waiting"),
    "sglang": ("sglang:num_running_reqs", "sglang:num_queue_reqs"),
    "tgi": ("tgi_batch_current_size", "tgi_queue_size"),
}
_LABELS = r'(?:[^"}\n]|"(?:[^"\\\n]|\\.)*+")*+'


def runtime_of(page: str) -> str | None:
    prefixes = {runtime: re.split("[:_]", gauges[0])[0] for runtime, gauges in QUEUE_GAUGES.items()}
    return next((name for name, prefix in prefixes.items() if re.search(f"(?m)^{prefix}[:_]", page)), None)


def queue_depth(page: str, runtime: str) -> int | None:
    """Running plus waiting, over all engines. None unless both gauges are there and make sense."""
    total = 0.0
    for gauge in QUEUE_GAUGES[runtime]:
        # SGLang repeats the total, whose priority is empty, once more per priority.
        values = [
            value for labels, value in _series(page, gauge) if not re.search(r'\bpriority="[^"]', labels)
        ]
        if not values or not all(0 <= value < math.inf for value in values):
            return None
        total += sum(values)
    return round(total)


def is_asleep(page: str) -> bool:
    awake = [value for labels, value in _series(page, "vllm:engine_sleep_state") if '"awake"' in labels]
    return bool(awake) and not any(awake)


def _series(page: str, name: str) -> list[tuple[str, float]]:
    """Labels and value of each sample. The Prometheus client's import would add a third to `route`."""
    sample = rf"(?m)^{name.replace(':', '[:_]')}(?:\{{({_LABELS})\}})?[ \t]+(\S+)"
    try:
        return [(labels, float(value)) for labels, value in re.findall(sample, page)]
    except ValueError:
        return []
