"""Following a CI job's shell scripts to the agents that they start."""

import re
from dataclasses import replace

from spillgate.agents.ci.clearance import Cover
from spillgate.agents.ci.commands import container_env, cover_of, line_of, program, unwrapped
from spillgate.agents.ci.job import CiJob, Start, router_variables
from spillgate.agents.ci.relevance import leads_to_agent
from spillgate.agents.registry import TOOLS, Reader, reader_of_package
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.shell import Call, Shell
from spillgate.documents.node import Node
from spillgate.documents.shell import parse_shell

_SENDS_NOTHING = (
    r"(?!gh )\S+ (--version|-[vVh]$|(\S+ )?--help|version|help|update|upgrade|install|mcp|plugins?|config"
    r"|login|logout|auth|doctor|extensions?|setup-token|(--list-)?models|features|completion|skills?)( |$)"
)
_INSTALLS = r"(npm|pnpm|yarn|bun|pip3?|pipx|uv|brew)( \S+){0,3} (i|install|add) |(curl|wget) "
_OWN_CODE = r"(node|bun|deno|tsx|python[\d.]*|ruby|make|just|task) |(ba)?sh [^-]|(npm|pnpm|yarn) run "
_CLONES = r"(git( -\S+| [^-\s]\S*){0,4} clone|gh (repo clone|pr checkout))\b"


def follow_script(job: CiJob, shell: Shell, source: Setting, cover: Cover, errexit: bool) -> list[Call]:
    """Follows a script that stands in the CI file as `source`, and returns its commands."""
    calls = _calls(shell, source, errexit)
    for call in calls:
        _follow(job, call, cover, is_wrapped=False)
    return calls


def _calls(shell: Shell, source: Setting, errexit: bool) -> list[Call]:
    written = shell.configs.text(source.path)[source.node.start : source.node.end] if source.node else ""
    # Only a literal block keeps its lines.
    header = re.match(r"(?:[&!]\S+ +)*([|>]).*\s*\n( *)", written)

    def place(word: Node) -> Setting:
        if not header:
            return replace(source.with_node(word), line=source.line, column=source.column)
        row, column = (word.line - 1, word.column) if header[1] == "|" else (0, 1)
        line = source.line + header[0].count("\n") + row
        return replace(source.with_node(word), line=line, column=len(header[2]) + column)

    with shell.configs.reading(source.path):
        return shell.run(parse_shell(source.text, errexit=errexit), place)
    return []


def _follow(job: CiJob, call: Call, cover: Cover, is_wrapped: bool) -> None:
    call, cover = unwrapped(call), max(cover, cover_of(call.after))
    if line_of(call.words[:2]) == "spillgate run":
        texts, outer = [word.text for word in call.words[:-1]], call.env
        end = texts.index("--") if "--" in texts else len(texts) - 1
        # A sandbox reaches the router and nothing else, whatever the command is.
        if "--sandbox" in texts[:end]:
            job.named.update(job.installed)
            return
        at, call = call.words[0], unwrapped(call._replace(words=call.words[end + 1 :]))
        if "--withhold" in texts[:end] and "--isolate" not in texts[:end]:
            cover = max(cover, Cover.SOME_FILES)
        else:
            own = {name: value for name, value in call.env.items() if value is not outer[name]}
            env = outer.overlaid(router_variables(job.configs, at), own)
            call, is_wrapped = call._replace(env=env), True
    (first, *arguments), line = call.words, line_of(call.words)
    start = Start(job.clearance(first.with_text(program(first)), cover, is_wrapped), call.env, call.folder)
    if re.match(r"(docker|podman) run ", line):
        _container(job, call, cover)
    elif reader := _reader_of_command(first, line):
        job.named.add(reader)
        if not re.match(_SENDS_NOTHING, line):
            job.run(reader, start, arguments)
    elif re.match(_INSTALLS, line):
        job.installed |= {reader: word for word in arguments if (reader := reader_of_package(word.text))}
    elif re.match(_CLONES, line) or (line.startswith("git fetch") and not job.checkouts):
        job.checkouts |= {line}
    else:
        if re.match(_OWN_CODE, line) or first.text.startswith("./") or is_wrapped:
            job.run_own_code(start)
        _inner_script(job, call, cover, is_wrapped)


def _reader_of_command(first: Setting, line: str) -> Reader | None:
    by_name = (reader for reader in TOOLS if re.match(rf"({reader.command})( |$)", line))
    return next(by_name, None) or (None if "://" in first.text else reader_of_package(first.text))


def _container(job: CiJob, call: Call, cover: Cover) -> None:
    for index, word in enumerate(call.words):
        if "/" in word.text and (reader := reader_of_package(word.text)):
            arguments = call.words[index + 1 :]
            if not re.match(r"(ba)?sh|pytest", line_of(arguments)):
                job.run(
                    reader, Start(job.clearance(word, cover), container_env(call), call.folder), arguments
                )


def _inner_script(job: CiJob, call: Call, cover: Cover, is_wrapped: bool) -> None:
    """The argument of `sh -c`, or a shell script of the repository."""
    shell, line = Shell(job.configs, call.env, call.folder), line_of(call.words)
    is_shell = bool(re.match(r"(ba|z|da)?sh ", line))
    script = next((word for word in call.words[is_shell:] if not re.match(r"-|pipefail$", word.text)), UNSET)
    path = shell.path(script.text)
    is_inline = is_shell and any(re.fullmatch(r"-\w*c", word.text) for word in call.words[:5])
    if is_inline or (path.endswith((".sh", ".bash")) and leads_to_agent(job.configs, path)):
        with job.configs.following(script.path if is_inline else path, script.text) as may_follow:
            if not may_follow:
                return
            calls = _calls(shell, replace(script, node=None), False) if is_inline else shell.run_file(path)
            for inner in calls:
                _follow(job, inner, cover, is_wrapped)
