"""The API paths that the router knows."""

from typing import NamedTuple

from spillgate.providers import API_PATHS, Api


class Endpoint(NamedTuple):
    name: str
    """Fit to show, which a client's own path is not."""
    api: Api | None = None
    """Only an endpoint with an API takes the lane's model, and overflows to the remote."""
    queues: bool = True
    """Whether a request takes one of the runtime's slots."""
    translates: bool = False
    """Whether it can be translated into the other APIs."""
    counts_tokens: bool = False


MODELS = Endpoint("models", queues=False)
_POSTED = {
    **{f"/v1{path}": Endpoint(api, api, translates=True) for api, path in API_PATHS.items()},
    "/v1/completions": Endpoint("completions", "chat"),
    "/v1/responses/compact": Endpoint("compact", "responses"),
    "/v1/responses/input_tokens": Endpoint("count", "responses", queues=False, counts_tokens=True),
    "/v1/messages/count_tokens": Endpoint("count", "messages", queues=False, counts_tokens=True),
    "/v1/embeddings": Endpoint("embeddings"),
}


def endpoint_of(method: str, path: str) -> Endpoint:
    if method == "POST":
        return _POSTED.get(path, Endpoint("other"))
    return MODELS if (method, path) == ("GET", "/v1/models") else Endpoint("other", queues=False)
