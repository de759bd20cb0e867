"""The rules of the `secrets` group, in words."""

from spillgate.checks.rule import Example, Rule

SECRETS_RULES = (
    Rule("glob-gap", "secrets", "warning",
         "A file is secret by its name, and no glob covers it.",
         "Routing holds it back already, but only a glob stops it from being committed.",
         "Add the glob; `spillgate check --fix` does. If the file is harmless, use `spillgate review`.",
         Example("deploy/tls.key", "(any content)\n", None)),
    Rule("secret-committed", "secrets", "error",
         "A staged or tracked file holds a credential, or a match of secret_patterns.",
         "Every clone, and every agent that reads the history, gets a copy.",
         "Remove it and rotate it. If it is harmless, say so with `spillgate review`.",
         Example("billing.py", 'account = "CUST-004211"\n', 'account = os.environ["ACCOUNT"]\n',
                 {"secret_patterns": {"customer-id": "CUST-[0-9]{6}"}})),
    Rule("protected-committed", "secrets", "error",
         "A file under secret_globs is being added to git.",
         "The policy calls it secret, and history is forever. Files that were already tracked pass.",
         "Unstage it and ignore it. If it belongs in git, add an allow entry.",
         Example(".env", "MODE=dev\n", None)),
    Rule("file-unreadable", "secrets", "error",
         "A tracked file could not be scanned: it is unreadable, not a regular file, or over 200 MB.",
         "What was not read must not pass as clean.",
         "Make it readable, take it out of git, or add an allow entry.",
         Example("dump.sql", "(201 MB of data)\n", None)),
)  # fmt: skip
