"""What common programs do with their arguments. Any other may show each file that it is given."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from spillgate.proxy.provenance.reads import Use


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


PRINTERS = _names("echo printf print Write-Output Write-Host")
SEARCHERS = _names("grep egrep fgrep zgrep rg ag ack ugrep")
LISTERS = _names("ls dir tree find fd fdfind du eza exa")
WRITERS = _names("cat tee git gh glab patch apply_patch")
"""Their standard input is stored or shown, never run."""
SILENT = _names("wc md5sum sha1sum sha256sum sha512sum shasum cksum")
"""They show nothing of what they read."""
_VIEWERS = _names("cat tac head tail less more bat nl cut sort uniq od xxd hexdump strings base64 type")
_EDITORS = _names("sed awk gawk jq yq")
_NO_CONTENT = SILENT | _names("""
    test [ [[ stat file touch mkdir rmdir rm unlink chmod chown dirname basename which
    true false : pwd unset df mktemp realpath readlink
""")
_TRIMMERS = _names("cut awk sed perl")
_FILTERS = _TRIMMERS | SEARCHERS | _names("tail sort")
_COPIERS = _names("cp mv ln install rsync")
_GIT_NO_CONTENT = _names("""
    add rm status check-ignore check-attr ls-files ls-tree restore reset checkout clean log shortlog rev-list
""")
_GIT_PATCHERS = _names("show log diff stash format-patch")
_GIT_NAMES_ONLY = re.compile(r"--(name-only|name-status|stat|numstat|shortstat|quiet|summary)")
_GIT_PATCHES = re.compile(r"-[pucLU].*|--(patch.*|cc|word-diff.*|unified.*|color-words.*)")
_EXCLUDING = re.compile(r"--(exclude|ignore|skip|omit|deselect|extend-exclude)(-(dir|glob|pattern|paths?))?")
_EXCLUDED = re.compile(r"(--?\w+=?)?!.+|:[!^].*|:\([^)]*exclude.*")
_WITH_PROSE = _names("git gh glab hg jj")
_PROSE_OPTION = re.compile(r"-[a-z]*m|-[btSG]|--(message|body|title|description|notes|grep|search)")
_SEARCH_FILTERS = _names("-g --glob --iglob --include")
_SEARCH_OPTIONS_WITH_VALUE = _SEARCH_FILTERS | _names(
    "-e -f -t -A -B -C -m --regexp --file --type --type-not --max-count --context "
    "--after-context --before-context"
)
_SEARCH_NAMES_ONLY = _names("-l -c -q --files --files-with-matches --files-without-match --count --quiet")
_SEARCH_WITHOUT_PREFIX = _names("--no-filename --heading -Z -0 --null")
_FIND_TESTS = _names("-name -iname -path -ipath -wholename")


class Operands(NamedTuple):
    uses: list[tuple[Use, int]]
    """What is done with a word, by its position among the arguments."""
    folder_use: Use | None = None
    """What is done with the working folder."""
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()


def operands(program: str, arguments: Sequence[str], opener: str | None, later: set[str]) -> Operands:
    """`opener` is the program that opens the names which this one prints, or "" for an unknown one.

    `later` are the programs that its output is piped through.
    """
    feeds = opener is not None
    kept, skip = _without_exclusions(program, arguments)
    plain = [at for at in kept if not arguments[at].startswith("-")]
    if program == "git":
        return _git(arguments, kept, feeds, later)
    if program in SEARCHERS:
        return _search(program, arguments, kept, feeds, later)._replace(skip=skip)
    if program == "find":
        return _find(arguments, opener)
    if program in LISTERS:
        folders = plain[1:] if program.startswith("fd") else plain
        uses = [
            (use, at) for at in folders for use in ((Use.MAY_OPEN, Use.SWEEPS) if feeds else (Use.LISTS,))
        ]
        return Operands(uses, None if folders else Use.SWEEPS if feeds else Use.LISTS, skip=skip)
    if program in _NO_CONTENT or (program in PRINTERS and not feeds):
        return Operands([])
    if program in ("source", "."):
        return Operands([(Use.RUNS, at) for at in plain])
    if program in _EDITORS and "-f" not in arguments:
        return Operands(
            [
                (Use.OPENS, at)
                for at in plain[1:]
                if not re.match(r"s[|#,@:]|s/.*/.*/|/.*/[dp]$", arguments[at])
            ]
        )
    if program in _COPIERS and not any(word.startswith(("-t", "--target")) for word in arguments):
        return Operands([(Use.RUNS if program == "ln" else Use.OPENS, at) for at in plain[:-1]])
    # The viewer may follow another program, as in `docker exec web cat`.
    viewer = (
        -1 if program in _VIEWERS else next((at for at in plain if arguments[at] == "cat"), len(arguments))
    )
    opened = {at for at in plain if at > viewer}
    return Operands([(Use.OPENS if at in opened else Use.MAY_OPEN, at) for at in kept])


def _without_exclusions(program: str, arguments: Sequence[str]) -> tuple[list[int], tuple[str, ...]]:
    """The positions of the other arguments, and the globs that are excluded."""
    kept: list[int] = []
    skip: list[str] = []
    words = iter(enumerate(arguments))
    for at, word in words:
        option, equals, value = word.partition("=")
        if (program, word) == ("zip", "-x"):
            skip += (rest for _, rest in words)
        elif _EXCLUDING.fullmatch(option) or (program, word) == ("diff", "-x"):
            skip.append(value if equals else next(words, (0, ""))[1])
        elif program in _WITH_PROSE and _PROSE_OPTION.fullmatch(option):
            if not equals and (" " in "".join(arguments[at + 1 : at + 2]) or option[-1] in "mSG"):
                next(words, None)
        elif _EXCLUDED.fullmatch(word):
            skip.append(word.partition("!")[2])
            if kept and arguments[at - 1] in ("-g", "--glob", "--iglob"):
                kept.pop()
        else:
            kept.append(at)
    return kept, tuple(skip)


def _search(
    program: str, arguments: Sequence[str], kept: list[int], feeds: bool, later: set[str]
) -> Operands:
    plain, only, uses = [], [], []
    options: set[str] = set()
    positions = iter(kept)
    for at in positions:
        if not arguments[at].startswith("-"):
            plain.append(at)
            continue
        names, value = _search_options(arguments[at])
        options.update(names)
        if names and names[-1] in _SEARCH_OPTIONS_WITH_VALUE and not value:
            at = next(positions, at)
        if not _SEARCH_FILTERS.isdisjoint(names):
            only.append(value or arguments[at])
        elif {"-f", "--file"}.intersection(names):
            uses.append((Use.MAY_OPEN, at))
    files = plain if options & {"-e", "-f", "--regexp", "--file", "--files"} else plain[1:]
    # Only its neighbours show that a line of context, such as `a.csv-2-x`, is more than a file's name.
    is_trimmed = later & (_FILTERS if options & {"-A", "-B", "-C"} else _TRIMMERS)
    hides_names = is_trimmed or options & {"-I" if program == "rg" else "-h", *_SEARCH_WITHOUT_PREFIX}
    use = Use.SWEEPS if hides_names else Use.SEARCHES
    if options & _SEARCH_NAMES_ONLY:
        use = Use.SWEEPS if feeds else Use.LISTS
    is_recursive = "grep" not in program or options & {"-r", "-R", "--recursive"}
    folder_use = use if is_recursive and not files else None
    return Operands(uses + [(use, at) for at in files], folder_use, tuple(only))


def _search_options(word: str) -> tuple[list[str], str]:
    """The options in a word such as `-rnA3`, and the value that is attached to the last."""
    if word.startswith("--"):
        name, _, value = word.partition("=")
        return [name], value
    names = [f"-{letter}" for letter in word[1:]]
    count = next((at for at, name in enumerate(names, 1) if name in _SEARCH_OPTIONS_WITH_VALUE), len(names))
    return names[:count], word[count + 1 :]


def _find(arguments: Sequence[str], opener: str | None) -> Operands:
    folders = range(
        next((at for at, word in enumerate(arguments) if re.match(r"-\w\w|[(!]", word)), len(arguments))
    )
    runs = (name for option, name in pairwise(arguments) if option in ("-exec", "-execdir", "-ok"))
    opener = next((name for name in runs if not shows_no_content(name)), opener)
    if opener is None:
        return Operands([(Use.LISTS, at) for at in folders], None if folders else Use.LISTS)
    only: list[str] = []
    skip: list[str] = []
    for at, word in enumerate(arguments[:-1]):
        if word in _FIND_TESTS:
            is_excluded = (at and arguments[at - 1] in ("!", "-not")) or "-prune" in arguments[
                at + 2 : at + 3
            ]
            (skip if is_excluded else only).append(arguments[at + 1])
    use = Use.TAKES if only and opener not in SEARCHERS else Use.SWEEPS
    uses = [(use, at) for at in folders]
    uses += [(Use.RUNS, at) for at, word in enumerate(arguments) if word in only and "*" not in word]
    return Operands(uses, None if folders else use, tuple(only), tuple(skip))


def _git(arguments: Sequence[str], kept: list[int], feeds: bool, later: set[str]) -> Operands:
    verb_at = next(
        (at for at in kept if arguments[at][:1] != "-" and not (at and arguments[at - 1] in ("-C", "-c"))),
        None,
    )
    if verb_at is None:
        return Operands([])
    verb, rest = arguments[verb_at], [at for at in kept if at > verb_at]
    if verb == "grep":
        found = _search("git", arguments, rest, feeds, later)
        is_unnamed = Use.SWEEPS in (found.folder_use, *(use for use, _ in found.uses))
        return found._replace(folder_use=found.folder_use or (Use.SWEEPS_HISTORY if is_unnamed else None))
    has_patch = any(_GIT_PATCHES.fullmatch(arguments[at]) for at in rest)
    names_only = verb in _GIT_NO_CONTENT or any(map(_GIT_NAMES_ONLY.match, arguments))
    if names_only and not has_patch and not any(":" in arguments[at] for at in rest if verb == "show"):
        uses = [(Use.MAY_OPEN, at) for at in rest] if feeds else []
        return Operands(uses, Use.SWEEPS if feeds and verb.startswith("ls-") else None)
    # The headers that name a patch's files may have been filtered out, and a blob's id names none.
    is_unnamed = verb in ("cat-file", "archive") or (verb in _GIT_PATCHERS and bool(later & _FILTERS))
    uses = [] if verb == "worktree" else [(Use.MAY_OPEN, at) for at in rest]
    return Operands(uses, Use.SWEEPS_HISTORY if is_unnamed else None)


def takes_files(program: str) -> bool:
    return shows_no_content(program) or program in _VIEWERS | _EDITORS | _COPIERS


def shows_no_content(program: str) -> bool:
    return program in _NO_CONTENT or program in PRINTERS or program in LISTERS
