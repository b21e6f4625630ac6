"""Each framework, from its recordings. `RECORD=1 make interop` makes them anew from the real servers."""

import pytest

from tests.support.a2a_client import connect
from tests.support.a2a_recording import played_back
from tests.support.agent_scenarios import CASES


@pytest.mark.parametrize("case", CASES)
def test_a_recorded_framework(case):
    _, scenario = CASES[case]
    with played_back(case) as url:
        scenario(connect({"url": url}))
