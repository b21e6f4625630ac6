from datetime import datetime
from itertools import islice

import pytest
import yaml

from tests.manual.pages import page, yaml_blocks
from tests.support.alerts import hook, schedule
from tests.support.commands import threadwire
from tests.support.configs import faults
from tests.support.sandbox import resource, write_config
from threadwire.core.triggers.timetable import Timetable


def moment(text):
    return datetime.fromisoformat(f"2027-{text}").timestamp()


@pytest.mark.parametrize(
    ("cron", "after", "instants"),
    [
        ("30 1 * * *", "11-07T00:00-04:00", ["11-07T01:30-04:00", "11-08T01:30-05:00"]),
        ("30 1 * * *", "11-07T01:10-05:00", ["11-08T01:30-05:00"]),
        ("0 * * * *", "11-07T00:30-04:00", ["11-07T01:00-04:00", "11-07T01:00-05:00", "11-07T02:00-05:00"]),
        ("0,30 2,3 * * *", "03-14T00:00-05:00", ["03-14T03:00-04:00", "03-14T03:30-04:00", "03-15T02:00-04:00"]),
    ],
)
def test_no_instant_comes_twice_or_is_lost_when_the_clocks_change(cron, after, instants):
    timetable, expected = Timetable(cron, "America/New_York"), list(map(moment, instants))
    assert list(islice(timetable.after(moment(after)), len(expected))) == expected
    assert [next(timetable.after(each)) for each in expected[:-1]] == expected[1:]


@pytest.mark.parametrize(
    ("trigger", "field", "said"),
    [
        (schedule(None), "cron", "is required"),
        (schedule("@daily"), "cron", "five fields"),
        (schedule("* * * * * *"), "cron", "five fields"),
        (schedule("0 25 * * *"), "cron", "bad hour"),
        (schedule("0 9 ? * MON"), "cron", "bad day-of-month"),
        (schedule("0 9 30 2 *"), "cron", "bad day-of-month"),
        (schedule("0 9 */20 * 1#2"), "cron", "never comes"),
        (schedule(timeZone="Europe/Berln"), "timeZone", "Did you mean Europe/Berlin?"),
        (schedule(timeZone="../../etc/passwd"), "timeZone", "is not a time zone"),
        (schedule(name=None), "name", "is required"),
        (schedule(name="Morning report"), "name", "lower-case"),
        (schedule(promptTemplate=None), "promptTemplate", "is required"),
        (schedule(promptTemplate="{{ .Fields.x }}"), "promptTemplate", "is not extracted"),
        (schedule(match={"text": "x"}), "match", "not a field of a schedule trigger"),
        (hook(cron="0 9 * * *"), "cron", "not a field"),
    ],
)
def test_a_wrong_schedule_is_refused_with_its_field(trigger, field, said):
    [fault] = faults(binding={"chat": {"triggers": [trigger]}})
    assert (fault.field, said in fault.message) == (f"spec.chat.triggers[0].{field}", True), fault


def test_two_schedules_of_a_binding_cannot_share_a_name():
    [fault] = faults(binding={"chat": {"triggers": [schedule(), schedule("0 10 * * *")]}})
    assert fault.field == "spec.chat.triggers[1].name"


def test_check_says_the_manuals_schedule_in_words(tmp_path):
    [block] = yaml_blocks(page("guides/schedules.md"))
    connection = resource("ChatConnection", "slack", {"credentialsSecretRef": {"name": "slack"}})
    write_config(tmp_path, [connection, *yaml.safe_load_all(block)])
    said = "Schedule default/payments/morning: At 09:00 on Monday through Friday (Europe/Berlin)."
    assert said in threadwire("check", "--config", tmp_path).out
