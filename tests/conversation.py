"""Conversations as each agent sends them, and a screener to show them to."""

import json
import os
import subprocess
from types import SimpleNamespace

from support import PUBLIC, Scratch

from spillgate import Gate, Job
from spillgate.proxy.endpoints import endpoint_of
from spillgate.proxy.incoming import Incoming
from spillgate.proxy.screening import Screener
from spillgate.proxy.settings import Settings

ROW = "1,Larkspur Freight Holdings,LF-88214,account in arrears since spring"
CSV = f"id,name,account,note\n{ROW}\n"
SUMMARY = "The freight firm on the first row has owed us money since the spring."
MESSAGES, RESPONSES, CHAT = "/v1/messages", "/v1/responses", "/v1/chat/completions"


def said(*turns):
    messages = [{"role": ("user", "assistant")[at % 2], "content": turn} for at, turn in enumerate(turns)]
    return {"model": "m", "messages": messages}


def claude(*calls):
    """Each call is a tool's name, its arguments and its result."""
    turns = [PUBLIC]
    for at, (tool, arguments, result) in enumerate(calls):
        turns.append([{"type": "tool_use", "id": f"toolu_{at}", "name": tool, "input": arguments}])
        turns.append([{"type": "tool_result", "tool_use_id": f"toolu_{at}", "content": result}])
    return said(*turns)


def codex(*calls):
    items = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": PUBLIC}]}]
    for at, (tool, arguments, result) in enumerate(calls):
        output = f"Chunk ID: 70dce7\nWall time: 0.01 seconds\nProcess exited with code 0\nOutput:\n{result}"
        call = {"type": "function_call", "id": f"fc_{at}", "call_id": f"call_{at}", "name": tool}
        items.append(call | {"arguments": json.dumps(arguments)})
        items.append({"type": "function_call_output", "call_id": f"call_{at}", "output": output})
    return {"model": "m", "input": items, "store": False}


def opencode(*calls):
    messages = said(PUBLIC)["messages"]
    for at, (tool, arguments, result) in enumerate(calls):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        messages.append({"role": "assistant", "tool_calls": [{"id": f"call_{at}", "function": function}]})
        messages.append({"role": "tool", "tool_call_id": f"call_{at}", "content": result})
    return {"model": "m", "messages": messages}


def in_each_shell_tool(*commands):
    """A request for each agent, after these pairs of a command and its output."""
    return [
        claude(*(("Bash", {"command": line}, output) for line, output in commands)),
        codex(*(("exec_command", {"cmd": line}, output) for line, output in commands)),
        opencode(*(("bash", {"command": line}, output) for line, output in commands)),
    ]


class Desk:
    """A committed repository in `~/src/repo`. `HOME` must be `home`."""

    def __init__(self, home, files=None, **policy):
        self.home = home
        (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        self.repo = Scratch(home / "src" / "repo")
        self.root = self.repo.root
        self.repo.policy(**{"remote": {"url": "https://models.example/v1", "paths": ["**"]}} | policy)
        self.repo.commit({"README.md": "# Demo\n", ".gitignore": ".env\n"} | (files or {}))
        self.screener = None

    def start(self, **settings):
        self.stop()
        self.gate = Gate.load(self.root)
        self.screener = Screener(self.gate, Settings(Job(surface="nightly"), port=0, **settings))
        return self

    def stop(self):
        if self.screener:
            self.screener.close()

    def sh(self, script):
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.root,
            env=os.environ | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        return done.stdout + done.stderr

    def screen(self, body, *ids, path=MESSAGES):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.screener.screen(
            Incoming(None, endpoint_of("POST", path), "POST", path, "", {}, data, ids)
        )

    def rules(self, body, *ids):
        return {finding.rule for finding in self.screen(body, *ids).payload.findings}

    def may_leave(self, body, *ids):
        screened = self.screen(body, *ids)
        return screened.payload.is_cleared and screened.pinned != "local"

    def answer(self, screened, *texts, lane="local", calls=(), issued=()):
        self.screener.note_answer(
            screened, lane, SimpleNamespace(texts=texts, calls=calls, issued=set(issued))
        )
