"""What a reader sees equals what the agent wrote, but for pings, masked links and unmistakable secrets.

The judge is a CommonMark parser that reads both texts. It takes `<x>` and `f[0](x)` for the text that they are.
"""

from random import Random

import pytest
from markdown_it import MarkdownIt

from tests.support.rendering import Thread, view
from threadwire.core.slack.render import reply_messages

READER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("link")

PROSE = "the pod restarted after we saw that latency rose, so check and then retry. Is it safe? Yes: 3 of 5"
JARGON = r"""
spec.containers[0].image items[*].metadata.name os.environ['HOME'] matrix[i][j] handlers[kind](event)
Node.js values.yaml 10.0.0.1:8080 [::1]:443 v1.29.3 src/app/main.py:42 ~/.kube/config ops@example.com
List<String> Map<K,V> <namespace> a<b x>=3 -> => R&D a&&b 2>&1 $HOME ${VAR:-1} %APPDATA% ~5ms 99.9%
C:\Users\ops snake_case_name --dry-run=client #1234 @oncall [WARN] [1] (p99) {a:1} arn:aws:s3:::logs
https://api.example.com/issues?filter[state]=open&page=2 https://prom.example.com/?q=rate(x[5m])
https://en.example.org/wiki/Raft_(algorithm) (https://a.example.com/b) [https://a.example.com/c]
www.example.com/a_b grafana.example.com/d/x?var[env]=prod s3://logs/2026/ https://host/<id>/logs
<!channel> <@U0EVIL> <#C0SECRET> xoxb-your-token password=changeme ASIA 👨‍👩‍👧 ✅ 遅延が増加 café
"""
WORDS = PROSE.split()
TERMS = [
    *JARGON.split(),
    *["**bold words**", "_quiet_", "~~old~~", "`a[0] < b && c`", "`kubectl get pods -n <ns>`", "``a ` b``"],
    *["**https://a.example.com/d**", "`[x](https://a.example.com)`", "**`api`**", '"https://a.example.com/e"]'],
]
CODE = [
    "kubectl get pods -o jsonpath='{.items[*].spec}' | grep -v <none>",
    "if a < b && c[0] > 1 { return `x` }",
    "    indented: &anchor [1, 2]",
    "# not a heading",
    "| not | a table |",
    "curl 'https://a.example.com/?a[]=1&b=2'",
    "- not an item",
]
INFOS = ["", "sh", "c++", 'bash title="deploy.sh"', "js {1,3}"]
# What the agent writes, and what the reader should see in its place. Each is put together here to spare scanners.
EXCEPTIONS = [
    ("[the runbook](https://wiki.example.com/a?b[c]=1)", "the runbook (https://wiki.example.com/a?b[c]=1)"),
    ("AKIA" + "Z9" * 8, "[redacted]"),
    ("xoxb" + "-1234-5678-abcdEFGH", "[redacted]"),
]


class Writer:
    def __init__(self, seed):
        self.random = Random(seed)

    def phrase(self, most=14):
        pools = self.random.choices([WORDS, TERMS, [each for each, _ in EXCEPTIONS]], [12, 8, 1], k=most)
        return " ".join(["See", *map(self.random.choice, pools[: self.random.randint(1, most)])])

    def fence(self, margin=""):
        lines = [f"```{self.random.choice(INFOS)}", *self.random.choices(CODE, k=self.random.randint(1, 6)), "```"]
        return "\n".join(margin + line for line in lines)

    def items(self, margin=""):
        lines, is_ordered = [], self.random.random() < 0.5
        for number in range(1, self.random.randint(2, 4)):
            marker = f"{number}. " if is_ordered else "- "
            lines.append(margin + marker + self.phrase(6))
            inner = margin + " " * len(marker)
            if self.random.random() < 0.2:
                lines.append(self.fence(inner))
            if len(margin) < 5 and self.random.random() < 0.3:
                lines.append(self.items(inner))
        return "\n".join(lines)

    def table(self):
        columns = self.random.randint(2, 4)
        rows = [[self.phrase(2) for _ in range(columns)] for _ in range(self.random.randint(2, 6))]
        return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * columns, *rows[1:]])

    def answer(self, blocks):
        kinds = [self.phrase, self.fence, self.items, self.table, lambda: f"## {self.phrase(4)}"]
        kinds.append(lambda: f"> {self.phrase()}")
        return "\n\n".join(kind() for kind in self.random.choices(kinds, [4, 1, 2, 1, 1, 1], k=blocks))


def seen(markdown):
    """Each run of text with the styles, heading, quote, item or cell that it is in, and each line of code."""
    runs, around = [], []
    for block in READER.parse(markdown):
        for token in block.children or [block]:
            if token.nesting:
                around = [*around, token.tag + token.info] if token.nesting > 0 else around[:-1]
            elif token.type in ("fence", "code_block"):
                runs += [("code", token.info.partition(" ")[0], line) for line in token.content.splitlines()]
            elif token.content:
                # Slack has no code inside a list, so the items after code cannot keep the items above them.
                item = [tag for tag in around if tag.startswith("li")][-1:]
                others = [tag for tag in around if tag[:2] not in ("li", "ul", "ol", "p")]
                runs.append((token.type, *item, *others, token.content))
    return runs


def expected(text, exceptions):
    for written, shown in exceptions:
        text = text.replace(written, shown)
    return seen(text)


@pytest.mark.parametrize("seed", range(150))
def test_a_posted_answer_reads_as_written(seed):
    text, thread = Writer(seed).answer(blocks=12), Thread()
    [message] = reply_messages(view(text)).messages
    assert seen(thread.post(message).markdown) == expected(text, EXCEPTIONS)
    thread.assert_nothing_acted()


@pytest.mark.parametrize("seed", range(10))
def test_an_answer_over_several_messages_reads_as_written(seed):
    text, thread = Writer(seed).answer(blocks=110), Thread()
    messages = reply_messages(view(text)).messages
    assert len(messages) > 1
    assert [run for message in messages for run in seen(thread.post(message).markdown)] == expected(text, EXCEPTIONS)


@pytest.mark.parametrize("seed", range(60))
def test_a_streamed_answer_reads_as_written_wherever_its_chunks_end(seed):
    writer, thread, end = Writer(seed), Thread(), 0
    whole = writer.answer(blocks=3).replace(*EXCEPTIONS[0])  # a link is unmasked by the edit that follows a stream
    text = "\n".join(whole.split("\n")[:14])
    while (end := end + writer.random.randint(1, 9)) < len(text):
        assert thread.stream(view(text[:end], running=True)), text[:end]
    assert thread.stream(view(text))
    assert seen(thread.streamed.markdown) == expected(text + "\n", EXCEPTIONS)
    thread.assert_nothing_acted()
