"""What tokens cost, and when that is unknown."""

import subprocess
import sys

import pytest

from threadwire.core.agents.measurement import Usage
from threadwire.core.agents.reported_usage import ReportedModel, ReportedUsage, Used
from threadwire.core.base import limits
from threadwire.core.config.language_model import LanguageModel
from threadwire.core.config.price import Price
from threadwire.core.spend import prices
from threadwire.core.spend.charges import Payer

NOW = 1_800_000_000
CALL = Usage(input=1000, output=100)
PROFILE = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/"
SONNET = "anthropic.claude-sonnet-4-5-20250929-v1:0"  # $3 in and $15 out for a million tokens
PAYER = Payer("C1/1.1", "default/sre", "abc")


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        ({"name": f"global.{SONNET}"}, 0.0045),
        ({"name": f"us.{SONNET}"}, 0.00495),
        ({"name": f"{PROFILE}global.{SONNET}"}, 0.0045),
        ({"provider": "anthropic", "name": "claude-sonnet-4-5"}, 0.0045),
        ({"provider": "openai", "name": "gpt-4o"}, 0.0035),
        ({"provider": "azure", "name": "gpt-4o", "url": "https://x.openai.azure.com"}, 0.0035),
        ({"provider": "google", "name": "models/gemini-2.5-pro"}, 0.00225),
        ({"provider": "openai", "name": "claude-sonnet-4-5", "url": "https://gateway.example.com/v1"}, 0.0045),
        ({"provider": "openai", "name": "gpt-4o", "price": {"input": 1, "output": 10}}, 0.002),
        ({"name": "our.own", "price": {"input": 0, "output": 0}}, 0),
        ({"name": "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3"}, None),
        ({"provider": "openai", "name": "my-model", "url": "http://127.0.0.1:8080/v1"}, None),
        ({"provider": "azure", "name": "our-deployment", "url": "https://x.openai.azure.com"}, None),
        ({"provider": "google", "name": "gemma-3n"}, None),  # in the list, with no price
    ],
)
def test_a_hosted_model_has_its_list_price_or_its_own_or_none(model, dollars):
    assert prices.of_hosted(LanguageModel.model_validate(model), CALL, NOW) == pytest.approx(dollars)


def test_reading_and_writing_a_cache_have_their_own_rates():
    usage = Usage(input=1000, output=100, cached=600, cache_written=300)
    expected = (100 * 3 + 600 * 0.3 + 300 * 3.75 + 100 * 15) / 1e6
    own = Price.model_validate({"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75})

    assert prices.of_hosted(LanguageModel(name=f"global.{SONNET}"), usage, NOW) == pytest.approx(expected)
    assert prices.of_reported(ReportedModel(), own, usage, NOW) == pytest.approx(expected)
    assert prices.of_reported(ReportedModel(), Price(input=3, output=15), usage, NOW) == pytest.approx(0.0045)


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        (("gpt-4o", "OpenAI"), 0.0035),
        ((f"us.{SONNET}", "AwsBedrock"), 0.00495),
        (("gpt-4o", "Ollama"), None),
        ((), None),
    ],
)
def test_a_reported_model_is_priced_by_its_name_and_provider(model, dollars):
    assert prices.of_reported(ReportedModel(*model), None, CALL, NOW) == pytest.approx(dollars)


def test_many_short_calls_do_not_pay_the_rate_of_one_long_request():
    reported = ReportedUsage()
    for call in "abc":
        reported.add(Used(Usage(100_000, 0), ReportedModel("claude-sonnet-4-5"), call))

    [charge] = PAYER.for_task("t", reported, None, NOW)
    assert (charge.usage.input, charge.dollars) == (300_000, pytest.approx(0.9))


@pytest.mark.parametrize("flood", ["calls", "models"])
def test_reports_past_the_limits_leave_the_cost_unknown(flood):
    reported = ReportedUsage()
    for number in map(str, range(limits.REPORTED_CALLS * 10)):
        reported.add(Used(CALL, ReportedModel(number if flood == "models" else ""), number))

    *counted, rest = PAYER.for_task("t", reported, Price(input=1, output=1), NOW)
    most = limits.REPORTED_MODELS if flood == "models" else limits.REPORTED_CALLS
    assert (sum(charge.usage.input for charge in counted), rest.dollars) == (most * CALL.input, None)
    assert len(reported.model_dump_json()) < 20_000


def test_the_list_is_loaded_only_for_a_price_and_is_never_fetched():
    script = """
import sys, threading
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event))
import threadwire.core.checks.build, threadwire.usecases.runner
from threadwire.core.spend.prices import ReportedModel, Usage, of_reported
of_reported(ReportedModel(), None, Usage(1, 1), 0)
print("genai_prices" in sys.modules)
of_reported(ReportedModel("gpt-4o"), None, Usage(1, 1), 0)
print("genai_prices" in sys.modules, threading.active_count())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True", "1"]
