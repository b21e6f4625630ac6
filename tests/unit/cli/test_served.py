"""What `threadwire status` says that each Binding serves."""

from tests.support.configs import loaded
from tests.support.sandbox import resource
from threadwire.core.thread.grants import ChannelGrant
from threadwire_cli.reports.served import served

CHAT = {"handle": "dba", "channels": {"ids": ["C9"], "names": ["incident-*"], "addedBy": {"users": ["U1"]}}}
CONFIG = loaded(extra=[resource("Binding", "dba", {"agent": {"backendRef": {"name": "agent"}}, "chat": CHAT})])


def grant(channel, name, added_by="U1", **more):
    return ChannelGrant(channel=channel, name=name, added_by=added_by, **more)


def test_each_matching_channel_is_listed_as_served_or_with_why_it_is_not():
    grants = [
        grant("C1", "incident-db"),
        grant("C2", "incident-fake", "U2"),
        grant("C3", "incident-vendor", is_shared=True),
        grant("C0PAYMENTS", "incident-x"),
        grant("C9", "incident-own"),
        grant("C4", "lunch"),
    ]
    assert [line for each in served(CONFIG, grants).values() for line in each.lines()] == [
        "default/dba, with the handle dba, serves:",
        "  C9",
        "  as incident-*: #incident-db (C1)",
        "  but not #incident-fake (C2): whoever added the app is not in addedBy",
        "  but not #incident-vendor (C3): shared with another organisation",
        "  but not #incident-x (C0PAYMENTS): another Binding names its id",
        "default/payments serves:",
        "  C0PAYMENTS",
        "  direct messages",
    ]


def test_a_long_list_is_shortened_for_people_and_whole_in_json():
    dba = served(CONFIG, [grant(f"C1{n}", f"incident-{n}") for n in range(500)])["default/dba"]
    assert list(dba.lines())[-1].endswith(" and 490 more, which --json lists")
    assert len(dba.as_json()["admitted"]) == 500
