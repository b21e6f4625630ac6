import pytest

from threadwire.core.base.redact import mask, redact, redact_tool_result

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
        "DB_PASS={} next",
        "smtp.pass: {}",
        "SECRET_KEY_BASE={}",
        "Cookie: session={}",
        '{{"Set-Cookie": "a={}", "n": 1}}',
        "JSESSIONID={}; Path=/",
        "curl -u admin:{} https://a.test",
        "curl -sSu 'admin:{}' https://a.test",
        "curl --user=admin:{}",
        "mysql -h db -p{} orders",
        "redis-cli -h cache -a {} ping",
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
    text = around.format("hunter2hunter2")
    assert redact(text) == redact_tool_result(text) == around.format("[redacted]")


def test_every_cookie_of_a_header_goes():
    assert redact("Cookie: theme=dark; sid=abc123 was sent") == "Cookie: theme=[redacted] was sent"


@pytest.mark.parametrize(
    "name",
    ["nextToken", "next_page_token", "nextForwardToken", "NextContinuationToken", "continue", "next_cursor"],
)
@pytest.mark.parametrize("around", ['{{"{}":"{}","token":"{}"}}', "https://a.test/?{}={}&token={}"])
@pytest.mark.parametrize("cursor", ["page2", "eyJvZmZzZXQi.OjEwMH0=/x+"])
def test_a_tools_cursor_is_kept_and_its_secrets_are_not(name, around, cursor):
    assert redact_tool_result(around.format(name, cursor, "hunter2")) == around.format(name, cursor, "[redacted]")


KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + ("Zq9/" * 16 + "\n") * 6 + "Zq9=\n-----END RSA PRIVATE KEY-----"
UNMISTAKABLE = [
    ("{}", "xoxb" + "-1234-5678-Zq9dEFGH"),
    ("_{}_", "ASIA" + "Z9" * 8),
    ("id={}", "AKIA" + "Z9" * 8),
    ("**Secret access key:** `{}`", "Zq9/" * 10),
    ("{}", "ghp_" + "Z9" * 18),
    ("```\n{}\n```", KEY),
    ('{{"key": "{}"}}', KEY.replace("\n", r"\n")),
    ("{}", KEY.partition("\nZq9=")[0]),
]


@pytest.mark.parametrize(("around", "secret"), UNMISTAKABLE)
def test_no_part_of_a_secret_in_an_answer_shows_wherever_a_chunk_ends(around, secret):
    text, masked = (f"Found {around.format(inner)}. Rotate it." for inner in (secret, "[redacted]"))
    assert mask(text) == masked
    shown = [mask(text[:end], growing=True) for end in range(len(text) + 1)]
    assert all(later.startswith(earlier) for earlier, later in zip(shown, [*shown[1:], masked], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "Set SLACK_TOKEN=xoxb-your-token-here and password=changeme",
        "It starts with -----BEGIN " + "PRIVATE KEY----- and is base64 after that.",
        "-----BEGIN " + "PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
        "curl -u user:pass -H 'Authorization: Bearer $TOKEN' https://asia.example.com/ASIAPACIFIC",
    ],
)
def test_an_answer_may_explain_secrets(text):
    assert mask(text) == text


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
        "bypass=true, pass: 12, first_pass: done",
        "docker run -u 1000:1000 app; git push -u origin main; mysql -p orders",
        "the cookie: it expired",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text
