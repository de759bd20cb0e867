"""Files that are read line by line: Makefiles, justfiles and Dockerfiles."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from spillgate.agents.configs import Configs
from spillgate.agents.setting import Setting


def logical_lines(configs: Configs, path: str) -> Iterator[Setting]:
    """A line that ends in a backslash goes on in the next."""
    number = 1
    for line in re.split(r"(?<!\\)\n", re.sub(r"\r\n?", "\n", configs.glance(path))):
        yield Setting(path, number, text=line)
        number += line.count("\n") + 1


def variable(line: Setting, name: str, value: str) -> Setting:
    """A variable that `line` sets, at the place of its name."""
    before = line.text[: line.text.find(name)]
    row, column = before.count("\n"), len(before) - before.rfind("\n")
    return Setting(line.path, line.line + row, column, text=value, keys=(name,), trail=(name,))


def recipes(lines: list[Setting], indent: str, is_one_script: Callable[[str], bool]) -> Iterator[Setting]:
    """The scripts in the indented lines. `is_one_script` is asked with the first line of each recipe."""
    for is_recipe, group in groupby(lines, lambda line: bool(re.match(indent, line.text) or not line.text)):
        # Spaces take the indent's place, so that columns stay.
        body = [
            line.with_text(re.sub(f"^{indent}", lambda lead: " " * len(lead[0]), line.text)) for line in group
        ]
        if is_recipe and is_one_script(body[0].text.strip()):
            yield body[0].with_text("\n".join(line.text for line in body))
        elif is_recipe:
            yield from filter(None, body)
