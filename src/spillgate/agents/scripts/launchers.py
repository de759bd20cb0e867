"""Which agent a command line starts: by its own name, or behind a program that starts others."""

import re
from collections.abc import Iterator

from spillgate.agents.configs import Configs
from spillgate.agents.markers import VARIABLE_MARKER
from spillgate.agents.reader import Reader
from spillgate.agents.registry import TOOLS, reader_of_package
from spillgate.agents.scripts.commands import line_of, texts
from spillgate.agents.setting import Setting
from spillgate.documents.wrappers import after_options

DOCKER_OPTIONS = (
    "-e -v -w -u -p -h -l -m --env --env-file --volume --workdir --user --publish --name --network --net"
    " --entrypoint --mount --platform --add-host --gpus --hostname --label --memory --cap-add --restart"
)
_IN_A_CONTAINER = r"((docker|podman)([ -]compose( \S+)*? (run|exec)| exec)|devcontainer exec)(?= )"
_CONTAINER_FILES = r"compose[^/]*\.ya?ml$|devcontainer\.json$|Dockerfile[^/]*$"
_TAKES_SCRIPTS = r"(tmux|screen|concurrently|nodemon|nix-shell|ssh) "
_TAKES_A_PROGRAM = (
    r"(pnpm|yarn|bun( run)?|(sbx|docker sandbox) run|direnv exec \S+|nix \w+ (\S+ )?(-c|--command))(?= )"
)
_LOOKAHEAD = 40
_ENDS_OPTIONS = ("--", "-c", "--command", "-exec")
# After an agent's name, these show that it is started, and not installed, built or copied.
_AGENT_ARGUMENTS = (
    r"\S+ (--\S+ (.* )?(?=-))?"
    r"(-p|--print|--prompt|--model|--message|--dangerously\S*|--yolo|--full-auto|exec|run) "
)


def reader_of_command(configs: Configs, words: tuple[Setting, ...]) -> Reader | None:
    first, line = words[0], line_of(words)
    # A program that the repository builds is its own, whatever it is called.
    if re.match(r"(\./)?(bin|build|target|dist|out)/|\./[\w-]+$", first.text):
        return None
    for reader in TOOLS:
        if re.match(rf"({reader.command})( |$)", line):
            return reader
        # A name that other programs share needs no telling arguments in a file that installs the agent.
        is_named = reader.program and re.match(rf"{reader.program}($| [-'])", line)
        if is_named and configs.mentions(first.path, reader.package):
            return reader
    return None if "://" in first.text else reader_of_package(first.text)


def started_by(configs: Configs, words: tuple[Setting, ...]) -> Iterator[tuple[Setting, ...]]:
    """The command lines among the arguments. A script is a line of one word."""
    line = line_of(words)
    if launcher := re.match(_IN_A_CONTAINER, line):
        # Where a container's own files set a model's variables, it is those files that are judged.
        files = (path for path in configs.paths if re.search(_CONTAINER_FILES, path))
        if any(configs.mentions(path, VARIABLE_MARKER) for path in files):
            return
        index = after_options(
            texts(words), launcher[0].count(" ") + 1, f"{DOCKER_OPTIONS} --workspace-folder"
        )
        # The container's name comes first. Options after it go to its entry point, which shares that name.
        has_name = words[0].text != "devcontainer" and not line_of(words[index + 1 :]).startswith("-")
        yield from filter(None, [words[index + has_name :]])
    elif re.match(_TAKES_SCRIPTS, line) and (scripts := [(word,) for word in words[1:] if " " in word.text]):
        yield from scripts
    else:
        launcher = re.match(_TAKES_A_PROGRAM, line)
        for index, before in enumerate(texts(words[:-1]), 1):
            rest = words[index : index + _LOOKAHEAD]
            is_placed = launcher and index == launcher[0].count(" ") + 1
            is_free = not before.startswith("-") or before in _ENDS_OPTIONS
            is_told = is_free and re.match(_AGENT_ARGUMENTS, f"{line_of(rest)} ")
            if (is_placed or is_told) and reader_of_command(configs, rest):
                yield words[index:]
                return
