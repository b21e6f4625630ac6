"""Looking up the passages that best match a message, in an Agent's runbooks or its Knowledge Base."""

import functools

from threadwire.core.base import limits
from threadwire.core.base.redact import redact
from threadwire.core.config.agent import Agent
from threadwire.core.hosted.runbooks import Runbooks
from threadwire.usecases.hosted.assignment import Host

runbooks = functools.lru_cache(maxsize=8)(Runbooks)


def passages(host: Host, agent: Agent, query: str) -> list[tuple[str, str]]:
    """The source and the text of each."""
    knowledge = agent.spec.knowledge
    if not knowledge or not query.strip():
        return []
    if knowledge.runbooks:
        return runbooks(host.services.config.runbooks(agent.id)).search(query, knowledge.passages)
    return host.tools.search(knowledge, redact(query)[: limits.KNOWLEDGE_QUERY_CHARS])
