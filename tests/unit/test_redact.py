import pytest

from threadwire.core.base import limits
from threadwire.core.base.redact import redact

# Each is put together here, so that no secret scanner takes this file for a leak.
TOKENS = [
    "xoxb" + "-1234-5678-abcdEFGH",
    "xapp" + "-1-A012-345-abc",
    "AKIA" + "A1" * 8,
    "ghp_" + "a1" * 18,
    "glpat" + "-" + "a1" * 10,
    "sk-" + "proj-" + "a1" * 12,
    "sk_" + "live_" + "a1" * 12,
    "AIza" + "a" * 35,
    "eyJhbGciOi" + ".eyJzdWIi.c2ln",
    "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("around", ["got {} back", '{{"a":"{}"}}', r'"line\n{} x"', "?x%3D{}&y"])
def test_a_token_is_known_by_its_shape(token, around):
    assert redact(around.format(token)) == around.format("[redacted]")


@pytest.mark.parametrize(
    "around",
    [
        "password={}",
        "DB_PASSWORD: {}",
        "AWS_SECRET_ACCESS_KEY={} next",
        '{{"apiKey": "{}", "n": 1}}',
        r'"{{\"client_secret\": \"{}\"}}"',
        "{{'token': '{}'}}",
        "Authorization: Bearer {}",
        "authorization: Basic {}",
        "X-Api-Key: {}",
        "postgres://app:{}@db:5432/x",
        "https://a.test/?token={}&page=2",
        "https://hooks.slack.com/services/{}",
        "mysql --password {} -h db",
        '{{"name": "DB_PASSWORD", "value": "{}"}}',
    ],
)
def test_a_value_is_known_by_its_name(around):
    assert redact(around.format("hunter2hunter2")) == around.format("[redacted]")


def test_a_quoted_secret_goes_whole():
    assert redact(r'{"password": "a b\"c, d", "n": 1}') == '{"password": "[redacted]", "n": 1}'


@pytest.mark.parametrize(
    "text",
    [
        "invalid token: expired",
        "max_tokens=100, tokens: 12345678",
        "the bearer of bad news",
        "Basic authentication failed",
        "task-runner-5d8f7c9b6d5d8f7c9b6d restarted",
        "https://a.test:8443/users/me@example.com",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "use --password to sign in",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("piece", ["token=", "://a:", "eyJaaaaaa", 'secret:"\\', "-----BEGIN ", "bearer "])
def test_a_secret_is_found_at_the_end_of_the_largest_awkward_text(piece):
    assert "hunter2" not in redact(piece * (limits.REPLY_BYTES // len(piece)) + "\n password=hunter2")
