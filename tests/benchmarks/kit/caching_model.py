"""A stand-in for Claude on Bedrock that plays the incident, and caches and bills by prefix as Bedrock documents.

A request is read in the order tools, system, messages. It may have four cache points, each after at least 1,024
tokens. From each point the 20 blocks before it are searched for a cached prefix, and a hit renews its lifetime.
"""

import hashlib
import json
from collections import Counter

from tests.benchmarks.kit import incident
from tests.support.models import Model, say, use

PRICES = {"plain": 1, "read": 0.1, "5m": 1.25, "1h": 2, "output": 5}  # in plain input tokens
_LIFETIMES = {"5m": 300, "1h": 3600}
_POINTS, _LEAST_TOKENS, _LOOKBACK = 4, 1024, 20
_STEP_SECONDS = 6


class CachingModel:
    def __init__(self):
        self.tokens = Counter()
        self.requests = 0
        self._cache = {}  # when each prefix expires, and its lifetime

    @property
    def bill(self):
        return sum(PRICES[kind] * tokens for kind, tokens in self.tokens.items())

    def respond(self, request):
        body = json.loads(request.body)
        number, step = _position(body["messages"])
        turn = incident.TURNS[number]
        assert all(incident.answer(each) in request.body.decode() for each in incident.TURNS[:number]), "it forgot"
        self._charge(body, 60 * turn.minute + _STEP_SECONDS * step)
        is_call = step < len(turn.calls)
        reply = use(turn.calls[step], host=f"web{number}-{step}") if is_call else say(incident.answer(turn))
        self.requests += 1
        self.tokens["output"] += len(reply.text + "".join(map("".join, reply.calls))) // 4
        return Model().rendered(reply, "bedrock")

    def _charge(self, body, now):
        prefixes, points = _prefixes(body)
        assert len(points) <= _POINTS, "too many cache points"
        lifetimes = [_LIFETIMES[ttl] for _, ttl in points]
        assert lifetimes == sorted(lifetimes, reverse=True), "a long lifetime after a short one"
        points = [(place, ttl) for place, ttl in points if prefixes[place][1] >= _LEAST_TOKENS]
        searched = {place - back for place, _ in points for back in range(min(_LOOKBACK, place) + 1)}
        hits = [prefixes[place] for place in sorted(searched) if self._cache.get(prefixes[place][0], (-1,))[0] >= now]
        for digest, _ in hits:
            self._cache[digest] = (now + self._cache[digest][1], self._cache[digest][1])
        paid = hits[-1][1] if hits else 0
        self.tokens["read"] += paid
        for place, ttl in points:
            digest, tokens = prefixes[place]
            if tokens > paid:
                self.tokens[ttl] += tokens - paid
                self._cache[digest], paid = (now + _LIFETIMES[ttl], _LIFETIMES[ttl]), tokens
        self.tokens["plain"] += prefixes[-1][1] - paid


def _position(messages):
    """The number of the turn that is being answered, and how many calls it has made."""
    steps = 0
    for message in reversed(messages):
        steps += message["role"] == "assistant"
        texts = [block.get("text", "") for block in message["content"]]
        for number, turn in enumerate(incident.TURNS):
            if message["role"] == "user" and any(text.endswith(turn.words) for text in texts):
                return number, steps
    raise AssertionError("the request has no question")


def _prefixes(body):
    """The digest and the tokens of each prefix, and the prefix and lifetime of each cache point."""
    blocks = [*body["toolConfig"]["tools"], *body["system"]]
    blocks += [block for message in body["messages"] for block in message["content"]]
    digest, tokens, prefixes, points = hashlib.sha256(), 0, [], []
    for block in blocks:
        if "cachePoint" in block:
            points.append((len(prefixes) - 1, block["cachePoint"].get("ttl", "5m")))
        else:
            text = json.dumps(block, sort_keys=True)
            digest.update(text.encode())
            tokens += len(text) // 4
            prefixes.append((digest.hexdigest(), tokens))
    return prefixes, points
