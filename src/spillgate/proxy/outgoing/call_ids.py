"""Tool-call ids that the receiving lane accepts. Local models write any kind, and repeat them."""

import hashlib
import re
from collections import Counter

from spillgate.providers import Api
from spillgate.proxy.json_objects import Json

# Anthropic's pattern, and the lengths past which OpenAI answers "string too long".
ACCEPTED: dict[Api, re.Pattern[str]] = {
    "messages": re.compile(r"[A-Za-z0-9_-]{1,64}"),
    "responses": re.compile(r".{1,64}"),
    "chat": re.compile(r".{1,40}"),
}
SHORT = re.compile(r"[A-Za-z0-9]{9}")
"""Mistral takes no other kind. Every vendor takes this one, so new ids are of it."""
_RESULT_KEYS: dict[Api, str] = {"messages": "tool_use_id", "responses": "call_id", "chat": "tool_call_id"}
# In a JSON string the quotes would be escaped, so these match keys only.
_IDS = {api: re.compile(rb'"%s":\s*"([^"]*)"' % key.encode()) for api, key in _RESULT_KEYS.items()}


def has_unfit_ids(api: Api, body: bytes, accepted: re.Pattern[str]) -> bool:
    """Without parsing the body."""
    counts = Counter(_IDS[api].findall(body))
    # Responses has the same key on a call as on its result.
    most = 2 if api == "responses" else 1
    return any(
        n > most or not accepted.fullmatch(name.decode(errors="replace")) for name, n in counts.items()
    )


def with_fit_ids(api: Api, history: list[Json], accepted: re.Pattern[str]) -> list[Json]:
    """The nth result with an id belongs to the nth call with it. A new id is the same on every turn."""
    calls: Counter[str] = Counter()
    results: Counter[str] = Counter()

    def renamed(node: Json, key: str, seen: Counter[str]) -> Json:
        name = str(node[key])
        seen[name] += 1
        if seen[name] == 1 and accepted.fullmatch(name):
            return node
        return node | {key: hashlib.sha256(f"{seen[name]} {name!a}".encode()).hexdigest()[:9]}

    def fitted(node: Json, is_call: bool = False) -> Json:
        if not isinstance(node, dict):
            return node
        kind = str(node.get("type"))
        if (is_call or kind == "tool_use") and "id" in node:
            return renamed(node, "id", calls)
        if _RESULT_KEYS[api] in node and (api != "messages" or kind == "tool_result"):
            return renamed(node, _RESULT_KEYS[api], calls if kind.endswith("_call") else results)
        key = "content" if api == "messages" else "tool_calls"
        if isinstance(node.get(key), list):
            return node | {key: [fitted(part, is_call=api == "chat") for part in node[key]]}
        return node

    return list(map(fitted, history))
