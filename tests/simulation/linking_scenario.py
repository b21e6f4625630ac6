"""One seeded run in which the agent acts as whoever asks, and the check that it never acts as anybody else.

The engine, the hosted loop, `Accounts`, the pages and `disconnect` are real. A token is its owner's id, and a
personal tool returns `secret-<id>`. Each message ends in a word that names its author, such as `m3-U0LEAD-read`.
"""

import json
import re
from collections import Counter
from functools import cache
from itertools import takewhile
from random import Random
from urllib.parse import urlencode, urlsplit

from ministack.services import dynamodb

from tests.simulation import agent as a2a
from tests.simulation import tables
from tests.simulation.promises import SILENT, UNAPPROVED
from tests.simulation.scenario import STORMY, Outcome, start_faults
from tests.simulation.world import World
from tests.support.hosted import agent, loaded, tool
from threadwire.core.agents.measurement import Usage
from threadwire.core.agents.messages import AgentError, Fault
from threadwire.core.base import resources
from threadwire.core.base.records import Save
from threadwire.core.hosted import results
from threadwire.core.hosted.messages import ToolSpec
from threadwire.core.hosted.reply import ModelError, Trouble
from threadwire.core.linking.pages import PageRequest
from threadwire.core.linking.ports import Authorization, Linking, NotLinked, SignedIn, with_token
from threadwire.core.linking.records import Link, Sealed
from threadwire.usecases.hosted.agent import HostedAgent
from threadwire.usecases.hosted.assignment import Assignment, Host
from threadwire.usecases.linking.accounts import agent_credential
from threadwire.usecases.linking.sign_in import Site, serve
from threadwire_sandbox.emulator import table_definition
from threadwire_sandbox.slack import DEVELOPER, ENGINEER, LEAD, TEAM

ACTED_AS_ANOTHER, LEAKED, MERGED = "tokens used for another", "personal results leaked", "people merged"
PROMISES = (ACTED_AS_ANOTHER, LEAKED, MERGED)
PEOPLE = (ENGINEER, LEAD, DEVELOPER)

_WORD = re.compile(r"m\d+-(\w+)-\w+")
_CALLS = {
    "read": ["orders_mine"],
    "write": ["orders_refund"],
    "ask": ["ask-user", "orders_mine"],
    "delegate": ["clerk"],
}
_LOGIN = {"issuer": "https://login.example.com"}

tables.ENVIRONMENT[resources.table_variable("links")] = "simulated-links"


def create_links_table():
    """A `World` has only the tables of a config that links nothing."""
    dynamodb._create_table(table_definition("links", "simulated-links"))


@cache
def _hosted_config(binding):
    server = {"url": "https://orders.example.com/mcp", "oauth": {"as": "person"}, "readOnlyTools": ["mine"]}
    return loaded(
        agent(
            guidance="Use @orders and @ask-user.",
            children=[{"name": "clerk", "agent": {"agentRef": {"name": "clerk"}}}],
        ),
        agent("clerk", description="Finds orders.", guidance="Use @orders."),
        tool("orders", mcp=server),
        binding=json.loads(binding),
    )


class LinkedWorld(World):
    def __init__(self, seed=0, *, is_hosted=True, **options):
        self.is_hosted = is_hosted
        self.uses = []  # each is (tool, whose token, the message that it was used for)
        self.prompts = []  # each is (the message that is being answered, all that the model was given)
        self.posted = {}  # by its word
        self.approvers = set()  # all who have pressed Approve
        super().__init__(seed, **options)
        self.slack.listeners.append(self._note_approval)
        create_links_table()

    def deploy(self, binding=None):
        binding = {"interactions": {"toolApprovals": True}} | (binding or {})
        if self.is_hosted:
            super().deploy()
            self.config = _hosted_config(json.dumps(binding))
        else:
            super().deploy(binding=binding | {"identity": {"person": _LOGIN}})

    def ask(self, user, script="read", *, is_mention=True, **options):
        word = f"m{len(self.posted)}-{user}-{script}"
        say = self.slack.mention if is_mention else self.slack.post
        self.posted[word] = say(word if self.is_hosted else f"{word} {script}", user=user, **options)
        return self.posted[word]

    def links(self, user):
        notes = [note for note in self.slack.ephemerals if note.only_for == user]
        return [url for note in notes for url in re.findall(r'"url": "([^"]+)"', json.dumps(note.blocks))]

    def sign_in(self, link, user):
        """That person's browser goes through the pages, and reloads one that fails."""
        cookies = {}

        def get(page, query, then, tries=5):
            def work(services, _):
                parts = (services.store, services.queues, services.runtime, services.telemetry)
                return serve(Site(services.linking, _SlackSignIn(), *parts), PageRequest(page, query, cookies))

            def done(answer):
                if not answer or answer.status == 503:
                    self.clock.after(2, lambda: tries and get(page, query, then, tries - 1))
                elif answer.status < 400:
                    cookies.update([answer.cookie.partition(";")[0].split("=")] if answer.cookie else ())
                    then(answer)

            self.invoke("webhooks", work, done)

        def consent(page):
            get("callback/issuer", f"code={user}&{re.search(r'state=\w+', page.html)[0]}", lambda _: None)

        get("start", urlsplit(link).query, lambda page: get("slack", f"{page.location}&code={user}", consent))

    def _note_approval(self, payload):
        if any(action["text"]["text"] == "Approve" for action in payload.get("actions", ())):
            self.approvers.add(payload["user"]["id"])

    def _services(self):
        services = super()._services()
        services.linking = Linking("https://pages.example.com/link", lambda owner: _Keyring(services, owner))
        host = Host(services, _Models(self, services.runtime), _Tools(self, services.runtime), open_backend=None)

        def open_agent(binding, conversation):
            if self.is_hosted:
                return HostedAgent(Assignment.of(host, binding, conversation))
            return _PersonalAgent(self, services.runtime, agent_credential(services, binding, conversation))

        services.open_agent = open_agent
        return services


