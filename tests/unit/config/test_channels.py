"""Which Bindings a channel has, and the configs in which that would be unclear."""

from fnmatch import fnmatchcase
from itertools import product

import pytest

from tests.support.configs import faults, loaded
from tests.support.sandbox import resource
from threadwire.core.config import Binding, Config
from threadwire.core.config.channels import name_matches, patterns_overlap

ANYBODY = {"anyMember": True}
MORNING = {"type": "schedule", "name": "morning", "cron": "0 9 * * *", "promptTemplate": "Report."}


def binding(name, limits=None, **chat):
    return resource("Binding", name, {"agent": {"backendRef": {"name": "agent"}}, "chat": chat, "limits": limits})


def by_name(name, *patterns, **chat):
    return binding(name, channels={"names": list(patterns), "addedBy": ANYBODY}, **chat)


def names(bindings):
    return [binding.metadata.name for binding in bindings]


def words(letters, longest):
    return ["".join(word) for length in range(1, longest + 1) for word in product(letters, repeat=length)]


def test_patterns_match_and_overlap_as_a_search_of_every_short_name_says():
    everything = words("ab", 6)
    matched = {pattern: {it for it in everything if fnmatchcase(it, pattern)} for pattern in words("ab*", 4)}
    for pattern, expected in matched.items():
        assert {name for name in everything if name_matches(pattern, name)} == expected
    for one, other in product(matched, repeat=2):
        assert patterns_overlap(one, other) == bool(matched[one] & matched[other]), (one, other)


def test_bindings_share_a_channel_or_a_pattern_by_their_handles():
    extra = [
        binding("a", channels={"ids": ["C1", "C2"]}, handle="dba"),
        binding("b", channel="C1"),
        by_name("c", "*", "inc*", handle="dba"),
        by_name("d", "incident-*"),
    ]
    config = Config.loads(loaded(extra=extra).dumps())
    assert [names(config.bindings_by_id(id)) for id in ("C1", "C2", "C3")] == [["b", "a"], ["a"], []]
    assert [names(config.bindings_by_name(name)) for name in ("incident-7", "lunch")] == [["d", "c"], ["c"]]
    assert config.has_name_patterns and not loaded().has_name_patterns


def test_a_look_up_builds_only_the_bindings_that_it_finds(monkeypatch):
    extra = [
        binding(f"b{n}", channels={"ids": [f"C{n}"], "names": [f"t{n}-*"], "addedBy": ANYBODY}) for n in range(100)
    ]
    config, built, build = Config.loads(loaded(extra=extra).dumps()), [], Binding.model_validate
    monkeypatch.setattr(Binding, "model_validate", lambda data: built.append(data) or build(data))
    assert names(config.bindings_by_id("C7") + config.bindings_by_name("t42-db")) == ["b7", "b42"]
    assert len(built) == 2


def test_alerts_and_schedules_post_in_the_first_channel_that_is_named_by_id():
    config = loaded(extra=[binding("a", channels={"ids": ["C2", "C1"]}, triggers=[MORNING])])
    assert config.binding("default/a").spec.chat.channel == "C2"


@pytest.mark.parametrize(("icon", "read"), [("owl", ":owl:"), (":owl:", ":owl:"), ("https://a.example/o.png",) * 2])
def test_an_icon_is_an_emoji_or_an_image(icon, read):
    assert loaded(binding={"chat": {"icon": icon}}).bindings()[0].spec.chat.icon == read


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ([by_name("a", "incident-*"), by_name("b", "inc*")], "match both incident-* and the inc* of Binding default/b"),
        ([by_name("a", "incident-*"), by_name("b", "*-db")], "Neither has a handle"),
        ([by_name("a", "ops", handle="x"), by_name("b", "*", handle="x")], "Both have the handle x"),
        ([binding("a", channels={"ids": ["C1", "C0PAYMENTS"]})], "ids[1]: C0PAYMENTS already has Binding"),
        ([binding(name, channel="C1", handle="x") for name in "ab"], "Both have the handle x"),
        *(([binding("a", channel="C1", handle=word)], "is a command") for word in ("help", "stop", "disconnect")),
        ([binding("a", channel="C1", handle="@DBA")], "one lower-case word"),
        ([binding("a", channel="C1", channels={"ids": ["C2"]})], "takes the place of chat.channel"),
        ([binding("a", channels={})], "names no channel"),
        ([binding("a", channels={"ids": ["C1", "C1"]})], "listed twice"),
        ([binding("a", channels={"names": ["x-*"]})], "addedBy: is required with names"),
        ([binding("a", channels={"names": ["x"], "addedBy": {"anyMember": False}})], "is required with names"),
        ([binding("a", channels={"ids": ["C1"], "join": True})], "join: applies only"),
        ([binding("a", channels={"ids": ["C1"], "addedBy": ANYBODY})], "addedBy: applies only"),
        *(([by_name("a", pattern)], "in lower case") for pattern in ("#ops", "Ops", "a b", "", "inc-?", "inc.*", "É")),
        ([by_name("a", "x-*", triggers=[MORNING])], "posts in the first of chat.channels.ids"),
        ([binding("a", channel="C1", displayName="two\nlines")], "one line of text"),
        ([binding("a", channel="C1", icon="http://a.example/o.png")], "https URL of an image"),
        *(([binding("a", {"maxCostPerDay": cost}, channel="C1")], "dollars") for cost in (0, -1, True, "$25")),
    ],
)
def test_what_is_refused(extra, said):
    [fault] = faults(extra=extra)
    assert said in str(fault)
