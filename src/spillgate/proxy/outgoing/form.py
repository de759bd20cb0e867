"""What one lane's model accepts, and what its errors teach about that."""

import re
from typing import NamedTuple

from spillgate.providers import Api, Need
from spillgate.proxy.lane_errors import LaneError

LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
LEAST_OUTPUT_TOKENS = 1024

# What each server says when a need of its own is not met. A gateway in front of it says the same.
_UNMET: dict[Need, str] = {
    "reasoning_text": r"must be passed back|(missing `?reasoning_content|reasoning_content`? is missing)",
    "thought_signature": r"thought.signature",
    "max_completion_tokens": r"use .max_completion_tokens",
    "plain_schemas": r"function_declarations|input_schema does not support",
    # llama.cpp makes a grammar of the tools, and takes only some regular expressions.
    "no_patterns": r"schema conversion failed|is not a 'regex'",
    "short_call_ids": r"tool call id .* length of 9",
}
_REFUSED_REASONING = re.compile(
    r"(?i)invalid.{0,3}(signature|encrypted.content)|thinking.{0,30}cannot be modified"
    r"|item .{0,80}reasoning.{0,40}without its required"
)
# Anthropic's words for a request in which thinking cannot be on.
_REFUSED_THINKING = re.compile(r"(?i)thinking may not be enabled|expected `thinking`")
_REFUSED_PARAMETER = re.compile(
    r"(?i)unsupported|not (supported|permitted|allowed)|does(n't| not) support|unknown|unrecognized"
    r"|deprecated|may only be|cannot both|invalid.value|extra inputs|array too long"
)
# A request means the same without these. By the words with which an error names each.
_OPTIONAL = {
    "temperature": "temperature", "top_p": "top_p", "top_k": "top_k", "stop": "stop",
    "reasoning_effort": "reasoning.effort", "include": "include|encrypted content",
    "output_config": "effort", "context_management": "context.management", "thinking": "thinking",
    "reasoning": "reasoning", "parallel_tool_calls": "parallel.tool.calls",
    "stream_options": "stream.options", "prompt_cache_key": "prompt.cache.key",
    "client_metadata": "client.metadata", "metadata": "metadata", "store": "store", "user": "'user'",
}  # fmt: skip


class RequestForm(NamedTuple):
    api: Api
    needs: frozenset[Need] = frozenset()
    omitted: frozenset[str] = frozenset()
    """Optional parameters that the model refuses."""
    output_limit: int | None = None
    takes_reasoning: bool = True
    """Whether it takes its own reasoning back."""
    takes_bearer_only: bool = False


class Sent(NamedTuple):
    """What a request held, as far as an error can be about it."""

    output_tokens: int | None
    parameters: frozenset[str]
    """Empty when the client chose this very model and API, and so can act on the error itself."""


class Correction(NamedTuple):
    form: RequestForm
    lasts: bool = True
    """Whether it is about the model, and not about this one request."""


def correction(form: RequestForm, sent: Sent, error: LaneError) -> Correction | None:
    """The form in which to send the request again, if the error shows one."""
    words = error.words
    for need, wording in _UNMET.items():
        if need not in form.needs and re.search(wording, words, re.IGNORECASE):
            return Correction(form._replace(needs=form.needs | {need}))
    if lowered := _lower_output_limit(form, sent.output_tokens, error):
        return lowered
    if form.takes_reasoning and _REFUSED_REASONING.search(words):
        return Correction(form._replace(takes_reasoning=False), lasts=False)
    if "thinking" not in form.omitted and _REFUSED_THINKING.search(words):
        return Correction(form._replace(omitted=form.omitted | {"thinking"}), lasts=False)
    if not _REFUSED_PARAMETER.search(words):
        return None
    # Groq does not take back the reasoning that it gave.
    if form.takes_reasoning and "reasoning_content" in words:
        return Correction(form._replace(takes_reasoning=False))
    for name, wording in _OPTIONAL.items():
        if name in sent.parameters and re.search(rf"(?<!\w)({wording})(?!\w)", words, re.IGNORECASE):
            return Correction(form._replace(omitted=form.omitted | {name}))
    return None


def _lower_output_limit(form: RequestForm, asked: int | None, error: LaneError) -> Correction | None:
    if asked is None or asked <= LEAST_OUTPUT_TOKENS:
        return None
    numbers = [int(digits) for digits in re.findall(r"(?<![\w-])\d{1,9}(?![\w-])", error.words)]
    quarter = max(asked // 4, LEAST_OUTPUT_TOKENS)
    if error.is_too_long:
        # vLLM, Anthropic and OpenRouter count the output against the context, and then quote it.
        return Correction(form._replace(output_limit=quarter), lasts=False) if asked in numbers else None
    if not re.search(r"(?i)max(imum)?.?(completion.?|output.?|new.?)?tokens", error.words):
        return None
    # Anthropic, OpenAI, DeepSeek and Groq each name the model's limit.
    limit = max((number for number in numbers if LEAST_OUTPUT_TOKENS <= number < asked), default=None)
    if limit or re.search(r"(?i)too (large|high|big)|exceed|at most|less than", error.words):
        return Correction(form._replace(output_limit=limit or quarter))
    return None
