"""The ids of the `check` rules that an `allow` entry or an inline comment may silence."""

SUPPRESSIBLE = (
    "policy-suspect", "policy-unowned",
    "glob-gap", "secret-committed", "protected-committed", "file-unreadable",
    "remote-endpoint", "remote-default", "remote-fallback", "remote-model", "ignored-override",
    "remote-mcp", "remote-share", "ungated-agent", "config-unreadable", "endpoint-unresolved",
    "unknown-agent",
)  # fmt: skip
