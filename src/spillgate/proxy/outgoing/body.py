"""The body that a lane is sent. All of its text is the client's, and so was classified, or is fixed here."""

import re
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from spillgate.providers import Api
from spillgate.proxy.contents import Contents
from spillgate.proxy.json_objects import Json, as_object, encode, objects_in, without
from spillgate.proxy.outgoing import call_ids
from spillgate.proxy.outgoing.form import LEAST_OUTPUT_TOKENS, LIMIT_FIELDS, RequestForm
from spillgate.proxy.outgoing.reasoning import (
    Chooser,
    own_reasoning_only,
    resumes_without_thinking,
    with_stand_ins,
)
from spillgate.proxy.token_estimate import estimated_tokens

if TYPE_CHECKING:
    from spillgate.proxy.translation.request import Translation

_HISTORY: dict[Api, str] = {"chat": "messages", "messages": "messages", "responses": "input"}
_RAW_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Receiver(NamedTuple):
    """The lane's side of one request."""

    model: str | None
    """None leaves the name as the client gave it."""
    form: RequestForm
    choose_reasoning: Chooser
    is_vendor: bool = False
    """Vendors have rules for tool-call ids and thinking that local runtimes do not."""
    must_report_usage: bool = False
    shared_context: int | None = None
    """The size of a context into which the output limit has to fit as well."""


class Outgoing(NamedTuple):
    body: bytes
    translation: "Translation | None" = None
    hides_usage: bool = False
    """The lane was asked for a Chat stream's usage, and the client did not ask."""
    fields: Json | None = None
    """The parsed body, unless it is the client's own but for the model."""


def passes_as_it_is(api: Api, body: bytes, contents: Contents, receiver: Receiver) -> bool:
    """Whether only the model's name can differ. This does not parse the body."""
    form = receiver.form
    return not (
        form != RequestForm(api, takes_bearer_only=form.takes_bearer_only)
        or receiver.shared_context
        or contents.reasoning
        or (receiver.must_report_usage and api == "chat" and contents.streams)
        or _has_unfit_ids(api, body, receiver)
    )


def renamed(body: bytes, contents: Contents, model: str | None) -> bytes:
    """Every other field keeps its bytes."""
    if model is None or contents.models.get("model") == model:
        return body
    try:
        return msgspec.json.encode(_RAW_FIELDS.decode(body) | {"model": model})
    except msgspec.DecodeError:
        return encode(contents.fields | {"model": model})


def fitted(api: Api, body: bytes, contents: Contents, receiver: Receiver) -> Outgoing:
    """This blocks. It never changes `contents.fields`."""
    form, given = receiver.form, contents.fields
    fields, translation = _with_history_fitted(api, body, contents, receiver), None
    if form.api != api:
        # Imported on first use, which spares most routers a tenth of a second and some memory.
        from spillgate.proxy.translation.request import Translation

        translation = Translation(api, form.api)
        fields = translation.request(fields, plain_schemas="plain_schemas" in form.needs)
    if form.needs and isinstance(history := fields.get(_HISTORY[form.api]), list):
        fields = fields | {_HISTORY[form.api]: with_stand_ins(form.api, objects_in(history), form.needs)}
    if "no_patterns" in form.needs and "tools" in fields:
        fields = fields | {"tools": _without_patterns(fields["tools"])}
    fields = _with_output_limit(without(fields, *form.omitted), contents, receiver)
    if form.api == "messages" and receiver.is_vendor:
        fields = _with_thinking_fitted(fields, "thinking" in form.omitted)
    asks_for_usage = as_object(given.get("stream_options")).get("include_usage")
    wants_usage = (translation or receiver.must_report_usage) and "stream_options" not in form.omitted
    if form.api == "chat" and contents.streams and wants_usage and not asks_for_usage:
        fields = fields | {
            "stream_options": as_object(fields.get("stream_options")) | {"include_usage": True}
        }
    if fields == given and translation is None:
        return Outgoing(renamed(body, contents, receiver.model))
    if receiver.model:
        fields = fields | {"model": receiver.model}
    return Outgoing(
        encode(fields), translation, bool(api == "chat" and wants_usage and not asks_for_usage), fields
    )


def output_tokens_of(fields: Json) -> int | None:
    return next((fields[name] for name in LIMIT_FIELDS if type(fields.get(name)) is int), None)


def _accepted_ids(form: RequestForm) -> re.Pattern[str]:
    return call_ids.SHORT if "short_call_ids" in form.needs else call_ids.ACCEPTED[form.api]


def _has_unfit_ids(api: Api, body: bytes, receiver: Receiver) -> bool:
    # A translation matches each result to its call by the id.
    is_checked = receiver.is_vendor or receiver.form.api != api
    return is_checked and call_ids.has_unfit_ids(api, body, _accepted_ids(receiver.form))


def _with_history_fitted(api: Api, body: bytes, contents: Contents, receiver: Receiver) -> Json:
    fields = contents.fields
    history = objects_in(fields.get(_HISTORY[api]))
    if not history:
        return fields
    if contents.reasoning:
        choose: Chooser = receiver.choose_reasoning if receiver.form.takes_reasoning else lambda _: set()
        history = own_reasoning_only(api, history, choose)
    if _has_unfit_ids(api, body, receiver):
        history = call_ids.with_fit_ids(api, history, _accepted_ids(receiver.form))
    return fields | {_HISTORY[api]: history}


def _without_patterns(node: object) -> object:
    """A parameter that is itself called `pattern` has an object, so it stays."""
    if isinstance(node, list):
        return list(map(_without_patterns, node))
    if not isinstance(node, dict):
        return node
    kept = without(node, "pattern") if isinstance(node.get("pattern"), str) else node
    return {key: _without_patterns(value) for key, value in kept.items()}


def _with_output_limit(fields: Json, contents: Contents, receiver: Receiver) -> Json:
    form, limits = receiver.form, []
    if form.api == "chat" and "max_completion_tokens" in form.needs and "max_tokens" in fields:
        fields = {"max_completion_tokens": fields["max_tokens"]} | without(fields, "max_tokens")
    if form.output_limit:
        limits.append(form.output_limit)
    if receiver.shared_context and output_tokens_of(fields):
        limits.append(max(receiver.shared_context - estimated_tokens(contents), LEAST_OUTPUT_TOKENS))
    return fields | {
        name: min([fields[name], *limits]) for name in LIMIT_FIELDS if type(fields.get(name)) is int
    }


def _with_thinking_fitted(fields: Json, is_refused: bool) -> Json:
    """Anthropic's rules for a thinking budget, from its guide to extended thinking."""
    thinking, limit = as_object(fields.get("thinking")), output_tokens_of(fields)
    if thinking.get("type") == "enabled":
        is_refused |= resumes_without_thinking(objects_in(fields.get("messages")))
        budget = thinking.get("budget_tokens")
        if limit and type(budget) is int and budget >= limit:
            is_refused |= limit // 2 < LEAST_OUTPUT_TOKENS
            fields = fields | {"thinking": thinking | {"budget_tokens": limit // 2}}
    if not is_refused:
        return fields
    # An edit that clears thinking is refused while thinking is off.
    edits = objects_in(as_object(fields.get("context_management")).get("edits"))
    kept = [edit for edit in edits if not str(edit.get("type")).startswith("clear_thinking")]
    return without(fields, "thinking", "context_management") | (
        {"context_management": {"edits": kept}} if kept else {}
    )