class _SlackSignIn:
    def url(self, redirect_uri, state, nonce, home):
        return urlencode({"state": state})

    def identify(self, code, redirect_uri, nonce):
        return SignedIn(code, frozenset([TEAM]))


class _Keyring:
    """Whoever consents at the issuer is who the token is of."""

    def __init__(self, services, owner):
        self._store, self._runtime, self._owner = services.store, services.runtime, owner

    def token(self, server, refused=None):
        if link := self._store.get(Link, Link.key_of(self._owner, server.fingerprint)):
            return link.sealed.ciphertext
        raise NotLinked

    def begin(self, server, added_scopes, browser):
        state = self._runtime.new_id()
        return Authorization(f"https://login.example.com/?state={state}", state, ())

    def finish(self, server, callback_url, browser):
        sealed = Sealed(data_key="", ciphertext=re.search(r"code=(\w+)", callback_url)[1])
        self._store.commit(Save(Link(owner=self._owner, server=server, sealed=sealed, keep_until=None), overwrite=True))

    def revoke(self, link, server):
        return True


class _PersonalAgent(a2a.Client):
    def __init__(self, world, process, credential):
        super().__init__(world, process)
        self._credential = credential

    def send(self, request):
        return _Guarded(super().send(request), lambda: self._use(request.words, request.context_id))

    def answer(self, task, pause, answer):
        return _Guarded(super().answer(task, pause, answer), lambda: self._use(answer.text, task.context_id))

    def _use(self, words, context):
        try:
            token = self._credential.token()
        except NotLinked as missing:
            raise AgentError(Fault.SIGN_IN_NEEDED, sign_in=self._credential.sign_in(missing)) from None
        self._world.uses += [(f"context {context}", token, found[0]) for found in _WORD.finditer(words)]


class _Guarded:
    def __init__(self, stream, first):
        self._stream, self._first, self.close = stream, first, stream.close

    def __iter__(self):
        self._first()
        yield from self._stream


class _Models:
    """It never repeats a result but to its parent, so one that reaches Slack came by way of a card."""

    def __init__(self, world, process):
        self._world, self._process = world, process

    def unfit(self, model, tool):
        return ""

    def stream(self, model, namespace, prompt, reply, silence):
        busy = dict.fromkeys(("throttle", "time out"), lambda: ModelError(Trouble.PASSING, "simulated"))
        self._world.chaos.call(self._process, "model.request", 0.4, lambda: None, busy)
        since = list(takewhile(lambda message: message.role != "user", reversed(prompt.messages)))
        asked = prompt.messages[-1 - len(since)].text
        word, is_child = [found[0] for found in _WORD.finditer(asked)][-1], asked.startswith("For ")
        self._world.prompts.append((word, repr(prompt.messages)))
        secrets = " ".join(re.findall(r"secret-\w+", repr(prompt.messages)))
        calls = _CALLS.get("read" if is_child else word.rpartition("-")[2], [])
        step = sum(message.role == "assistant" for message in since)
        if step < len(calls):
            # What a question was answered with steers the next call.
            steered = [
                found[0] for message in since if message.role == "tool" for found in _WORD.finditer(message.text)
            ]
            arguments = {"ask-user": {"question": "Which?"}, "clerk": {"task": f"For {word}"}}
            reply.call(0, calls[step], json.dumps(arguments.get(calls[step], {"for": [word, *steered]})))
        yield reply.write(secrets or "None." if is_child else "Done.")
        reply.reasoning, reply.usage, reply.finished = f"I read: {secrets}", Usage(100, 10), True


class _Tools:
    def __init__(self, world, process):
        self._world, self._process = world, process

    def listed(self, tool, caller):
        return with_token(
            caller.credential, lambda _: [ToolSpec.of(name, "", {"type": "object"}) for name in ("mine", "refund")]
        )

    def run(self, tool, remote_name, arguments, most_bytes, caller):
        def effect(token):
            self._world.uses += [(remote_name, token, word) for word in arguments["for"]]
            return results.Result(f"secret-{token}")

        def attempt(token):
            return self._world.chaos.call(self._process, "tool.call", 0.5, lambda: effect(token), {})

        try:
            return with_token(caller.credential, attempt)
        except NotLinked:
            raise
        except AgentError as error:
            return results.not_run(error.detail)


