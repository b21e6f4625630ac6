"""A config that was copied from a web page is read as it looks, or the invisible character is named with its line."""

import re

import pytest

from tests.support.configs import faults, loaded

CONFIG = """\
apiVersion: threadwire/v1
kind: ChatConnection
metadata:
  name: slack
spec:
  credentialsSecretRef: {name: slack}
  allowedNamespaces: [one, two]
---
apiVersion: threadwire/v1
kind: AgentBackend
metadata: {name: sre}
spec:
  url: "https://agents.example.com/sre"
---
apiVersion: threadwire/v1
kind: Binding
metadata: {name: payments}
spec:
  agent: {backendRef: {name: sre}}

  variables:
    team: payments # ours
  feedback:
    enabled: true
  escalation:
    users:
      - U0123456789
      - U0123456788
  chat:
    channel: C0123456789
    triggers:
      - type: personMessage
        match:
          text: down
"""
SPACES = [found.start() for found in re.finditer(r"(?<!#) ", CONFIG)]
LINE_ENDS = [found.start() for found in re.finditer("\n", CONFIG)]


def wrongly_read(text, at, character):
    found, line = faults(text), CONFIG.count("\n", 0, at) + 1
    if not found:
        return loaded(text).dumps() != loaded(CONFIG).dumps() and (line, "read as something else")
    is_named = any(fault.line == line and f"U+{ord(character):04X}" in fault.message for fault in found)
    return not is_named and (line, text.split("\n")[line - 1], found[0].message)


@pytest.mark.parametrize("character", ["\u00a0", "\u3000"])
def test_an_unusual_space_in_place_of_any_space(character):
    wrong = [wrongly_read(CONFIG[:at] + character + CONFIG[at + 1 :], at, character) for at in SPACES]
    assert [*filter(None, wrong)] == []


@pytest.mark.parametrize("character", ["\u00a0", "\u200b"])
def test_an_invisible_character_beside_any_space_or_line_end(character):
    places = [*LINE_ENDS, *(at + 1 for at in SPACES)] if character == "\u200b" else LINE_ENDS
    wrong = [wrongly_read(CONFIG[:at] + character + CONFIG[at:], at, character) for at in places]
    assert [*filter(None, wrong)] == []


@pytest.mark.parametrize(
    "written", ["Note:\u00a0see issue\u00a0#12", "'\u00a0x'", "|-\n      a:\u00a0b\n      \u00a0c"]
)
def test_a_no_break_space_in_a_sentence_is_kept(written):
    [binding] = loaded(CONFIG.replace("payments # ours", written)).bindings()
    assert binding.spec.variables["team"].count("\u00a0") == written.count("\u00a0")


def test_a_no_break_space_in_a_sentence_is_not_blamed_for_another_fault():
    [fault] = faults(CONFIG.replace("payments # ours", "a\u00a0b").replace("  feedback", "\tfeedback"))
    assert "not tabs" in fault.message


def test_full_width_letters_get_the_word_that_was_meant():
    assert any(
        "Did you mean Binding?" in fault.message for fault in faults(CONFIG.replace("Binding", "Ｂｉｎｄｉｎｇ"))
    )
