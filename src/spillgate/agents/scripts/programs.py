"""Programs in CI that are no known agent, but call a model: mostly the repository's own scripts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypeVar

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.markers import AGENT_WORDS, CHANGE_WORDS, MODEL_KEYS, PROGRAM_MARKER, SDKS
from spillgate.agents.models import (
    ANTHROPIC,
    OPENAI,
    default_host,
    host_called_by,
    host_of_key,
    host_of_model,
    model_apis_in,
    sends_changes,
)
from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env, as_written, is_unknown
from spillgate.display import quoted
from spillgate.policy.hosts import host_of

_Start = TypeVar("_Start")
_WORK_ON_TEXT = r"(?i:(?<!p)review|summar|translat|triage|generate[_-]tests)"
_MODEL_WORK = rf"(?i:{AGENT_WORDS}|(?<!ssh-)agent|--model|prompt|lingo)|{_WORK_ON_TEXT}"
# Tests, builds and deployments are given keys too, for the application and not for the repository's text.
ROUTINE_WORK = (
    r"(?i:(?<![a-z])(py|vi|unit)?tests?(?![a-z])|(?<![a-z])(spec|e2e|smoke|integration|coverage|jest|playwright"
    r"|cypress|lint|build|deploy|publish|migrate|install|setup|seed|secrets?|env|docker|serve|server|start|dev"
    r"|typecheck|ci(?![_-]|\.\w{4})|pip|venv|json|manage)(?![a-z]))"
)
_SDK_VARIABLES = {OPENAI: ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ANTHROPIC: ("ANTHROPIC_BASE_URL",)}
_URL_VARIABLE = rf"(?i)(.*_)?({AGENT_WORDS}|model|litellm)_(\w+_)?(base|url|endpoint|host)|api_base"
_ANY_KEY = r"API_KEY$|^HF_TOKEN$"
_IN_LINE = "(line)"
_LOCAL_MODEL = r"(localhost|127\.0\.0\.1):(11434|\d+/v1)"


class Evidence(IntEnum):
    """How sure it is that a program calls a model."""

    NONE = 0
    JOB_HAS_ACCESS = 1
    STEP_HAS_ACCESS = 2
    CODE_NAMES_THE_API = 3


@dataclass(frozen=True, eq=False)
class Step:
    variables: frozenset[str] = frozenset()
    """The names that it sets itself."""


@dataclass
class Supplies:
    """What a job gives its programs with which to call a model."""

    hosts: dict[str, str] = field(default_factory=dict)
    """The vendors that it has an SDK or a permission for, and that fact in words."""
    step: Step = field(default_factory=Step)
    """The one that is being followed."""
    serves_a_model: bool = False
    steps_with_agents: set[Step] = field(default_factory=set)
    """A known agent explains the keys of its step and of its job."""

    def install(self, package: str) -> None:
        for provider, names in SDKS.items():
            sdk, host = re.fullmatch(rf"({names})([@=<>~\[].*)?", package), default_host(provider)
            if sdk and host:
                self.hosts.setdefault(host, f"the job installs {quoted(sdk[1])}")


class Program(NamedTuple):
    name: str
    """Its file or task. For another's tool, its name with the arguments that tell what it is for."""
    source: str | None
    """None if its code cannot be seen."""
    is_own: bool
    is_file: bool
    env: Env
    step: Step
    line: str = ""
    """Its arguments or the code within the step, which can hold a key too."""

    @property
    def works_on_changes(self) -> bool:
        """A developer's tasks also start the application, so there a key or an SDK alone shows nothing."""
        is_named = re.search(CHANGE_WORDS, self.name)
        return sends_changes(self.name, self.source or "") or bool(is_named and self._access())

    def evidence(self, supplies: Supplies) -> Evidence:
        given, source = self._access(), self.source or ""
        has_access = given or supplies.hosts
        if is_routine(self.name):
            return Evidence.NONE
        if sends_changes(self.name, source) or (
            model_apis_in(source) and (has_access or "prompt" in source.lower())
        ):
            return Evidence.CODE_NAMES_THE_API
        is_unseen_file = self.is_file and self.source is None
        fits = is_unseen_file or re.search(_MODEL_WORK, self.name) or re.search(PROGRAM_MARKER, source)
        # A file or a task may leave the call to a module that it imports. Code within the step cannot.
        may_import = self.is_file or (self.is_own and self.source is None)
        if (self.step.variables | {_IN_LINE}) & given.keys() and (fits or may_import):
            return Evidence.STEP_HAS_ACCESS
        return Evidence.JOB_HAS_ACCESS if has_access and fits and self.is_own else Evidence.NONE

    def destinations(self, supplies: Supplies, launch: Launch) -> Iterator[Destination]:
        env, source = launch.env, self.source or ""
        given = self._access()
        own_first = sorted(given, key=lambda name: name not in self.step.variables)
        reasons = [given[name] for name in own_first] or [*supplies.hosts.items()]
        if written := dict.fromkeys(map(host_of, model_apis_in(source))):
            keyed = [(host, why) for host, why in reasons if host in written]
            reasons = keyed or [(host, "its code calls that host") for host in written]
        elif not given and (supplies.serves_a_model or re.search(_LOCAL_MODEL, source)):
            return
        reasons = reasons or [(host_called_by(source), "its code calls that host")]
        shared = {name for names in _SDK_VARIABLES.values() for name in names}
        own = [name for name in env if name not in shared and re.fullmatch(_URL_VARIABLE, name)]
        tool = f"The program {quoted(self.name.partition(' ')[0])}"
        for host, why in reasons:
            names = (*_SDK_VARIABLES.get(host or "", ()), *own)
            # Code that holds a vendor's URL is redirected only by a variable that it names.
            url = env.first(*(name for name in names if not written or name in source))
            yield Destination(tool, launch.at, url, host, why)

    def _access(self) -> dict[str, tuple[str | None, str]]:
        references = " ".join(re.findall(r"\$\{\w+\}", self.line))
        access = model_access(self.env.overlaid({_IN_LINE: Setting(text=references)}))
        model = re.search(r" --model[ =](\S+)", self.line) if self.is_file else None
        if model and (host := host_of_model(model[1])):
            access.setdefault(_IN_LINE, (host, f"it is given the model {quoted(model[1])}"))
        if access or not re.search(AGENT_WORDS if "HF_TOKEN" not in self.env else _MODEL_WORK, self.name):
            return access
        # For a program that is named after AI, a key of any name is taken to be a model's.
        keys = (
            name for name, value in self.env.items() if re.search(_ANY_KEY, name) and is_unknown(value.text)
        )
        return {name: (None, f"it is given {quoted(name)}") for name in keys}