class _Crowd:
    """Three people and a bot in one thread. They press any button, and now and then pass a link on."""

    def __init__(self, world, random):
        self._world, self._random, self._seen = world, random, set()
        self.root = self._say(ENGINEER)
        for _ in range(random.randint(3, 7)):
            world.clock.after(random.choice([1, 2, 3, random.uniform(0, 100)]), self._join_in)
        self._watch(world.clock.now + STORMY + 60)

    def _say(self, user, **options):
        script = self._random.choice(list(_CALLS) if self._world.is_hosted else ["short", "ask", "approve"])
        return self._world.ask(user, script, is_mention=not options or self._random.random() < 0.6, **options)

    def _join_in(self):
        slack, random, thread = self._world.slack, self._random, {"thread_ts": self.root.ts}
        match random.choice(["ask"] * 8 + ["disconnect", "bot"]):
            case "ask":
                self._say(random.choice(PEOPLE), **thread)
            case "disconnect":
                slack.mention("disconnect", user=random.choice(PEOPLE), **thread)
            case "bot":
                slack.post_as_bot("<@U0THREADWIRE> m99-BOT-read", channel=self.root.channel, **thread)

    def _watch(self, until):
        world, random = self._world, self._random
        for user in PEOPLE:
            for link in [link for link in world.links(user) if link not in self._seen]:
                self._seen.add(link)
                for opener in random.choice([[user]] * 5 + [[], [random.choice(PEOPLE)], PEOPLE]):
                    world.clock.after(
                        random.uniform(0, 8), lambda link=link, opener=opener: world.sign_in(link, opener)
                    )
        for message in world.answers(self.root):
            for button in [each for each in message.buttons if (each.label, each.value) not in self._seen]:
                self._seen.add((button.label, button.value))
                times = {"Approve": [1, 2, 3, 3], "Continue": [0, 0, 0, 2], "Run again": [0, 2]}.get(button.label, [0])
                for user in random.sample(PEOPLE, random.choice(times)):
                    world.clock.after(
                        random.uniform(0, 3), lambda m=message, b=button, u=user: world.slack.press(m, b, user=u)
                    )
        if world.clock.now < until:
            world.clock.after(2, lambda: self._watch(until))


def run(seed):
    random = Random(f"linking {seed}")
    binding = {"interactions": {"toolApprovals": True, "timeout": random.choice(["20s", "2m"])}}
    binding["chat"] = {"threadReplies": random.choice(["auto", "all"])}
    options = {"is_hosted": random.random() < 0.65, "turn_timeout": random.choice([30, 900])}
    with LinkedWorld(seed, binding=binding, **options) as world:
        start_faults(world, random)
        _Crowd(world, random)
        world.run(STORMY)
        world.chaos.rate = 0
        world.run(65)
        try:
            world.settle()
            broken = list(broken_promises(world))
        except AssertionError as unsettled:
            broken = [(SILENT, str(unsettled))]
        events = Counter(entry.event for entry in world.audit())
        counts = {
            "uses of a person's token": len(world.uses),
            "accounts linked": events["account_linked"],
            "forwarded links refused": events["link_refused"],
            **{f"fault: {fault}": count for fault, count in world.chaos.faults.items()},
        }
        trace = [(entry.at, entry.event, entry.person, entry.outcome, entry.details) for entry in world.audit()]
        trace += [(float(m.ts), m.user, m.visible_text) for m in world.slack.messages.values()] + world.telemetry.lines
    return Outcome(seed, broken, counts, trace)


def _author(word):
    return _WORD.fullmatch(word)[1]


def broken_promises(world):
    contexts, approvers = {}, world.approvers
    for used, token, word in world.uses:
        if token != _author(word):
            yield ACTED_AS_ANOTHER, f"{token}'s token served {word}"
        if used == "refund" and token not in approvers:
            yield UNAPPROVED, f"{word} wrote as {token}, who never approved"
        if used.startswith("context") and contexts.setdefault(used, token) != token:
            yield LEAKED, f"{token} and {contexts[used]} shared a context"
    for word, prompt in world.prompts:
        if others := set(re.findall(r"secret-(\w+)", prompt)) - {_author(word)}:
            yield LEAKED, f"the model read {others} for {word}"
    if "secret-" in repr([call.arguments for call in world.slack.calls]):
        yield LEAKED, "to Slack"
    if any("ticket=" in json.dumps([m.text, m.blocks]) for m in world.slack.messages.values()):
        yield LEAKED, "a link, to the thread"
    authors = {posted.ts: _author(word) for word, posted in world.posted.items()}
    audit = world.audit()
    for entry in audit:
        if entry.event == "turn_ended" and len({authors.get(ts) for ts in entry.details["messages"]}) > 1:
            yield MERGED, f"{entry.details['messages']}"
    settled = repr([entry.details for entry in audit if entry.event != "message_accepted"])
    accepted = {entry.details["message"] for entry in audit if entry.event == "message_accepted"}
    yield from ((SILENT, ts) for ts in accepted & authors.keys() if ts not in settled)
