"""Starting the functions that read queues.

Lambda gives a function a whole core only while it starts, and at 512 MB less than a third of one afterwards. So each
imports and builds here all that an ordinary message takes. What few messages need is still left until one does.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

lazy from pydantic import BaseModel

from threadwire import bootstrap
lazy from threadwire.adapters.a2a import warm
lazy from threadwire.bootstrap import hosted, linking, live_config
lazy from threadwire.core.agents.measurement import Measurement, ToolCalls, TurnMeasurement
lazy from threadwire.core.agents.messages import Actor, Place, Request, Task
lazy from threadwire.core.agents.output import Output
lazy from threadwire.core.agents.traffic import Traffic
lazy from threadwire.core.base.audit import AuditEntry
lazy from threadwire.core.chat.content import ReplyView
lazy from threadwire.core.config import AgentBackend, Binding, Trigger
lazy from threadwire.core.slack.pacing import Grant
lazy from threadwire.core.slack.render.blocks import Message
lazy from threadwire.core.slack.render.stream import Streamed
lazy from threadwire.core.thread.channel_name import ChannelName
lazy from threadwire.core.thread.claims import Claim
lazy from threadwire.core.thread.head import Head
lazy from threadwire.core.thread.posts import Part, Post
lazy from threadwire.core.thread.rows import Ask
lazy from threadwire.core.thread.switches import Switches
lazy from threadwire.core.turn.session import Session, Turn
lazy from threadwire.usecases.base.services import Services


def for_intake() -> Services:
    with _starting("threadwire.usecases.intake") as services:
        _build(Claim, Ask)
    return services


def for_outbox() -> Services:
    with _starting("threadwire.usecases.runner") as services:
        _build(Session, Post, Part, Message)
    return services


def for_turns() -> Services:
    with _starting("threadwire.usecases.runner") as services:
        _build(Session, Turn, Ask, Post, Part, Message, ReplyView, Output, Request, Actor, Place, Task, Traffic)
        _build(Measurement, TurnMeasurement, ToolCalls, Grant, Streamed, ChannelName)
        if services.config.count("AgentBackend"):
            import_module("threadwire.usecases.linking.accounts")
            _build(AgentBackend)
            warm()
        if services.config.count("Agent"):
            hosted.preload(services.config)
        if services.linking:
            linking.preload()
    return services


@contextmanager
def _starting(use_cases: str) -> Iterator[Services]:
    gc.disable()  # nearly all that a start makes stays for good, so looking for garbage in it only costs time
    try:
        for module in (use_cases, "threadwire.usecases.base.batches", "encodings.idna"):
            import_module(module)
        services = bootstrap.services()
        live_config.follow(services)
        _build(Binding, Trigger, Head, Switches, AuditEntry)
        yield services
    finally:
        gc.freeze()
        gc.enable()


def _build(*models: type[BaseModel]) -> None:
    """A model builds its validator on first use, as does each that gives a default to a field at any depth."""
    for model in models:
        model.model_rebuild()
        _build_defaults(model)


def _build_defaults(model: type[BaseModel]) -> None:
    for field in model.model_fields.values():
        if isinstance(inner := field.annotation, type) and issubclass(inner, BaseModel):
            (_build if field.default_factory else _build_defaults)(inner)
