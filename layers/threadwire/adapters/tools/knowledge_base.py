"""Searching a Bedrock Knowledge Base."""

from threadwire.adapters.aws.regional import client
from threadwire.core.base import limits
from threadwire.core.base.text import cut
from threadwire.core.config.agent import Knowledge

_BEDROCKS_DEFAULT_RESULTS = 5


def search(knowledge: Knowledge, query: str) -> list[tuple[str, str]]:
    # A managed knowledge base takes no vector settings, so they are sent only where the default will not do.
    more = {"retrievalConfiguration": {"vectorSearchConfiguration": {"numberOfResults": knowledge.passages}}}
    found = client("bedrock-agent-runtime", knowledge.region, limits.SOURCE_TIME).retrieve(
        knowledgeBaseId=knowledge.knowledge_base_id,
        retrievalQuery={"text": query},
        **(more if knowledge.passages > _BEDROCKS_DEFAULT_RESULTS else {}),
    )["retrievalResults"]
    texts = ((_source(each.get("location", {})), each["content"].get("text")) for each in found)
    return [(source, cut(text, limits.PASSAGE_UNITS)) for source, text in texts if text][: knowledge.passages]


def _source(location: dict[str, object]) -> str:
    """Each kind of location is an object with one value: a URI, a URL or an id."""
    places = (value for place in location.values() if isinstance(place, dict) for value in place.values())
    return str(next(places, "knowledge base"))
