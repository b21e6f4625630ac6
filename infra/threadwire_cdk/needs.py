"""What a config needs of the stack. `threadwire apply` asks too, so this imports nothing of the CDK."""

from collections.abc import Iterator

from threadwire.core.config import Config
from threadwire.core.linking.servers import protected_servers
from threadwire_cdk import packaging
from threadwire_cdk.agent_access import agent_grants, has_hosted_agent

_FROM_A_RULE = ("cloudwatch", "eventbridge")
_FIELDS_OF_A_RULE = {"source", "alarms", "preset", "pattern"}


def agent_libraries(config: Config) -> packaging.Dependencies:
    """The layer of the functions that call agents."""
    needs_more = has_hosted_agent(config) or protected_servers(config)
    return packaging.hosted_dependencies(config) if needs_more else packaging.BASE


def watches_alarms(config: Config) -> bool:
    return any(it.source == "cloudwatch" for binding in config.bindings() for it in binding.spec.chat.triggers)


def pages_secret_paths(config: Config) -> set[str]:
    """All that the pages of account linking read."""
    clients = {server.client_secret_path for server in protected_servers(config)} - {""}
    return clients.union(config.sign_in_secret_paths())


def unmet(deployed: Config, wanted: Config) -> Iterator[str]:
    """What a stack that was made for `deployed` lacks for `wanted`. Raises `CannotDeploy` where no stack would do."""
    if wanted.bot_token_path != deployed.bot_token_path:
        yield f"a grant to read the secret {wanted.bot_token_path}"
    for path in sorted({*wanted.agent_secret_paths()} - {*deployed.agent_secret_paths()}):
        yield f"a grant to read the secret {path}"
    for grant in sorted({*agent_grants(wanted)} - {*agent_grants(deployed)}):
        yield f"a grant of {', '.join(grant.actions)} on {grant.resource}"
    if not {*agent_libraries(wanted).requirements} <= {*agent_libraries(deployed).requirements}:
        yield "a layer with the libraries for its hosted agents and their models"
    if protected_servers(wanted) and not protected_servers(deployed):
        yield "the table, the key and the pages of account linking"
    elif protected_servers(wanted):
        for path in sorted(pages_secret_paths(wanted) - pages_secret_paths(deployed)):
            yield f"a grant for the sign-in pages to read the secret {path}"
    # The function that takes webhooks reads no applied config, so that its answer waits for nothing.
    before, after = deployed.hook_token_paths(), wanted.hook_token_paths()
    for binding in sorted(before.keys() | after.keys()):
        if {*before.get(binding, ())} != {*after.get(binding, ())}:
            yield f"a change to the webhook of Binding {binding}"
    existing = {rule for rule, _ in _rules(deployed)}
    for binding in dict.fromkeys(binding for rule, binding in _rules(wanted) if rule not in existing):
        yield f"an EventBridge rule for a trigger of Binding {binding}"


def _rules(config: Config) -> Iterator[tuple[str, str]]:
    for binding in config.bindings():
        for trigger in binding.spec.chat.triggers:
            if trigger.source in _FROM_A_RULE:
                yield trigger.model_dump_json(include=_FIELDS_OF_A_RULE), binding.id
