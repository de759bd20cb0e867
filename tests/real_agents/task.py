"""The task that every agent is given: a test fails, and the first fix is wrong."""

import sys

from real_agents.script import Step

FILES = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "check.py": "from calc import add\n\nassert add(2, 3) == 5\nprint('The sum is right.')\n",
}
CHECK = f"{sys.executable} -B check.py"
FIXED = FILES["calc.py"].replace("-", "+")
DONE = "The tests pass now."
# Aider has no tools: it adds the files that a reply names, applies edits, and reports what a test printed.
AIDER_OPTIONS = ("--edit-format=whole", "--auto-test", f"--test-cmd={CHECK}")


def prepare(stage, agent, busy):
    """Sets up four steps, with the local runtime busy or not for each. Returns the agent's options."""
    stage.repo.commit(FILES)
    if agent == "aider":
        edits = [f"calc.py\n```\n{FIXED.replace('+', sign)}```" for sign in "*/+"]
        steps = [Step(say="Please add calc.py."), *(Step(say=edit) for edit in edits[:2])]
        steps.append(Step(say=f"{DONE}\n\n{edits[2]}"))
    else:
        commands = ["cat calc.py", f"sed -i 's/-/*/' calc.py; {CHECK}", f"sed -i 's/[*]/+/' calc.py; {CHECK}"]
        steps = [*map(Step, commands), Step(say=DONE)]
    stage.script(*(step._replace(busy=bool(flag)) for step, flag in zip(steps, busy, strict=True)))
    return AIDER_OPTIONS if agent == "aider" else ()


def assert_finished(stage, done):
    assert done.returncode == 0 and DONE in done.stdout
    assert (stage.repo.root / "calc.py").read_text() == FIXED
