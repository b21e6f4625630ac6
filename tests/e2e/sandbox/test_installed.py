import pytest

from tests.support.installed import installed_from_git, installed_wheel
from tests.support.sandbox_command import sandbox_command
from threadwire_sandbox import loopback


@pytest.mark.parametrize("install", [installed_wheel, installed_from_git])
def test_an_installed_sandbox_serves_its_page_and_answers_a_mention(install):
    command = install()
    with sandbox_command(command=command) as sandbox:
        assert all(child.cmdline()[0].startswith(str(command.parent)) for child in sandbox.children())
        paths = ("/", "/static/chat.js", "/static/checkout.log")
        assert {loopback.request(sandbox.url + path).status for path in paths} == {200}
        sandbox.wait_for_text(sandbox.say("@Threadwire hello"), "I am the demo agent")