def likely_callers(
    programs: list[tuple[Program, _Start]], supplies: Supplies
) -> Iterator[tuple[Program, _Start]]:
    """A key does not make every helper an agent, so of those that share it only the likeliest count."""
    ranked = [
        ((program.evidence(supplies), bool(re.search(_MODEL_WORK, program.name))), program, start)
        for program, start in programs
    ]
    best: dict[Step | None, tuple[Evidence, bool]] = {}
    for rank, program, _ in ranked:
        for sharers in (program.step, None):
            best[sharers] = max(rank, best.get(sharers, rank))
    for rank, program, start in ranked:
        if rank[0] is Evidence.STEP_HAS_ACCESS:
            is_likely = rank == best[program.step] and program.step not in supplies.steps_with_agents
        elif rank[0] is Evidence.JOB_HAS_ACCESS:
            is_likely = rank == best[None] and not supplies.steps_with_agents
        else:
            is_likely = rank[0] is Evidence.CODE_NAMES_THE_API
        if is_likely:
            yield program, start


def is_routine(name: str) -> bool:
    """Whether a script or a task is a test, a build or the like."""
    folder, _, title = name.rpartition("/")
    if re.search(r"\b(tests?|spec|e2e)\b", folder):
        return True
    is_ai_work = re.search(_WORK_ON_TEXT, title) or re.search(r"(^|/)(ai|llm|gpt)[/:_-]", name)
    return bool(re.search(ROUTINE_WORK, title)) and not is_ai_work


def model_key(name: str, value: Setting) -> str | None:
    """The name of the vendor's key that a variable or an input holds. A key in plain text is a dummy."""
    found = re.search(MODEL_KEYS, name) or re.search(MODEL_KEYS, as_written(value.text))
    return found[0] if found and is_unknown(value.text) else None


def model_access(env: Env) -> dict[str, tuple[str | None, str]]:
    """The variables that give a vendor's key or model: each with the host, and that fact in words."""
    access = {}
    for name, value in env.items():
        if key := model_key(name, value):
            access[name] = host_of_key(key), f"it is given {quoted(key)}"
        elif name == "GOOGLE_API_KEY" and is_unknown(value.text):
            access[name] = default_host("gemini"), f"it is given {quoted(name)}"
    for name, value in env.items():
        if "MODEL" in name.upper() and (host := host_of_model(value.text)):
            access[name] = host, f"it is given the model {quoted(value.text)}"
    return access
