"""The API paths that the router knows."""

from typing import Literal, NamedTuple

Dialect = Literal["chat", "responses", "messages"]


class Endpoint(NamedTuple):
    name: str
    """Fit to show, which a client's own path is not."""
    dialect: Dialect | None = None
    """Only an endpoint with a dialect takes the lane's model, and overflows to the remote."""
    queues: bool = True
    """Whether a request takes one of the runtime's slots."""


MODELS = Endpoint("models", queues=False)
_POSTED = {
    "/v1/chat/completions": Endpoint("chat", "chat"),
    "/v1/completions": Endpoint("completions", "chat"),
    "/v1/responses": Endpoint("responses", "responses"),
    "/v1/responses/compact": Endpoint("compact", "responses"),
    "/v1/responses/input_tokens": Endpoint("count", "responses", queues=False),
    "/v1/messages": Endpoint("messages", "messages"),
    "/v1/messages/count_tokens": Endpoint("count", "messages", queues=False),
    "/v1/embeddings": Endpoint("embeddings"),
}


def endpoint_of(method: str, path: str) -> Endpoint:
    if method == "POST":
        return _POSTED.get(path, Endpoint("other"))
    return MODELS if (method, path) == ("GET", "/v1/models") else Endpoint("other", queues=False)
