"""The rules that keep a job local without any detector having matched, in words."""

from typing import NamedTuple


class Hold(NamedTuple):
    meaning: str
    remedy: str


HOLDS = {
    "flagged": Hold(
        "The caller marked the job as secret with --secrets.", "Drop --secrets if the job holds none."
    ),
    "file-name": Hold(
        "The name of a file looks like a secret, and a name is sent along with its file.",
        "Rename the file.",
    ),
    "outside-remote-paths": Hold(
        "A file, or the file that it links to, is not under the policy's remote.paths.",
        'If it may leave, add it there; ["**"] covers the whole repository.',
    ),
    "over-max-bytes": Hold(
        "A bundle, a request or one file is larger than the policy's remote.max_bytes.",
        "Name fewer files, or raise remote.max_bytes. Under run --sandbox, only single files count.",
    ),
    "quotes-held-file": Hold(
        "The prompt quotes a file that is not under the policy's remote.paths.",
        "Take the quotation out of the prompt, or add the file to remote.paths.",
    ),
    "policy-changed": Hold(
        "The policy file has changed since this router or Gate loaded it.",
        "Restart the router, or load a new Gate.",
    ),
}
