"""A model file that follows a script, so that a real llama-server reasons and calls tools."""

import json

from real_agents import script
from tiny_model import write_tiny_model

SHELL_TOOL = {"claude": "Bash", "codex": "exec_command", "opencode": "bash", "opencode2": "shell"}
# ChatML. llama.cpp works out from it how this model writes reasoning and calls. Like Qwen's, it takes only
# one system message. The prompt ends in a token that names the next step, and the model goes by that alone.
TEMPLATE = """
{%- if tools %}<|im_start|>system
<tools>{% for tool in tools %}{{ tool.function.name }} {% endfor %}</tools><|im_end|>
{% endif %}
{%- for message in messages[1:] if message.role == 'system' %}
{{- raise_exception('System message must be at the beginning.') }}
{%- endfor %}
{%- set next = namespace(step=0) %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif %}
{{- message.content or '' }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% for step in range(9) if 'This is step ' ~ step in (message.content or '') %}
{%- set next.step = step + 1 %}{% endfor %}
{%- endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% if next.step %}<|step {{ next.step }}|>{% endif %}{% endif %}"""


def write_scripted_model(path, steps, agent):
    replies = {}
    for index in range(len(steps)):
        answer = script.answer_at(steps, index, [SHELL_TOOL.get(agent)])
        reply = f"<think>{answer.thought}</think>{answer.text}"
        if answer.call:
            name, arguments = answer.call
            reply += f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"
        replies[f"<|step {index}|>" if index else "<|im_start|>assistant\n"] = reply
    write_tiny_model(path, TEMPLATE, replies)
