"""The rules by which the router holds a request, beyond what the classifier finds in its text."""

from typing import NamedTuple

from spillgate.secrets.verdict import SecretClass


class RequestHold(NamedTuple):
    secret_class: SecretClass
    description: str
    remedy: str


_NEW_CONVERSATION = "Start a new conversation for work that may leave."
_FREE_THE_FILE = (
    f"{_NEW_CONVERSATION} If the file is harmless, accept it with `spillgate review`, or free it with a `!` "
    "glob in `secret_globs`; then restart the router and run `spillgate release ID`."
)

HOLDS = {
    "tool-names-secret-file": RequestHold(
        "secret",
        "A tool call reads or writes a secret file: by its name, a link, a glob or its folder.",
        _FREE_THE_FILE,
    ),
    "text-from-secret-file": RequestHold(
        "secret",
        "A diff header, a `grep` prefix or the like says that some lines are from a secret file, or a "
        "command such as `find -exec` went through one.",
        _FREE_THE_FILE,
    ),
    "tool-fetches-credential": RequestHold(
        "secret",
        "A tool call asks for a credential, as `printenv PGPASSWORD` and `vault kv get` do. Its result "
        "counts as one, whatever it looks like.",
        f"{_NEW_CONVERSATION} An agent can use a variable without printing it.",
    ),
    "tool-credential": RequestHold(
        "secret",
        "The request declares an MCP tool with an authorization or headers, which the provider would get.",
        "Let the agent call that MCP server itself.",
    ),
    "tool-names-private-file": RequestHold(
        "unknown",
        "A tool call reads under the home folder and outside the repository, or reads the records of other "
        "conversations. Toolchains, package caches and the agent's own plans do not count.",
        f"{_NEW_CONVERSATION} Copy what the agent needs into the repository.",
    ),
    "other-repository": RequestHold(
        "unknown",
        "Codex says that it works in a folder outside this repository, where this policy does not apply.",
        "In that folder, start Codex with `spillgate run`.",
    ),
    "tool-call-too-long": RequestHold(
        "unknown",
        "One tool call, or its result, has more possible paths than can be looked up.",
        _NEW_CONVERSATION,
    ),
    "attachment": RequestHold(
        "unknown",
        "The request holds an image, a sound or a file, which cannot be scanned.",
        _NEW_CONVERSATION,
    ),
    "token-ids": RequestHold("unknown", "The prompt is a list of token numbers.", "Send the prompt as text."),
    "unparsable": RequestHold(
        "unknown", "The body is not one JSON object in UTF-8, or it repeats a key.", "Correct the client."
    ),
    "header-or-query": RequestHold(
        "secret",
        "The request's path, its query string or a header that would be passed on holds a secret.",
        "Take it out of the agent's base URL or extra headers.",
    ),
    "credential-in-query": RequestHold(
        "unknown",
        "A query parameter is named like a key.",
        "Take it out of the agent's base URL. The router adds each lane's key itself.",
    ),
    "held-answer": RequestHold(
        "non_secret",
        "The request repeats or continues the answer to a held request, which may reword a secret.",
        f"{_NEW_CONVERSATION} If the first request was harmless, run `spillgate release ID`.",
    ),
    "result-of-held-call": RequestHold(
        "non_secret",
        "The request brings the result of a call that reads a secret or private source. The call is in "
        "a history that the server holds.",
        _NEW_CONVERSATION,
    ),
    "marks-unavailable": RequestHold(
        "non_secret",
        "The file that says which conversations are held is damaged or cannot be written.",
        "Run `spillgate doctor`, which names the file and the remedy.",
    ),
    "no-router-url": RequestHold(
        "unknown",
        "The router is on its default port, which another repository's agents may be using.",
        "Set `router_url` in the policy, or start the router with `--port`.",
    ),
    "narrow-remote-paths": RequestHold(
        "unknown",
        "`remote.paths` allows only some files, and the agent can read the others too.",
        "Start the agent with `spillgate run --isolate` or `--sandbox`.",
    ),
    "not-recorded": RequestHold(
        "unknown",
        "The decision could not be written to the ledger.",
        "Free some disk space, or make `.spillgate/` writable.",
    ),
}


def class_of(rule: str) -> SecretClass:
    """`non_secret` for a rule that pins a request to the local lane without judging its text."""
    return HOLDS[rule].secret_class
