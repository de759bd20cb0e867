"""How many tokens a request takes, judged without the model's tokenizer."""

from spillgate.proxy.contents import Contents

BYTES_PER_TOKEN = 4
# A model does not read these as text.
_NOT_TEXT = frozenset(
    ("signature", "encrypted_content", "data", "image_url", "file_data", "metadata", "client_metadata")
)


def estimated_tokens(contents: Contents) -> int:
    return _text_bytes(contents.fields) // BYTES_PER_TOKEN


def is_longer_than(tokens: float, body: bytes, contents: Contents) -> bool:
    """Most requests are shown to fit by their size alone, without being parsed."""
    return len(body) / BYTES_PER_TOKEN > tokens and estimated_tokens(contents) > tokens


def _text_bytes(node: object) -> int:
    if isinstance(node, str):
        return len(node) if node.isascii() else len(node.encode(errors="replace"))
    if isinstance(node, list):
        return sum(map(_text_bytes, node))
    if isinstance(node, dict):
        return sum(len(key) + _text_bytes(value) for key, value in node.items() if key not in _NOT_TEXT)
    return 0
