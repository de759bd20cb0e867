"""Following shell scripts to the agents that they start."""

import re
from dataclasses import replace

from spillgate.agents.markers import MODEL_KEYS
from spillgate.agents.registry import reader_of_package
from spillgate.agents.scripts.clearance import Cover, System
from spillgate.agents.scripts.commands import cover_of, line_of, texts, unwrapped
from spillgate.agents.scripts.launchers import DOCKER_OPTIONS, reader_of_command, started_by
from spillgate.agents.scripts.programs import Program, Step, is_routine, model_access
from spillgate.agents.scripts.relevance import PROGRAM_ENDING, leads_to_agent
from spillgate.agents.scripts.shell import Invocation, Shell
from spillgate.agents.scripts.trace import Start, Trace, router_variables
from spillgate.agents.setting import Setting
from spillgate.agents.variables import assignments
from spillgate.documents.node import Node
from spillgate.documents.shell import parse_shell
from spillgate.documents.wrappers import after_options, inline_script, program

_SENDS_NOTHING = (
    r"(?!gh )\S+ (--version|-[vVh]$|--show-repo-map|--upgrade|--install-main-branch"
    r"|(\S+ )?--help|version|help|update|upgrade|install|mcp"
    r"|plugins?|config|login|logout|auth|doctor|extensions?|setup-token|(--list-)?models|features"
    r"|completion|skills?|agents$|setup|init|status|uninstall)( |$)"
)
_INSTALLS = r"(npm|pnpm|yarn|bun|pip3?|pipx|uv|poetry|gem|brew)( \S+){0,3} (i|install|add) |(curl|wget) "
_POSTS_WITH_A_KEY = rf"curl (?=.* (-d|--data|--json))(?=.*(?i:bearer|api-key:|[?&]key=) ?\S*{MODEL_KEYS})"
_CLONES = r"(git( -\S+| [^-\s]\S*){0,4} clone|gh (repo clone|pr checkout))\b"
_MODEL_SERVERS = r"ollama |llama-server|vllm serve|lms server|docker model "
_SHELLS = r"(ba|z|da)?sh"
_INTERPRETERS = (
    rf"(node|bun( run)?|deno run|tsx|ts-node|python[\d.]*|ruby|php|go run|java -jar|pwsh|{_SHELLS})"
)
_TASK_RUNNERS = r"(make|just|task|mise run|(npm|pnpm|yarn) run|pnpm|yarn|cargo run|dotnet run)"
_PLAIN_COMMANDS = r"echo|printf|cat|git|gh|jq|grep|sed|awk|cp|mv|rm|mkdir|ls|cd|test|export|tee|command|which"


def follow_script(
    trace: Trace, shell: Shell, source: Setting, cover: Cover, errexit: bool
) -> list[Invocation]:
    """Follows a script that stands in a config as `source`, and returns its commands."""
    calls = _calls(shell, source, errexit)
    follow_calls(trace, calls, cover)
    return calls


def follow_calls(trace: Trace, calls: list[Invocation], cover: Cover, is_wrapped: bool = False) -> None:
    for call in calls:
        _follow(trace, call, cover, is_wrapped)


def _calls(shell: Shell, source: Setting, errexit: bool, is_word: bool = False) -> list[Invocation]:
    """`source` is a config's value, lines of a file (it has no node), or a word of another script."""
    node = None if is_word else source.node
    written = shell.configs.text(source.path)[node.start : node.end] if node else ""
    # Only YAML's literal block and TOML's long string keep their lines.
    header = re.match(r"""(?:[&!]\S+ +)*([|>]|"{3}|'{3}).*\s*\n( *)""", written)

    def place(word: Node) -> Setting:
        if not source.exists:
            column = word.column + (source.column - 1 if word.line == 1 else 0)
            return replace(source.with_node(word), line=source.line + word.line - 1, column=column)
        if not header:
            return replace(source.with_node(word), line=source.line, column=source.column)
        row, column = (word.line - 1, word.column) if header[1] != ">" else (0, 1)
        line = source.line + header[0].count("\n") + row
        return replace(source.with_node(word), line=line, column=len(header[2]) + column)

    with shell.configs.reading(source.path):
        return shell.run(parse_shell(source.text, errexit=errexit), place)
    return []


def _follow(trace: Trace, written: Invocation, cover: Cover, is_wrapped: bool) -> None:
    call, cover = unwrapped(written), max(cover, cover_of(written.after))
    first, line = call.words[0], line_of(call.words)
    clearance = trace.clearance(first.with_text(program(first.text)), cover)._replace(is_wrapped=is_wrapped)
    start = Start(clearance, call.env, call.folder, call.words[1:])
    trace.has_router |= line.startswith("spillgate serve")
    trace.supplies.serves_a_model |= bool(re.match(_MODEL_SERVERS, line))
    _note_written_files(trace, call)
    if line.startswith("spillgate run "):
        _spillgate_run(trace, call, cover)
    elif re.match(r"(docker|podman) run ", line):
        _container(trace, call, cover)
    elif (index := inline_script(texts(call.words))) is not None:
        _inline(trace, call, call.words[index], cover, is_wrapped)
    elif reader := reader_of_command(trace.configs, call.words):
        trace.named.add(reader)
        if not re.match(_SENDS_NOTHING, line):
            trace.run(reader, start)
    elif re.match(_POSTS_WITH_A_KEY, line):
        trace.run_program(Program("curl", line, False, False, call.env, trace.supplies.step, line), start)
    elif re.match(_INSTALLS, line):
        trace.installed |= {reader: word for word in start.args if (reader := reader_of_package(word.text))}
        for word in start.args:
            trace.supplies.install(word.text)
    elif re.match(_CLONES, line) or (line.startswith("git fetch") and not trace.checkouts):
        trace.checkouts |= {line}
    elif not re.fullmatch(_PLAIN_COMMANDS, clearance.step.text):
        is_module = texts(written.words[: -len(call.words)])[-1:] == ["-m"]
        _program(trace, call, start, is_module or is_wrapped)
        for words in started_by(trace.configs, call.words):
            _follow(trace, call._replace(words=words), cover, is_wrapped=False)


