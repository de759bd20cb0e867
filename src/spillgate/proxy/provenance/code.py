"""What a program may read whose language is not parsed: inline Python or JavaScript, or a broken script."""

import re

from spillgate.proxy.provenance import credentials
from spillgate.proxy.provenance.reads import Access, Folders, Reads, Use, distinct, entered

_URL = re.compile(r"\bhttps?://[^\s\"']*")
_WORD = re.compile(r"""(?:\b[A-Za-z]:(?=[\\/]))?(?:\$\{HOME\})?(?:\\ |[^\s"'`;|&<>(){}\[\]=,:@])++""")
_QUOTED = re.compile(r""""([^"\n]++)"|'([^'\n]++)'""")
# Between the steps of `os.path.join("a", "b")` and of `Path("a") / "b"`.
_PATH_JOINT = re.compile(r"""(?<=[\w.])["']\)? ?[,/] ?["'](?=[\w.*])""")
_WALKS = re.compile(r"\b(?:r?glob|walk|listdir|scandir|iterdir|readdir)(?:Sync)?\(")
_CHANGE_FOLDER = re.compile(r"""(?:\bcd +|\bchdir\()["']?([^\s"';|&)]+)""")
_ATTRIBUTE_OF_RESULT = re.compile(r"(?<=[)\]])\??\.[\w.]+")
_PATCH = re.compile(r"(?s)\*\*\* Begin Patch\n.*?(?:\n\*\*\* End Patch|\Z)")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?!Delete)[\w ]+: (.+)")


def read_code(text: str, folders: Folders, reads: Reads) -> None:
    """Any word may be a path, and so may any quoted text."""
    text = _URL.sub(" ", read_patches(text, folders, reads))
    for name in _CHANGE_FOLDER.findall(text):
        folders = distinct((*entered(folders, name), *folders))
    quoted = set(map("".join, _QUOTED.findall(text) + _QUOTED.findall(_PATH_JOINT.sub("/", text))))
    if _WALKS.search(text):
        reads.add(Access(Use.SWEEPS, ".", folders))
    for name in quoted.union(words_in(_ATTRIBUTE_OF_RESULT.sub(" ", text))):
        # Without quotes, a word with no dot or slash is the name of a variable or a function.
        if name in quoted or "." in name or "/" in name:
            is_glob = name in quoted and "*" in name and ("/" in name or "." in name)
            reads.add(Access(Use.MAY_OPEN, name, folders, is_glob))
    reads.variables += credentials.printed_by_code(text)
    reads.fetches |= credentials.is_fetched_by_code(text) or any(map(credentials.is_fetch, quoted))


def read_patches(text: str, folders: Folders, reads: Reads) -> str:
    """Returns the text without its patches in Codex's format, of which only the headers name files."""
    for patch in _PATCH.findall(text):
        for name in _PATCHED_FILE.findall(patch):
            reads.add(Access(Use.OPENS, name.strip(), folders))
    return _PATCH.sub(" ", text)


def words_in(text: str) -> list[str]:
    """Such as the path in `--file=a`, `HEAD:a` and `@a`."""
    return [word.replace("\\ ", " ") for word in _WORD.findall(_URL.sub(" ", text))]
