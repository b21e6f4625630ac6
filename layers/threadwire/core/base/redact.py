"""Taking secrets out of text before it is shown in Slack or passed to an agent.

Every pattern starts at a fixed word or at the edge of a run and never gives back what it took, so time is linear.
"""

import re

REDACTED = "[redacted]"

_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]{0,50}-----|\Z)"
_TOKENS = (
    r"(?:xox[a-z](?:\.xox[a-z])?|xapp)-\d[\w-]*+",  # Slack
    r"xox[a-z]-[\w-]{8,}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"(?:gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20}|glpat-[\w-]{20})[\w-]*+",  # GitHub, GitLab
    r"sk-(?:(?:proj|ant|svcacct|admin)-[\w-]{16}|[A-Za-z0-9]{20})[\w-]*+",  # OpenAI and its imitators
    r"[sr]k_(?:live|test)_\w{16,}+",  # Stripe
    r"(?:AIza[\w-]{35}|glsa_\w{20})[\w-]*+",  # Google, Grafana
    r"eyJ[\w-]{6,}+\.[\w-]{4,}+(?:\.[\w-]*+)*+",  # JWT
)
_WEBHOOK = (
    r"(?:hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers|actions|commands)"
    r"|discord(?:app)?\.com/api/webhooks|\.office\.com/webhook(?:b2)?)/"
)
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])pwd|secret|token|credentials?|signature"
    r"|(?:api|access|secret|private|signing|routing|account)[_-]?key)"
)
_ASSIGNED = r"""(?:\\?["'])?[ \t]{0,8}[:=][ \t]{0,8}"""
_QUOTED = r"""(?<=\\")(?:(?!\\").)++|(?<=[^\\]")(?:[^"\\\n]|\\.)++|(?<=')[^'\n]++"""
_BARE = r"""[^\s"'&,;<>{}\[\]\\=][^\s"'&,;<>]*+"""
# After `token: `, only what looks made by a machine: "invalid token: expired" is prose.
_MACHINE_MADE = r"(?=[^\s\d]{0,64}+\d)(?=[\w+/=.~-]{8})"
# Tool results are JSON, so a token at the start of a line follows the `n` of `\n`.
_EDGE = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

# What the group `kept` matches stays, so that a reader sees what was taken out.
_RULES = (
    rf"(?P<kept>){_PRIVATE_KEY}",
    rf"(?P<kept>(?i:{_WEBHOOK}))[\w/@%.-]++",
    r"(?P<kept>://[^\s/:@]{0,256}+:)[^\s/]{1,256}(?=@)",
    rf"(?P<kept>(?i:authorization{_ASSIGNED}(?:\\?[\"'])?(?:bearer|basic|token) ++))[\w+/=.~-]++",
    rf"(?P<kept>\b(?i:bearer) ++)(?:{_MACHINE_MADE}|(?=[\w+/=.~-]{{20}}))[\w+/=.~-]++",
    r"(?P<kept>\bBasic ++)(?=[A-Za-z]{0,64}+[\d+=])[A-Za-z0-9+/]{12,}+={0,2}",
    rf"(?P<kept>(?i:{_SECRET_NAME}){_ASSIGNED}\\?[\"'])(?:{_QUOTED})",
    rf"(?P<kept>(?i:{_SECRET_NAME}=|pass(?:word|wd|phrase){_ASSIGNED})){_BARE}",
    rf"(?P<kept>(?i:{_SECRET_NAME}){_ASSIGNED}){_MACHINE_MADE}{_BARE}",
    rf"(?P<kept>--[\w-]{{0,32}}(?i:{_SECRET_NAME}) ){_MACHINE_MADE}{_BARE}",
    # A variable of a Kubernetes or ECS container.
    rf"(?P<kept>(?i:{_SECRET_NAME})\\?\"?,?\s{{0,64}}+\\?\"?value{_ASSIGNED}(?:\\?\")?){_BARE}",
    rf"(?P<kept>){_EDGE}(?:{'|'.join(_TOKENS)})",
)


def redact(text: str) -> str:
    """`text` with each secret replaced by `[redacted]`."""
    for rule in _RULES:
        text = re.sub(rule, rf"\g<kept>{REDACTED}", text, flags=re.ASCII)
    return text
