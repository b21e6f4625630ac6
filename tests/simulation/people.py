"""The people of a seeded run. They mention, chat, edit, delete, approve, answer and stop."""

from dataclasses import dataclass, field

from threadwire_sandbox.slack import BOT_USER, CHANNEL, DEVELOPER, ENGINEER, GUEST, LEAD, OUTSIDER

_SCRIPTS = ["short"] * 5 + [
    "write 300 6",
    "write 100 40",
    "write 2500 3",
    "approve",
    "approve",
    "ask",
    "retract",
    "fail",
]
_WITH_A_FILE = "write 7000 2"
_PRESSES = {"Approve": [0, 1, 1, 3], "Deny": [0, 0, 1], "Stop": [0] * 9 + [1], "Run again": [0, 2]}
BYSTANDERS = [f"U0BY{number}" for number in range(6)]


@dataclass
class Written:
    """One message. Each form of it has a word that no other message has."""

    posted: object
    root: str
    script: str
    words: list
    is_owed_a_turn: bool = False
    may_be_a_turn: bool = False
    is_mention: bool = False
    is_deleted: bool = False
    outdated_at: dict = field(default_factory=dict)  # for each earlier word, when intake had certainly heard so


class People:
    def __init__(self, world, random, thread_replies, channels=(CHANNEL,)):
        self.written = []
        self.roots = []
        self._world = world
        self._random = random
        self._thread_replies = thread_replies
        self._channels = channels
        self._words = 0
        self._seen = set()
        for user in BYSTANDERS:
            world.slack.add_user(user, user)
            for channel in channels:
                world.slack.channels[channel].members.append(user)

    def converse(self, until):
        for _ in range(self._random.randint(1, 2)):
            self._world.clock.after(self._random.uniform(0, 5), lambda: self._open(until))

    def exists(self, root):
        return (root.channel, root.ts) in self._world.slack.messages

    def write(self, script, *, mentions, channel=CHANNEL, root=None, user=ENGINEER):
        word, slack = self._new_word(), self._world.slack
        options = {"channel": root.channel, "thread_ts": root.ts} if root else {"channel": channel}
        posted = (slack.mention if mentions else slack.post)(f"{word} {script}", user=user, **options)
        is_reply_to_us = root is not None and any(one.is_mention and one.root == root.ts for one in self.written)
        is_owed = mentions or (is_reply_to_us and self._thread_replies == "all")
        may_be = is_reply_to_us and self._thread_replies == "auto" and user not in BYSTANDERS
        written = Written(posted, (root or posted).ts, script, [word], is_owed, is_owed or may_be, mentions)
        self.written.append(written)
        return written

    def _open(self, until):
        random, clock, channel = self._random, self._world.clock, self._random.choice(self._channels)
        if random.random() < 0.25:  # the agent is called into a thread that is under way
            root = self.write("short", mentions=False, channel=channel).posted
            self.write("short", mentions=False, root=root, user=LEAD)
            self._ask(root=root, mentions=True)
        else:
            root = self._ask(channel=channel, mentions=True).posted
        self.roots.append(root)
        for _ in range(random.randint(0, 3)):
            options = {"user": random.choice([ENGINEER, ENGINEER, LEAD]), "mentions": random.random() < 0.5}
            self._later(random.choice([1, 10, 40]), root, lambda o=options: self._ask(root=root, **o))
        for _ in range(random.choice([0, 0, 0, 2, 8])):
            user = random.choice(BYSTANDERS)
            self._later(60, root, lambda u=user: self._regret(self.write("short", mentions=False, root=root, user=u)))
        if random.random() < 0.15:
            clock.after(random.uniform(0.5, 20), lambda: self._stop(root))
        self._watch(root, until)

    def _ask(self, **options):
        script = _WITH_A_FILE if self._random.random() < 0.02 else self._random.choice(_SCRIPTS)
        return self._regret(self.write(script, **options))

    def _stop(self, root):
        if self.exists(root):
            self._world.reply(root, "stop", user=DEVELOPER)

    def _regret(self, written):
        """Now and then, its author edits or deletes it."""
        random = self._random
        for change in random.choice(
            [[]] * 12 + [[self._edit], [self._edit] * 2, [self._delete], [self._edit, self._delete]]
        ):
            self._world.clock.after(random.uniform(0, random.choice([0.3, 5, 40])), lambda c=change: c(written))
        return written

    def _edit(self, written):
        if not written.is_deleted:
            self._outdate(written)
            written.words.append(self._new_word())
            text = f"{f'<@{BOT_USER}> ' if written.is_mention else ''}{written.words[-1]} {written.script}"
            self._world.slack.edit(written.posted.channel, written.posted.ts, text)

    def _delete(self, written):
        if not written.is_deleted:
            self._outdate(written)
            written.is_deleted = True
            self._world.slack.delete(written.posted.channel, written.posted.ts)

    def _outdate(self, written):
        world, word = self._world, written.words[-1]

        def look():
            intake = world.queues["intake"]
            if world.in_transit or world.busy["slack_events"] or world.busy["intake"] or intake.messages or intake.dead:
                world.clock.after(0.25, look)
            else:
                written.outdated_at[word] = world.clock.now

        world.clock.after(0.1, look)

    def _new_word(self):
        self._words += 1
        return f"m{self._words}x"

    def _later(self, within, root, action):
        self._world.clock.after(self._random.uniform(0, within), lambda: self.exists(root) and action())

    def _watch(self, root, until):
        for message in self._world.answers(root):
            for button in message.buttons if message.blocks else ():
                if button.value not in self._seen:
                    self._seen.add(button.value)
                    self._consider(message, button)
        if self._world.clock.now < until:
            self._world.clock.after(3, lambda: self._watch(root, until))

    def _consider(self, message, button):
        random, world = self._random, self._world
        for _ in range(random.choice(_PRESSES.get(button.label, [0]))):
            user = random.choice([ENGINEER, LEAD, LEAD, GUEST, OUTSIDER] if button.label == "Approve" else [ENGINEER])
            world.clock.after(random.uniform(0, 3), lambda u=user: world.slack.press(message, button, user=u))
