"""The steps of a GitHub job or of a composite action."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from spillgate.agents.ci.actions import action_destinations
from spillgate.agents.ci.conditions import Signal, expression, required, runs_after_failure
from spillgate.agents.configs import join
from spillgate.agents.scripts.clearance import Cover, Form
from spillgate.agents.scripts.commands import cover_of, covers_checkout
from spillgate.agents.scripts.follow import follow_script
from spillgate.agents.scripts.programs import Program
from spillgate.agents.scripts.relevance import leads_to_agent
from spillgate.agents.scripts.shell import Invocation, Shell
from spillgate.agents.scripts.trace import Start, Trace, router_variables
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.variables import Env, assignment, unknown

MATRIX = "matrix"


@dataclass
class Steps:
    trace: Trace
    signals: dict[str, Signal]
    inputs: Env
    decisions: list[Signal]
    """The decisions that were positive if any of these steps runs."""
    passed: list[Signal] = field(default_factory=list)
    """The decisions that were positive if no step so far has failed."""
    env: Env = field(default_factory=Env)
    known: dict[str, str] = field(default_factory=dict)
    """The step outputs whose values can be told."""
    handed: frozenset[str] = frozenset()
    """In a composite action: the variables that the step which uses it sets."""
    root: str = ""
    """The folder that the repository is checked out to."""

    @staticmethod
    def condition(owner: Setting) -> str:
        # Not stripped: a line break after `}}` makes the condition a string, which is always true.
        return expression(str(owner["if"].node.value)) if owner["if"].node else ""

    def follow(self, steps: Iterable[Setting], defaults: Setting) -> None:
        for step in steps:
            condition = self.condition(step)
            decisions = [*self.decisions, *filter(None, [required(condition, self.signals)])]
            decisions += [] if runs_after_failure(condition) else self.passed
            env = self.env.overlaid(self.values(step["env"]))
            self.trace.begin_step([*self.handed, *step["env"].entries()])
            if step["run"]:
                self._run(step, step.over(defaults), env, self._cover(decisions))
            elif step["uses"]:
                self._use(step, env, decisions)

    def values(self, block: Setting) -> Env:
        return Env({name: self._resolved(value, self.env) for name, value in block.entries().items()})

    def signal(self, output: Setting) -> Signal | None:
        """What an output of the job or the action says about a decision."""
        source = expression(output.text)
        derived = required(source, self.signals)
        return self.signals.get(source) or (derived._replace(positive="true") if derived else None)

    def _cover(self, decisions: list[Signal]) -> Cover:
        """A decision on one checkout does not cover another."""
        covers = (
            min(signal.cover, Cover.SOME_FILES)
            if signal.checkouts and not self.trace.checkouts <= signal.checkouts
            else signal.cover
            for signal in decisions
        )
        return max(covers, default=Cover.NOTHING)

    def _resolved(self, value: Setting, env: Env) -> Setting:
        def substitute(match: re.Match[str]) -> str:
            context, _, name = match[1].split("||")[0].strip().partition(".")
            source = {"env": env, "inputs": self.inputs}.get(context, Env())
            text = source[name].text if name in source else self.known.get(expression(match[0]))
            # In `${{ vars.MODEL || 'gpt-5' }}`, as in a shell's `${NAME:-default}`, the default is judged.
            if not text and (default := re.fullmatch(r"[\w.\s|-]+\|\|\s*'([^']*)'\s*", match[1])):
                return default[1]
            return (
                unknown(re.split(r"[^\w.-]", match[1].strip())[0])
                if text is None
                else text[:1000].replace("\n", " ")
            )

        return value.with_text(re.sub(r"\$\{\{((?:[^}]|\}(?!\}))*+)\}\}", substitute, value.text))

    def _run(self, step: Setting, settings: Setting, env: Env, cover: Cover) -> None:
        name = settings["shell"].text
        if name.startswith(("python", "node")):
            self._own_code(step["run"].with_text(name), self._resolved(step["run"], env), env, cover)
            return
        shell = Shell(self.trace.configs, env, self._folder(settings["working-directory"]))
        calls = follow_script(
            self.trace, shell, self._resolved(step["run"], env), cover, name in ("", "bash", "sh")
        )
        self._record_writes(step, calls)
        self.trace.notice(shell.exported, cover)
        if not shell.may_quit_well and (cleared := cover_of(shell.succeeded)):
            signal = Signal("success", cleared, self.trace.checkouts)
            self.signals[f"steps.{step['id'].text.lower()}.outcome"] = signal
            self.passed += [signal] if _is_certain(step) else []

    def _own_code(self, at: Setting, code: Setting, env: Env, cover: Cover) -> None:
        program = Program(at.text, code.text, True, False, env, self.trace.supplies.step, code.text)
        self.trace.run_program(program, Start(self.trace.clearance(at, cover, Form.ACTION), env))

    def _folder(self, working_directory: Setting) -> str:
        """As a path within the repository."""
        text = re.sub(r"^\$\{\{\s*github\.workspace\s*\}\}", ".", working_directory.text)
        return f"{join('', text)}/".removeprefix(f"{self.root}/").rstrip("/")

    def _record_writes(self, step: Setting, calls: list[Invocation]) -> None:
        """What the script appends to GITHUB_ENV and GITHUB_OUTPUT."""
        outputs: dict[str, list[tuple[str, Cover]]] = {}
        for call in (call for call in calls if call.words[0].text == "echo" and "=" in call.words[-1].text):
            name, value = assignment(call.words[-1])
            target = " ".join(str(output.value) for output in call.command.outputs)
            if "GITHUB_ENV" in target:
                certain = call.is_certain and not step["if"]
                self.env[name] = value if certain else value.with_text(unknown(name))
            elif "GITHUB_OUTPUT" in target:
                outputs.setdefault(name.lower(), []).append((value.text.lower(), cover_of(call.after)))
        for name, writes in outputs.items():
            positive, _ = max(writes, key=lambda write: write[1])
            if cover := min(cover for text, cover in writes if text == positive or "${" in text):
                signal = Signal(positive, cover, self.trace.checkouts)
                self.signals[f"steps.{step['id'].text.lower()}.outputs.{name}"] = signal

    def _use(self, step: Setting, env: Env, decisions: list[Signal]) -> None:
        given = {**step["secrets"].entries(), **step["with"].entries()}
        inputs = Env(
            {key.lower().replace("-", "_"): self._resolved(value, env) for key, value in given.items()}
        )
        name = step["uses"].text.partition("@")[0]
        local = self._local_action(name) if name.startswith("./") else UNSET
        if re.fullmatch(r"(?i)[^./][^/]*/spillgate", name) or local["name"].text.lower() == "spillgate":
            self._spillgate(step, inputs)
        elif re.search(r"(?i)(^|/)checkout$", name):
            self.trace.checkouts |= {" ".join(inputs[key].text for key in ("repository", "ref"))}
            self.root = self.root if inputs["repository"] else join("", inputs["path"].text)
        elif name == "actions/github-script":
            self._own_code(step["uses"].with_text(name), inputs["script"], env, self._cover(decisions))
        elif "download-artifact" in name:
            self.trace.download(inputs["name"].text or inputs["pattern"].text or "*")
        elif local["runs", "steps"]:
            self._composite(step, local, env, decisions)
        elif name.removeprefix("./") not in self.trace.configs.paths:
            cover = self._cover(decisions)
            own_env = self.values(step["env"])
            form = Form.WORKFLOW if "/.github/workflows/" in name else Form.ACTION
            self.trace.supplies.serves_a_model |= "ollama" in name
            start = Start(self.trace.clearance(step["uses"], cover, form), env)
            self.trace.record(lambda launch: action_destinations(launch, inputs, own_env), start)
            self.trace.notice(own_env, cover)

    def _local_action(self, name: str) -> Setting:
        configs = self.trace.configs
        paths = (join(name, file) for file in ("action.yml", "action.yaml"))
        wanted = (
            path
            for path in paths
            if configs.mentions(path, "spillgate|checkout") or leads_to_agent(configs, path)
        )
        return next((configs.load(path, "yaml") for path in wanted), UNSET)

    def _composite(self, step: Setting, action: Setting, env: Env, decisions: list[Signal]) -> None:
        with self.trace.configs.following(action.path) as may_follow:
            defaults = {name: spec["default"] for name, spec in action["inputs"].entries().items()}
            inputs = Env(defaults).overlaid(self.values(step["with"]))
            inner = Steps(self.trace, {}, inputs, decisions, env=Env(env), root=self.root)
            inner.handed = self.trace.supplies.step.variables
            inner.follow(action["runs", "steps"] if may_follow else (), UNSET)
            self.env.update({name: value for name, value in inner.env.items() if value is not env[name]})
            for name, output in action["outputs"].entries().items():
                if signal := inner.signal(output["value"]):
                    self.signals[f"steps.{step['id'].text}.outputs.{name}".lower()] = signal

    def _spillgate(self, step: Setting, inputs: Env) -> None:
        outputs, configs = f"steps.{step['id'].text.lower()}.outputs", self.trace.configs
        if inputs["command"].text == "serve" and _is_certain(step):
            self.env.update(router_variables(configs, step["uses"]))
            self.trace.has_router = True
            self.known[f"{outputs}.router-url"] = configs.router
        elif inputs["command"].text == "run":
            self.trace.run_sandboxed()
        elif inputs["command"].text == "route" and inputs["jobs"]:
            jobs = configs.load(join(self._folder(inputs["working_directory"]), inputs["jobs"].text), "yaml")[
                "jobs"
            ]
            covers = (
                covers_checkout(job["paths"].texts(), _leaves_out(inputs) or _leaves_out(job)) for job in jobs
            )
            cover = min(covers, default=Cover.SOME_FILES)
            self.signals[f"{outputs}.remote-matrix"] = Signal(MATRIX, cover, self.trace.checkouts)
        elif inputs["command"].text == "route":
            is_part = _leaves_out(inputs) or bool(self._folder(inputs["working_directory"]))
            cover = covers_checkout(inputs["paths"].text.split() or ["."], is_part)
            for name, positive in (("offload", "true"), ("lane", "remote")):
                self.signals[f"{outputs}.{name}"] = Signal(positive, cover, self.trace.checkouts)


def _leaves_out(job: Env | Setting) -> bool:
    return bool(job["exclude"] or (job["withhold"] and not job["withhold"].is_off))


def _is_certain(step: Setting) -> bool:
    """Whether the later steps run only if this one ran and succeeded."""
    return not step["if"] and (not step["continue-on-error"] or step["continue-on-error"].is_off)
