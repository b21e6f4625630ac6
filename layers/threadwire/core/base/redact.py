"""Taking secrets out of text before it is shown in Slack or passed to an agent.

There are three strengths. `redact` takes whatever may be a secret, from alerts, context and progress cards.
`redact_tool_result` spares the cursors that a model needs to page. `mask` takes only what is unmistakable, since an
answer must otherwise read as it was written.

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
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])pwd|(?<=[a-z0-9][_.-])(?:pass|pw)|secret|token|credentials?|signature"
    r"|(?:api|access|secret|private|signing|routing|account|encryption|master|license|integration)[_-]?key"
    r"|(?<![a-z])(?:j|php)?sess(?:ion)?id)(?:[_-](?:base(?:64)?|b64|value|hash|\d))?"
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
    rf"(?P<kept>\b(?i:cookie){_ASSIGNED}(?:\\?[\"'])?[\w.-]{{1,64}}+=)(?:[^\s\"'\\]|(?<=;) )++",
    # A password on a command line: `curl -u user:password`, `mysql -ppassword`, `redis-cli -a password`.
    r"""(?P<kept>(?<!\S)(?:-[A-Za-z]{0,4}[uU] ?|--(?:proxy-)?user[ =])\\?["']?[\w.@+-]{1,128}+:)"""
    r"""(?!//|[$]|(?:\d{1,5}|root|nogroup|nobody)(?!\S))[^\s"'\\]++""",
    r"""(?P<kept>\b(?:mysql\w{0,5}|mariadb) (?:[^\n]{0,200}? )?-p["']?)[^\s"'\\]++""",
    r"""(?P<kept>\b(?:redis-cli (?:[^\n]{0,200}? )?-a|sshpass -p|docker login (?:[^\n]{0,200}? )?-p) ["']?)"""
    r"""[^\s"'\\]++""",
    rf"(?P<kept>(?i:{_SECRET_NAME}){_ASSIGNED}\\?[\"'])(?:{_QUOTED})",
    rf"(?P<kept>(?i:{_SECRET_NAME}=|pass(?:word|wd|phrase){_ASSIGNED})){_BARE}",
    rf"(?P<kept>(?i:{_SECRET_NAME}){_ASSIGNED}){_MACHINE_MADE}{_BARE}",
    rf"(?P<kept>(?<!-)--[\w-]{{0,32}}(?i:{_SECRET_NAME}) ){_MACHINE_MADE}{_BARE}",
    # A variable of a Kubernetes or ECS container.
    rf"(?P<kept>(?i:{_SECRET_NAME})\\?\"?,?\s{{0,64}}+\\?\"?value{_ASSIGNED}(?:\\?\")?){_BARE}",
    rf"(?P<kept>){_EDGE}(?:{'|'.join(_TOKENS)})",
)

_CURSOR = (
    r"((?i:next|page|paging|pagination|continu(?:e|ation)|cursor|starting|sync|resume|scroll|skip|delta|marker)"
    r"(?i:[_-]?(?:page|forward|backward))?[_-]?(?i:token)?" + _ASSIGNED + r"""(?:\\?["'])?[^\s"'&,;<>]++)"""
)

# Between the lines of a key there may be indentation, a quote's `>` or the `\n` of a JSON string.
_KEY_GAP = r"(?:[\s>]|\\[nr])*+"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,-]{1,80}+)"
_KEY_END = rf"(?:{_KEY_GAP}[A-Za-z0-9+/=]{{1,15}}+){{1,2}}{_KEY_GAP}-----END [A-Z ]{{0,50}}-----"
_ANSWER_EDGE = rf"(?:{_EDGE}|(?<=[_-]))"  # an answer may put a token in italics
_AWS_SECRET_NAME = r"(?i:secret[_ -]?access[_ -]?key)[\s\\\"'`*:=|]{1,16}+"
_UNMISTAKABLE = (
    # A key's first line alone is how people explain the format, so it takes a body to be a secret.
    r"(?P<kept>)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    rf"(?:(?:{_KEY_GAP}{_KEY_LINE})++(?:{_KEY_GAP}-----END [A-Z ]{{0,50}}-----|{_KEY_END})?|{_KEY_END})",
    rf"(?P<kept>{_AWS_SECRET_NAME})[A-Za-z0-9+/]{{40}}[A-Za-z0-9+/]*+",
    rf"(?P<kept>){_ANSWER_EDGE}(?:(?:xox[a-z]|xapp)-\d[\w-]{{8,}}+|(?:AKIA|ASIA)[A-Z0-9]{{16}}(?![A-Za-z0-9])"
    r"|gh[pousr]_[A-Za-z0-9]{36,}+|github_pat_\w{60,}+)",
)
_TOKEN_STARTS = ("xox", "xapp", "AKIA", "ASIA", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_")
_PART_OF_A_START = "|".join(sorted({start[:end] for start in _TOKEN_STARTS for end in range(1, len(start))}))
_UNFINISHED = (
    rf"{_ANSWER_EDGE}(?:{_PART_OF_A_START}|(?:{'|'.join(_TOKEN_STARTS)})[\w-]*+)\Z",
    rf"{_AWS_SECRET_NAME}(?P<value>[A-Za-z0-9+/]++)\Z",
    r"(?<!-)-++(?:B|BE|BEG|BEGI)?\Z",
)
_LONGEST_UNFINISHED = 256  # a token that is longer has been recognised already
_IN_A_KEY = r"[\w\s+/=\\:,>-]*+"


def redact(text: str) -> str:
    """`text` with each likely secret replaced by `[redacted]`."""
    return _replaced(text, _RULES)


def redact_tool_result(text: str) -> str:
    """As `redact`, but `nextToken`, `next_page_token` and other cursors keep their values."""
    pieces = re.split(_CURSOR, text, flags=re.ASCII)
    return "".join(mask(piece) if index % 2 else redact(piece) for index, piece in enumerate(pieces))


def mask(text: str, *, growing: bool = False) -> str:
    """`text` without private keys and AWS, Slack or GitHub credentials.

    While it is `growing`, an end that may turn out to be part of one is left off.
    """
    return _replaced(text[: _settled_length(text)] if growing else text, _UNMISTAKABLE)


def _settled_length(text: str) -> int:
    ends = [len(text)]
    for pattern in _UNFINISHED:
        if found := re.compile(pattern, re.ASCII).search(text, max(len(text) - _LONGEST_UNFINISHED, 0)):
            ends.append(found.start(found.lastgroup or 0))
    keys = re.finditer(rf"(?<!-)-{{5,}}+BEGIN{_IN_A_KEY}", text, re.ASCII)
    return min(ends + [key.start() for key in keys if key.end() == len(text)])


def _replaced(text: str, rules: tuple[str, ...]) -> str:
    for rule in rules:
        text = re.sub(rule, rf"\g<kept>{REDACTED}", text, flags=re.ASCII)
    return text
