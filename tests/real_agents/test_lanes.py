"""Each agent finishes its task while the conversation changes lanes."""

import pytest

from real_agents import task
from real_agents.stage import COMMANDS, PROMPT
from real_agents.strict import REMOTES, Rejected

each_agent = pytest.mark.parametrize("agent", COMMANDS)


@pytest.mark.parametrize("api", REMOTES)
@each_agent
def test_local_then_remote_then_local(stage, agent, api):
    stage.remote.apis = [api]
    stage.policy()
    options = task.prepare(stage, agent, busy=[False, True, True, False])
    task.assert_finished(stage, stage.run(agent, agent_options=options))
    assert stage.lanes() == ["local", "remote", "remote", "local"]
