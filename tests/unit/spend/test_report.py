"""Adding up, and the three forms of the report."""

import csv
import io

import pytest

from threadwire.core.agents.measurement import Usage
from threadwire.core.base.audit import AuditEntry
from threadwire.core.base.limits import DAY
from threadwire.core.spend.charges import Charge
from threadwire.core.usage.spend import Grouping, add_up
from threadwire_cli.reports import spend as report


def charge(turn, model, dollars, binding="pay/sre", at=0):
    where = {"thread": "C1/1.1", "binding": binding, "correlation_id": turn}
    return Charge(id=turn, at=at, model=model, usage=Usage(1000, 100, 400), dollars=dollars, **where)


def ended(turn, person="U1", binding="pay/sre", at=0, **details):
    where = {"thread": "C1/1.1", "binding": binding, "correlation_id": turn}
    return AuditEntry(at=at, event="turn_ended", person=person, details={"turn": turn, **details}, **where)


def vote(turn, person, outcome):
    where = {"thread": "C1/1.1", "binding": "pay/sre"}
    return AuditEntry(at=1, event="vote", person=person, outcome=outcome, details={"answer": f"{turn}.0"}, **where)


def rows(charges, entries, *by):
    by = list(map(Grouping, by))
    return report.table(add_up(charges, entries, by), by)[1:]


def test_each_grouping_has_the_same_total_and_counts_a_person_once():
    charges = [charge("a", "big", 1), charge("a", "small", 0.25), charge("b", "big", 2, "db/dba", DAY)]
    entries = [ended("a"), vote("a", "U2", "useful"), ended("b", binding="db/dba", at=DAY)]
    first, second = ["1", "1", "1", "0", "2,000", "200", "$1.25"], ["1", "1", "0", "0", "1,000", "100", "$2.00"]
    total = ["total", "2", "1", "1", "0", "3,000", "300", "$3.25"]

    assert rows(charges, entries, "namespace") == [["db", *second], ["pay", *first], total]
    assert rows(charges, entries, "binding") == [["db/dba", *second], ["pay/sre", *first], total]
    assert rows(charges, entries, "day") == [["1970-01-01", *first], ["1970-01-02", *second], total]
    assert rows(charges, entries, "model") == [
        ["big", "2", "1", "1", "0", "2,000", "200", "$3.00"],
        ["small", "1", "1", "1", "0", "1,000", "100", "$0.25"],
        total,
    ]
    assert rows(charges, entries, "day", "model")[0][:2] == ["1970-01-01", "big"]


def test_only_a_persons_last_vote_on_an_answer_counts():
    votes = [vote("a", "U1", "useful"), vote("a", "U2", "useful"), vote("b", "U1", "useful")]
    total = add_up([], [*votes, vote("a", "U1", "not_useful")], [Grouping.DAY]).total

    assert (total.useful, total.not_useful) == (2, 1)


@pytest.mark.parametrize(
    ("charges", "entries", "shown", "dollars"),
    [
        ([charge("a", "own", None)], [ended("a")], ["1,000", "100", "unknown"], None),
        ([], [ended("a")], ["unknown", "unknown", "unknown"], None),
        ([charge("a", "big", 1)], [ended("a"), ended("b")], ["1,000", "100", "$1.00 + unknown"], None),
        ([charge("a", "big", 1e-8)], [ended("a")], ["1,000", "100", "<$0.01"], 0.000001),
        ([], [ended("a", metered=True)], ["0", "0", "$0.00"], 0),
    ],
)
def test_only_a_turn_that_is_known_to_have_cost_nothing_is_shown_as_free(charges, entries, shown, dollars):
    by, out = [Grouping.BINDING], io.StringIO()
    spend = add_up(charges, entries, by)
    report.write_csv(spend, by, out)

    assert report.table(spend, by)[1][-3:] == shown
    assert report.records(spend, by)[0]["dollars"] == dollars
    [row] = csv.DictReader(io.StringIO(out.getvalue()))
    assert row["dollars"] == "unknown" if dollars is None else float(row["dollars"]) == dollars


@pytest.mark.parametrize(
    "name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\N{FULLWIDTH EQUALS SIGN}1", 'a",=1', "a\r=1"]
)
def test_a_models_name_stays_text_in_a_spreadsheet(name):
    by, out = [Grouping.MODEL], io.StringIO()
    report.write_csv(add_up([charge("a", name, 1)], [], by), by, out)

    heading, row = csv.reader(out.getvalue().splitlines())
    assert len(row) == len(heading) and row[0][0] in "'a" and row[0].endswith(name[-1])


def test_in_a_thread_with_two_agents_a_vote_goes_to_the_one_that_answered():
    spend = add_up([], [ended("a", binding="db/dba"), vote("a", "U2", "useful")], [Grouping.BINDING])

    assert {name: figures.useful for name, figures in spend.rows.items()} == {("db/dba",): 1}