def _spillgate_run(trace: Trace, call: Invocation, cover: Cover) -> None:
    words = texts(call.words[:-1])
    options = words[: words.index("--")] if "--" in words else words[:-1]
    inner = call._replace(words=call.words[len(options) + 1 :])
    if "--sandbox" in options:
        trace.run_sandboxed()
    elif "--withhold" in options and "--isolate" not in options:
        _follow(trace, inner, max(cover, Cover.SOME_FILES), is_wrapped=False)
    else:
        env = call.env.overlaid(router_variables(trace.configs, call.words[0]))
        _follow(trace, inner._replace(env=env), cover, is_wrapped=True)


def _note_written_files(trace: Trace, call: Invocation) -> None:
    """A config that a script writes counts for the agents that it starts afterwards."""
    name, *arguments = texts(call.words)
    text = {"cat": call.command.here_text, "echo": " ".join(arguments)}.get(name)
    for output in call.command.outputs if text else ():
        path = re.sub(r"^\$\{?HOME\}?", "~", str(output.value)).removeprefix("./")
        trace.written[path] = call.env.expand(call.words[0].with_text(f"{text}\n".lstrip()))


def _container(trace: Trace, call: Invocation, cover: Cover) -> None:
    index = after_options(texts(call.words), 2, DOCKER_OPTIONS)
    pairs = zip(call.words[:index], call.words[1:], strict=False)
    env = call.env.define(assignments(word for flag, word in pairs if flag.text in ("-e", "--env")))
    for position, word in enumerate(call.words):
        if "/" in word.text and (reader := reader_of_package(word.text)):
            arguments = call.words[position + 1 :]
            if not re.match(r"(ba)?sh|pytest", line_of(arguments)):
                trace.run(reader, Start(trace.clearance(word, cover), env, call.folder, arguments))
            return
    # A container that runs in the background is a server.
    if call.words[index:] and not {"-d", "--detach"} & set(texts(call.words)):
        image = Program(call.words[index].text, None, False, False, env, Step(frozenset(env)))
        trace.run_program(image, Start(trace.clearance(call.words[0], cover), env))
    # With an env file, the container's variables cannot be told.
    if call.words[index + 1 :] and not re.search("--env-file", line_of(call.words[:index])):
        _follow(trace, call._replace(words=call.words[index + 1 :], env=env), cover, is_wrapped=False)


def _inline(trace: Trace, call: Invocation, script: Setting, cover: Cover, is_wrapped: bool) -> None:
    with trace.configs.following(script.path, f"{script.line} {script.text}") as may_follow:
        shell = Shell(trace.configs, call.env, call.folder)
        calls = _calls(shell, script, errexit=False, is_word=True) if may_follow else []
        follow_calls(trace, calls, cover, is_wrapped)


def _program(trace: Trace, call: Invocation, start: Start, is_own: bool) -> None:
    """Any other command: a shell script of the repository, its other code, or somebody else's tool."""
    configs, line, words = trace.configs, line_of(call.words), texts(call.words)
    runner = re.match(rf"({_INTERPRETERS}|{_TASK_RUNNERS})( |$)", line)
    index = after_options(words, runner[1].count(" ") + 1, "-o -eo -euo -C -r --import") if runner else 0
    shell = Shell(configs, call.env, call.folder)
    target = call.words[index] if index < len(words) else call.words[0]
    path = shell.script_named(target) if runner or re.search("[./]", target.text) else None
    source = configs.glance(path) if path else None
    is_file = bool(path or re.search(rf"({PROGRAM_ENDING}|\.sh)$|^\./", target.text))
    has_code = call.command.here_text or {"-c", "-e"} & set(words)
    if has_code and not is_file and re.match(_INTERPRETERS, line):
        target, source = call.words[0], call.command.here_text or target.text
    is_own = is_own or is_file or bool(runner)
    if is_own:
        trace.run_own_code(start, may_start_agents=not is_routine(target.text))
    if path and (path.endswith((".sh", ".bash")) or re.match(rf"#!.*\b{_SHELLS}\b", source or "")):
        _script_file(trace, shell, path, start)
        return
    # Another's tool shows what it is for by its name, its subcommand and its options.
    telling = [program(words[0]), *(word for word in words[1:2] if word.isalpha())]
    name = target.text if is_own else " ".join([*telling, *{"--model", "--prompt"} & set(words)])
    line += call.command.here_text
    trace.run_program(Program(name, source, is_own, is_file, start.env, trace.supplies.step, line), start)


def _script_file(trace: Trace, shell: Shell, path: str, start: Start) -> None:
    in_ci = trace.system is not System.TASK
    if leads_to_agent(trace.configs, path, in_ci=in_ci) or (in_ci and model_access(start.env)):
        with trace.configs.following(path, "commands") as may_follow:
            calls = shell.run_file(path) if may_follow else []
            follow_calls(trace, calls, start.clearance.cover, start.clearance.is_wrapped)
