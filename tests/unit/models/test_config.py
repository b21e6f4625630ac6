"""What `check` says of a model."""

import pytest

from tests.support.hosted import agent, loaded
from threadwire.core.config import ConfigError
from threadwire_cdk.packaging import hosted_dependencies

KEY = {"apiKeySecretRef": {"name": "llm"}}
SECRET_HEADER = {"name": "X-Gate", "valueSecretRef": {"name": "gate"}}


@pytest.mark.parametrize(
    ("model", "sdks"),
    [
        ({"name": "amazon.nova-lite-v1:0", "reasoningEffort": "low"}, ()),
        ({"provider": "openai", "url": "http://127.0.0.1:8080/v1", "name": "my-model"}, ("openai.txt",)),
        ({"provider": "openai", "name": "gpt-x", "api": "responses", "headers": [], **KEY}, ("openai.txt",)),
        ({"provider": "azure", "url": "https://a.openai.azure.com", "name": "ours", **KEY}, ("openai.txt",)),
        ({"provider": "anthropic", "name": "claude-x", **KEY}, ("anthropic.txt",)),
        ({"provider": "google", "name": "gemini-x", **KEY}, ("google.txt",)),
    ],
)
def test_the_layer_gets_only_the_sdk_that_a_model_needs(model, sdks):
    assert hosted_dependencies(loaded(agent(model=model))).requirements == ("base.txt", "hosted.txt", *sdks)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        ({"url": "https://a.example"}, "url: goes with provider: openai or"),
        ({"provider": "anthropic", "api": "responses", **KEY}, "api: goes with provider: openai or azure"),
        ({"provider": "google", "promptCache": True, **KEY}, "promptCache: goes with"),
        ({"provider": "openai"}, "url: is required without a key"),
        ({"provider": "azure", **KEY}, "url: is required"),
        ({"provider": "google", "name": "../files", **KEY}, "name: must be a Gemini model's id"),
        ({"provider": "anthropic", "temperature": 1.5, **KEY}, "temperature: must be at most 1"),
        ({"provider": "openai", "url": "http://a.example/v1", "headers": [SECRET_HEADER]}, "over plain http"),
        ({"provider": "openai", "headers": [{"name": "X-Team"}], **KEY}, "exactly one of value and valueSecretRef"),
    ],
)
def test_a_fault_names_its_field(model, fault):
    with pytest.raises(ConfigError, match=fault):
        loaded(agent(model={"name": "a.b"} | model))
