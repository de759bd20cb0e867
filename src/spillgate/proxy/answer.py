"""What a reply said, as its client got it: its text and tool calls, the state it handed out, its tokens."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from spillgate.providers import Api
from spillgate.proxy.json_objects import Json, as_object, encode, objects_in

_ISSUED_KEYS = ("id", "file_id", "signature", "encrypted_content", "data", "thought_signature")
# These repeat the request, or hold a tool's own names.
_NOT_ISSUED = ("tools", "input", "instructions", "metadata", "text")
_CACHE_COUNTS = ("cache_read_input_tokens", "cache_creation_input_tokens")
_DELTA_FIELDS = {"text": "text", "thinking": "reasoning", "signature": "seal", "partial_json": "arguments"}


def completion_tokens(usage: Mapping[str, int]) -> int:
    """Of a Chat reply. Gemini and xAI count reasoning only in the total."""
    rest = usage.get("total_tokens", 0) - usage["prompt_tokens"] if "prompt_tokens" in usage else 0
    return max(usage.get("completion_tokens", 0), rest)


class Answer:
    """Each part is one block, item or tool call, and each of its fields is kept as the pieces that came."""

    def __init__(self, api: Api | None) -> None:
        self._api = api
        self._parts: dict[object, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._ids: set[str] = set()
        self._usage: dict[str, int] = {}
        self.has_finished = False
        """Whether a Chat stream has given its finish reason. Some servers end there."""

    def read(self, data: Json) -> None:
        """One event of a stream, or a whole reply."""
        if self._api == "chat":
            self._read_chat(data)
        elif self._api == "messages":
            self._read_messages(data)
        elif self._api == "responses":
            self._read_responses(data)
        if usage := as_object(data.get("message") or data.get("response") or data).get("usage"):
            self._usage |= {name: n for name, n in as_object(usage).items() if type(n) is int and n > 0}

    @property
    def texts(self) -> list[str]:
        return [*self._all("reasoning"), *self._all("text")]

    @property
    def calls(self) -> list[tuple[str, str, str]]:
        """Each call's id, its tool's name, and its arguments."""
        calls = (part for part in self._parts.values() if "name" in part)
        return [("".join(c["id"][:1]), "".join(c["name"][:1]), "".join(c["arguments"])) for c in calls]

    @property
    def issued(self) -> set[str]:
        """What a later request may hand back, and that only this lane can make sense of."""
        return {*self._ids, *self._all("seal"), *(text.strip() for text in self._all("reasoning"))}

    @property
    def input_tokens(self) -> int | None:
        """Cached ones included, which only Messages counts apart."""
        names = ("input_tokens", *_CACHE_COUNTS) if self._api == "messages" else ("input_tokens",)
        return self._usage.get("prompt_tokens") or sum(self._usage.get(name, 0) for name in names) or None

    @property
    def output_tokens(self) -> int | None:
        return completion_tokens(self._usage) or self._usage.get("output_tokens")

    def _all(self, field: str) -> Iterator[str]:
        return ("".join(part[field]) for part in self._parts.values() if part.get(field))

    def _add(self, key: object, **fields: object) -> None:
        for field, piece in fields.items():
            if piece and isinstance(piece, str):
                self._parts[str(key)][field].append(piece)

    def _read_chat(self, data: Json) -> None:
        for choice in objects_in(data.get("choices")):
            at, message = choice.get("index"), as_object(choice.get("delta") or choice.get("message"))
            reasoning = message.get("reasoning_content") or message.get("reasoning")
            self._add(at, text=message.get("content") or choice.get("text"), reasoning=reasoning)
            self._note_ids(message.get("reasoning_details"))
            for place, call in enumerate(objects_in(message.get("tool_calls"))):
                tool = as_object(call.get("function") or call.get("custom"))
                key, arguments = (at, call.get("index", place)), tool.get("arguments") or tool.get("input")
                self._add(key, id=call.get("id"), name=tool.get("name"), arguments=arguments)
                self._note_ids(call.get("extra_content"))
            self.has_finished |= bool(choice.get("finish_reason"))

    def _read_messages(self, data: Json) -> None:
        if data.get("type") == "content_block_delta":
            delta = as_object(data.get("delta"))
            self._add(data.get("index"), **{field: delta.get(key) for key, field in _DELTA_FIELDS.items()})
            return
        self._note_ids(data)
        started = [(data.get("index"), as_object(data.get("content_block")))]
        for at, block in (*started, *enumerate(objects_in(data.get("content")))):
            arguments = encode(block["input"]).decode() if block.get("input") else None
            self._add(at, text=block.get("text"), reasoning=block.get("thinking"))
            self._add(at, id=block.get("id"), name=block.get("name"), arguments=arguments)

    def _read_responses(self, data: Json) -> None:
        kind = str(data.get("type"))
        if kind.endswith(".delta"):
            field = "reasoning" if "reasoning" in kind else "text" if "text" in kind else "arguments"
            self._add(data.get("item_id"), **{field: data.get("delta")})
            return
        self._note_ids(data)
        output = objects_in(as_object(data.get("response") or data).get("output"))
        for place, item in enumerate(output or objects_in([data.get("item")])):
            key = item.get("id") or data.get("output_index", place)
            # A whole item replaces the pieces that came before it.
            self._parts.pop(str(key), None)
            field = "reasoning" if item.get("type") == "reasoning" else "text"
            for part in objects_in(item.get("content")) or objects_in(item.get("summary")):
                self._add(key, **{field: part.get("text")})
            arguments = item.get("arguments") or item.get("input")
            self._add(key, id=item.get("call_id"), name=item.get("name"), arguments=arguments)

    def _note_ids(self, node: object) -> None:
        for item in objects_in(node if isinstance(node, list) else [node]):
            for key, value in item.items():
                if key in _ISSUED_KEYS and value and isinstance(value, str):
                    self._ids.add(value)
                elif key not in _NOT_ISSUED and isinstance(value, dict | list):
                    self._note_ids(value)
